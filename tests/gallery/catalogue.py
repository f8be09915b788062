"""Reads what is expected of each case from the comments in cases/.

// == NAME: KIND          begins a case; KIND is a finding's, or `quiet`
// A sentence.            what goes wrong
// Says: WORDS            a finding's message has these
// Options: WORDS         for `tilecheck run`
// A warning.             it leaves the exit status alone
// Hangs a GPU.           never run the faulty kernel on one
code  // <-               the findings must name this line
code  // <- perhaps       they may name it; they name no unmarked line of the case
"""

import re
from dataclasses import dataclass, field
from pathlib import Path

FOLDER = Path(__file__).resolve().parent


@dataclass
class Case:
    name: str
    kind: str
    source: Path
    line: int
    description: str = ""
    says: str = ""
    options: list[str] = field(default_factory=list)
    is_warning: bool = False
    hangs_a_gpu: bool = False
    required_lines: set[int] = field(default_factory=set)
    allowed_lines: set[int] = field(default_factory=set)

    @property
    def is_pair(self) -> bool:
        return self.kind != "quiet"

    def read_line(self, number: int, text: str) -> None:
        if number == self.line + 1:
            self.description = text.removeprefix("// ")
        elif text.startswith("// Says: "):
            self.says = text.removeprefix("// Says: ")
        elif text.startswith("// Options: "):
            self.options = text.split()[2:]
        elif text == "// A warning.":
            self.is_warning = True
        elif text == "// Hangs a GPU.":
            self.hangs_a_gpu = True
        elif text.endswith(("// <-", "// <- perhaps")):
            self.allowed_lines.add(number)
            if text.endswith("<-"):
                self.required_lines.add(number)


def read_cases() -> list[Case]:
    cases: list[Case] = []
    for source in sorted((FOLDER / "cases").glob("*.cuh")):
        for number, text in enumerate(source.read_text().splitlines(), start=1):
            if heading := re.fullmatch(r"// == (\w+): ([a-z-]+)", text):
                cases.append(Case(heading[1], heading[2], source, number))
            elif cases and cases[-1].source == source:
                cases[-1].read_line(number, text)
    return cases
