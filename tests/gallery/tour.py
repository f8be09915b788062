#!/usr/bin/env python3
"""Usage: tour.py [--write]

Checks that the tables of docs/common-errors.md say what the cases and the GPU's verdicts do, or
rewrites them. A table stands between `<!-- NAME -->` and `<!-- end -->`.
"""

import csv
import re
import sys

from catalogue import FOLDER, Case, read_cases
from record_verdicts import TOOLS, is_safe

PAGE = FOLDER.parents[1] / "docs/common-errors.md"
TABLE = re.compile(r"<!-- ([a-z-]+) -->\n.*?<!-- end -->", re.DOTALL)
OUTPUTS = {"right": "Right", "wrong": "Wrong", "crash": "CUDA error"}

Verdict = dict[str, str]


def read_verdicts(cases: list[Case]) -> dict[tuple[str, str], Verdict]:
    with (FOLDER / "verdicts.h100.csv").open() as file:
        verdicts = {(row["case"], row["side"]): row for row in csv.DictReader(file)}
    wanted = {(case.name, "correct") for case in cases}
    wanted |= {(case.name, "faulty") for case in cases if is_safe(case)}
    if wanted != verdicts.keys():
        sys.exit(f"the cases and the verdicts differ in {sorted(wanted ^ verdicts.keys())}")
    return verdicts


def reporting_tools(verdict: Verdict) -> list[str]:
    return [tool for tool in TOOLS if verdict[tool] == "reports"]


class Tour:
    def __init__(self) -> None:
        self.cases = read_cases()
        self.verdicts = read_verdicts(self.cases)

    def finders(self, case: Case) -> list[str]:
        ignored = reporting_tools(self.verdicts[case.name, "correct"])
        return [t for t in reporting_tools(self.verdicts[case.name, "faulty"]) if t not in ignored]

    def row(self, case: Case) -> list[str]:
        link = f"[`{case.name}`](../tests/gallery/cases/{case.source.name})"
        if not case.is_pair:
            verdict = self.verdicts[case.name, "correct"]
            alarms = ", ".join(reporting_tools(verdict))
            return [link, case.description, alarms or "Quiet"]
        if not is_safe(case):
            return [link, case.description, "Not run", "Not run"]
        verdict = self.verdicts[case.name, "faulty"]
        tools = ", ".join(self.finders(case)) or "**Missed**"
        if alarms := reporting_tools(self.verdicts[case.name, "correct"]):
            tools += f" (a false alarm on the twin: {', '.join(alarms)})"
        return [link, case.description, OUTPUTS[verdict["output"]], tools]

    def counts(self, label: str, pairs: list[Case]) -> list[str]:
        run = [case for case in pairs if is_safe(case)]
        right = sum(self.verdicts[case.name, "faulty"]["output"] == "right" for case in run)
        found = sum(bool(self.finders(case)) for case in run)
        return [label, *map(str, [len(pairs), len(run), right, found])]

    def rows(self, name: str) -> list[list[str]]:
        if name == "summary":
            pairs = [case for case in self.cases if case.is_pair]
            kinds = sorted({case.kind for case in pairs})
            return [
                [
                    "Kind",
                    "Pairs",
                    "Run on the H100",
                    "Right output there",
                    "compute-sanitizer finds",
                ],
                *(self.counts(f"`{kind}`", [c for c in pairs if c.kind == kind]) for kind in kinds),
                self.counts("All", pairs),
            ]
        header = ["What it does"] if name == "quiet" else ["What goes wrong", "On the H100"]
        rows = [self.row(case) for case in self.cases if case.kind == name]
        return [["Case", *header, "compute-sanitizer"], *rows]

    def table(self, name: str) -> str:
        header, *rows = ("| " + " | ".join(row) + " |" for row in self.rows(name))
        rule = "|---" * (header.count("|") - 1) + "|"
        return "\n".join([f"<!-- {name} -->", header, rule, *rows, "<!-- end -->"])


def main() -> None:
    tour = Tour()
    page = PAGE.read_text()
    if missing := {case.kind for case in tour.cases} - set(TABLE.findall(page)):
        sys.exit(f"{PAGE} has no table for {sorted(missing)}")
    fresh = TABLE.sub(lambda table: tour.table(table[1]), page)
    if sys.argv[1:] == ["--write"]:
        PAGE.write_text(fresh)
    elif fresh != page:
        sys.exit(f"{PAGE} is out of date: run tests/gallery/tour.py --write")


if __name__ == "__main__":
    main()
