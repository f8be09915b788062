#!/usr/bin/env python3
"""Usage, on a GPU: record_verdicts.py PROGRAM LOG_FOLDER > verdicts.h100.csv

Runs each kernel by itself and under compute-sanitizer's four tools. Runs that LOG_FOLDER already
holds are not repeated.
"""

import csv
import hashlib
import re
import subprocess
import sys
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from catalogue import Case, read_cases

TOOLS = {
    "memcheck": ["--track-stream-ordered-races=all"],
    "racecheck": [],
    "initcheck": [],
    "synccheck": [],
}
SUMMARY = re.compile(r"(?:ERROR|RACECHECK) SUMMARY: (\d+)")
PROCESSES = 16


@dataclass(frozen=True)
class Recorder:
    program: str
    logs: Path

    def run(self, tool: str, side: str, names: list[str]) -> str:
        """The output under a tool, or under `none`."""
        label = names[0] if len(names) == 1 else hashlib.sha1(str(names).encode()).hexdigest()
        log = self.logs / f"{label}.{side}.{tool}.txt"
        if not log.exists():
            command = ["timeout", "25"]
            if tool in TOOLS:
                command += ["compute-sanitizer", "--tool", tool, "--print-limit=3", *TOOLS[tool]]
            command += [self.program, side, *names]
            log.write_text(subprocess.run(command, capture_output=True, text=True).stdout)
        return log.read_text()

    def all_are_quiet(self, tool: str, side: str, names: list[str]) -> bool:
        output = self.run(tool, side, names)
        ended = re.search(rf"^{names[-1]} (right|wrong)$", output, re.MULTILINE)
        return ended is not None and SUMMARY.findall(output) == ["0"]

    def result(self, tool: str, side: str, name: str) -> str:
        output = self.run(tool, side, [name])
        if tool == "none":
            return output.split()[-1] if output else "timeout"
        counts = SUMMARY.findall(output)
        return "timeout" if not counts else "quiet" if set(counts) == {"0"} else "reports"


def record(recorder: Recorder, cases: list[Case]) -> dict[tuple[str, str, str], str]:
    """By tool, side and name. A process is slow to start, so a kind's cases first run together."""
    groups: dict[tuple[str, str], list[str]] = defaultdict(list)
    for case in cases:
        groups["correct", case.kind].append(case.name)
        if case.is_pair and not case.hangs_a_gpu:
            groups["faulty", case.kind].append(case.name)
    batches = [(tool, side, names) for (side, _), names in groups.items() for tool in TOOLS]
    results = {}
    singles = [
        ("none", side, name)
        for (side, _), names in groups.items()
        for name in names
        if side == "faulty"
    ]
    with ThreadPoolExecutor(PROCESSES) as pool:
        quiet = pool.map(lambda batch: recorder.all_are_quiet(*batch), batches)
        for (tool, side, names), is_quiet in zip(batches, quiet, strict=True):
            if is_quiet:
                results.update({(tool, side, name): "quiet" for name in names})
            else:
                singles += [(tool, side, name) for name in names]
        results.update(zip(singles, pool.map(lambda s: recorder.result(*s), singles), strict=True))
    for line in recorder.run("none", "correct", [case.name for case in cases]).splitlines():
        name, output = line.split()
        results["none", "correct", name] = output
    return results


def main(program: str, log_folder: str) -> None:
    logs = Path(log_folder)
    logs.mkdir(exist_ok=True)
    cases = read_cases()
    results = record(Recorder(program, logs), cases)
    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(["case", "side", "output", *TOOLS])
    for case in cases:
        for side in ("faulty", "correct"):
            if ("none", side, case.name) in results:
                row = [results[tool, side, case.name] for tool in ("none", *TOOLS)]
                table.writerow([case.name, side, *row])


if __name__ == "__main__":
    main(*sys.argv[1:])
