#!/usr/bin/env python3
"""Usage: check_misuse.py TILECHECK PROGRAM SOURCE RECORDING

Runs each case of misuse.cu on the simulator. It must give a finding of the kind and with the
words of the comment above the faulty line, none at any other line, and the error that the GPU gave.
"""

import json
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

FINDING_STATUS = 66


@dataclass(frozen=True)
class Expected:
    kind: str
    words: str
    line: int


def expectations(source: Path) -> dict[str, Expected]:
    expected = {}
    name = ""
    for number, text in enumerate(source.read_text().splitlines(), start=1):
        if case := re.match(r"CASE\((\w+)", text):
            name = case[1]
        elif comment := re.match(r"\s*// finds ([a-z-]+): (.+)", text):
            expected[name] = Expected(comment[1], comment[2], number + 1)
    return expected


def problem(tilecheck: str, program: str, name: str, expected: Expected, error: str) -> str | None:
    with tempfile.NamedTemporaryFile(suffix=".json") as report:
        command = [tilecheck, "run", "--json", report.name, "--", program, name]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
        if run.returncode != FINDING_STATUS:
            return f"status {run.returncode}\n{run.stderr}"
        findings = json.loads(Path(report.name).read_text())["findings"]
    found = [
        (
            finding["kind"],
            expected.words in finding["message"],
            any(place["line"] == expected.line for place in finding["locations"]),
        )
        for finding in findings
    ]
    if found.count((expected.kind, True, True)) != 1 or not all(here for *_, here in found):
        return f"expected {expected}\n{run.stderr}"
    if run.stdout.split() != [name, error]:
        return f"the GPU gave {error}, and the simulator printed {run.stdout}"
    return None


def main(tilecheck: str, program: str, source: str, recording: str) -> int:
    expected = expectations(Path(source))
    errors = dict(line.split() for line in Path(recording).read_text().splitlines())
    if not expected or expected.keys() != errors.keys():
        print(f"the recording and the source differ in {expected.keys() ^ errors.keys()}")
        return 1
    failures = 0
    for name, error in errors.items():
        if message := problem(tilecheck, program, name, expected[name], error):
            print(f"{name}: {message}")
            failures += 1
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
