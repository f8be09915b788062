"""Writes the man page and the shells' completion from the help of the program that was built."""

import argparse
from pathlib import Path

from scripts.manual.completions import bash, zsh
from scripts.manual.help_pages import read_pages
from scripts.manual.man_page import man_page


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("version")
    for name in ("program", "man", "bash", "zsh"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    pages = list(read_pages(arguments.program.absolute()))
    for file, lines in (
        (arguments.man, man_page(pages, arguments.version)),
        (arguments.bash, bash(pages)),
        (arguments.zsh, zsh(pages)),
    ):
        file.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
