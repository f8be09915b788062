"""Runs each command in the tutorial's console blocks, and checks the output that it shows."""

import math
import os
import re
import subprocess
import sys
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(sys.argv.pop(1))
PAGE = (ROOT / "docs/tutorial.md").read_text()
NUMBER = re.compile(r"\d[\d,]*(?:\.\d+)?")
# The memory model's predictions may move this far before the page must be rewritten.
DRIFT = 0.15


def shows(actual: str, shown: str) -> bool:
    """`…` stands for anything, and a number with a decimal point may have drifted."""
    if "…" in shown:
        pattern = ".*".join(re.escape(part) for part in " ".join(shown.split()).split("…"))
        return re.fullmatch(pattern, " ".join(actual.split())) is not None
    if NUMBER.sub("", actual).split() != NUMBER.sub("", shown).split():
        return False
    pairs = zip(NUMBER.findall(actual), NUMBER.findall(shown), strict=False)
    return all(
        math.isclose(
            float(a.replace(",", "")), float(s.replace(",", "")), rel_tol=DRIFT * ("." in s)
        )
        for a, s in pairs
    )


class Tutorial(unittest.TestCase):
    def test_each_command_prints_the_lines_shown_in_order(self) -> None:
        blocks = "".join(re.findall(r"```console\n(.*?)```", PAGE, re.DOTALL))
        examples = blocks.replace("\\\n", "").split("$ ")[1:]
        self.assertGreater(len(examples), 10)
        folders = [str(BUILD / "cli"), str(BUILD / "tutorial"), os.environ["PATH"]]
        for example in examples:
            command, *shown = example.splitlines()
            with self.subTest(command):
                result = subprocess.run(
                    command,
                    shell=True,
                    cwd=ROOT,
                    env=os.environ | {"PATH": os.pathsep.join(folders)},
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    text=True,
                    check=False,
                )
                status = re.search(r"# exits with (\d+)", command)
                self.assertEqual(result.returncode, int(status[1]) if status else 0, result.stdout)
                lines = iter(result.stdout.splitlines())
                for line in (line for line in shown if line.strip(" …")):
                    found = any(shows(actual, line) for actual in lines)
                    self.assertTrue(found, f"no line like\n{line}\nin\n{result.stdout}")


if __name__ == "__main__":
    unittest.main()
