"""Reads what `tilecheck --help` and the help of each of its commands say."""

import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

OPTION = re.compile(r"  (?:(-\w) \[ (--[\w-]+) \]|(--[\w-]+))(?: (\S+))? *(.*)")
SUBCOMMAND = re.compile(r"  ([a-z][\w-]*)  +(\S.*)")
WORD = r"[a-z0-9][\w-]*(?: \(default\))?"
CHOICES = re.compile(rf"(?:^|: )({WORD}(?:, {WORD})+?)(?:$| \(default: |, or )")


@dataclass
class Option:
    names: list[str]
    placeholder: str  # empty for a flag
    text: str

    @property
    def choices(self) -> list[str]:
        words = [word for word in self.placeholder.split("|") if word.islower()]
        listed = CHOICES.search(self.text)
        if listed and re.search("NAME|KIND|TYPE", self.placeholder):
            words += listed[1].replace(" (default)", "").split(", ")
        return words

    @property
    def takes_path(self) -> bool:
        return re.search("FILE|FOLDER|DIR|PATH", self.placeholder) is not None


@dataclass
class Page:
    words: tuple[str, ...]  # those after `tilecheck`
    usages: list[str]
    introduction: list[str]  # paragraphs
    subcommands: dict[str, str]
    options: list[Option]
    epilogue: list[str]

    @property
    def runs_program(self) -> bool:
        return any("PROGRAM" in usage for usage in self.usages)


def options_in(lines: list[str]) -> list[Option]:
    options: list[Option] = []
    for line in lines:
        if match := OPTION.fullmatch(line):
            names = [name for name in match.group(1, 2, 3) if name]
            options.append(Option(names, match[4] or "", match[5].strip()))
        else:
            options[-1].text = f"{options[-1].text} {line.strip()}".strip()
    return options


def page_of(words: tuple[str, ...], text: str) -> Page:
    usage, *paragraphs = text.strip().split("\n\n")
    usages = [line.removeprefix("Usage:").strip() for line in usage.splitlines()]
    page = Page(words, usages, [], {}, [], [])
    for paragraph in paragraphs:
        lines = paragraph.splitlines()
        rows = [SUBCOMMAND.fullmatch(line) for line in lines if line != "Commands:"]
        if lines[0] == "Options:":
            page.options = options_in(lines[1:])
        elif all(rows) and not page.options:
            page.subcommands = {row[1]: row[2] for row in rows if row}
        elif page.options or page.subcommands:
            page.epilogue.append(paragraph)
        else:
            page.introduction.append(paragraph)
    if not page.options and not page.subcommands:
        raise ValueError(f"the help of {words} lists neither options nor commands")
    return page


def read_pages(program: Path, words: tuple[str, ...] = ()) -> Iterator[Page]:
    """The page of these words, and then those of its subcommands."""
    page = page_of(words, subprocess.check_output([program, *words, "--help"], text=True))
    yield page
    for name in page.subcommands:
        yield from read_pages(program, (*words, name))
