"""The residency page, as Chromium builds it."""

import os
import unittest
from collections import Counter
from html.parser import HTMLParser

from test_residency import HOSTILE, TrafficTest


class Contents(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.tags: Counter[str] = Counter()
        self.text = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tags[tag] += 1

    def handle_data(self, data: str) -> None:
        self.text += data


class Page(TrafficTest):
    def test_it_has_its_charts_and_runs_nothing(self) -> None:
        self.profile("--html page.html", f"name={HOSTILE}", "write", "thrice")
        browser = ["chromium", "--headless", "--disable-gpu", "--disable-background-networking"]
        browser += ["--no-sandbox"] if os.geteuid() == 0 else []  # it has none for root
        browser += [f"--user-data-dir={self.folder / 'browser'}"]
        page = Contents()
        page.feed(self.execute(*browser, "--dump-dom", (self.folder / "page.html").as_uri()).stdout)
        self.assertEqual((page.tags["img"], page.tags["script"]), (0, 0))
        self.assertEqual((page.tags["details"], page.tags["svg"]), (2, 4))
        self.assertGreaterEqual(page.tags["polygon"], 3)
        self.assertIn(f"{HOSTILE} is written", page.text)
        self.assertIn("// the store", page.text)


if __name__ == "__main__":
    unittest.main()
