#!/usr/bin/env python3
"""Usage, on a GPU: record_verdicts.py PROGRAM LOG_FOLDER > verdicts.h100.csv

Runs each kernel by itself and under compute-sanitizer's four tools. A process is slow to start, so
under a tool many cases share one, and an error goes to the case in its host backtrace: PROGRAM must
have its symbols. Runs that LOG_FOLDER already holds are not repeated.

Kernels that may trap or hang are left out: several at once have left an H100 unusable.
"""

import csv
import hashlib
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from catalogue import Case, read_cases

TOOLS = {
    "memcheck": ["--track-stream-ordered-races=all"],
    "racecheck": ["--racecheck-report=hazard"],
    "initcheck": [],
    "synccheck": [],
}
# The kinds at which a tool may end the context.
STOPS = {"memcheck": ("out-of-bounds",), "synccheck": ("divergence",)}
# Kinds, and single cases.
MAY_TRAP = {
    "deadlock",
    "misaligned",
    "use-after-free",
    "barrier_in_both_branches",
    "fewer_bytes_expected_than_sent",
    "offset_wraps_at_32_bits",
    "undefined_index",
}
SUMMARY = re.compile(r"(?:ERROR|RACECHECK) SUMMARY: (\d+)")
ERROR = re.compile(r"^=+ (?!COMPUTE-SAN|ERROR SUMM|RACECHECK SUMM)\S.*(?:\n=+  .*)+", re.MULTILINE)
OUTPUT = re.compile(r"\b(\w+) (right|wrong|crash)$", re.MULTILINE)
PROCESSES = 8
CASES_IN_A_PROCESS = 64


def is_safe(case: Case) -> bool:
    """Whether its faulty kernel is sure to end by itself on a GPU."""
    may_trap = case.kind in MAY_TRAP or case.name in MAY_TRAP
    return case.is_pair and not (may_trap or case.hangs_a_gpu)


def owner_of(error: str, cases: list[Case]) -> str | None:
    frames = set(re.findall(r"Host Frame:.*?gallery::(\w+)", error))
    places = {(file, int(line)) for file, line in re.findall(r" in (\w+\.cuh):(\d+)", error)}
    owners = [case for case in cases if case.name in frames] or [
        case for case in cases if places & {(case.source.name, n) for n in case.allowed_lines}
    ]
    return owners[0].name if len(owners) == 1 else None


@dataclass(frozen=True)
class Recorder:
    program: str
    logs: Path

    def run(self, tool: str, side: str, cases: list[Case]) -> str:
        """The output under a tool, or under `none`."""
        names = [case.name for case in cases]
        label = names[0] if len(names) == 1 else hashlib.sha1(str(names).encode()).hexdigest()
        log = self.logs / f"{label}.{side}.{tool}.txt"
        if not log.exists():
            command = ["timeout", "--foreground", "20"]
            if tool in TOOLS:
                command += ["compute-sanitizer", "--tool", tool, "--print-limit=0", *TOOLS[tool]]
            command += [self.program, side, *names]
            log.write_text(subprocess.run(command, capture_output=True, text=True).stdout)
        return log.read_text()

    def outputs(self, side: str, cases: list[Case]) -> dict[str, str]:
        outputs = dict(OUTPUT.findall(self.run("none", side, cases)))
        return {case.name: outputs.get(case.name, "timeout") for case in cases}

    def verdicts(self, tool: str, side: str, cases: list[Case]) -> dict[str, str]:
        if not cases:
            return {}
        text = self.run(tool, side, cases)
        counts = set(SUMMARY.findall(text))
        if len(cases) == 1:
            verdict = "timeout" if not counts else "quiet" if counts == {"0"} else "reports"
            return {cases[0].name: verdict}
        owners = {owner_of(error, cases) for error in ERROR.findall(text)}
        outputs = dict(OUTPUT.findall(text))
        crashes = [i for i, case in enumerate(cases) if outputs.get(case.name, "crash") == "crash"]
        if not counts or None in owners or (counts != {"0"} and not owners) or not outputs:
            half = len(cases) // 2
            return self.verdicts(tool, side, cases[:half]) | self.verdicts(tool, side, cases[half:])
        # After a crash, nothing in the process runs.
        ran = crashes[0] + 1 if crashes else len(cases)
        found = {case.name: "reports" if case.name in owners else "quiet" for case in cases[:ran]}
        return found | self.verdicts(tool, side, cases[ran:])


def main(program: str, log_folder: str) -> None:
    Path(log_folder).mkdir(exist_ok=True)
    recorder = Recorder(program, Path(log_folder))
    cases = read_cases()
    sides = {"faulty": [case for case in cases if is_safe(case)], "correct": cases}
    jobs = []
    with ThreadPoolExecutor(PROCESSES) as pool:

        def start(tool: str, side: str, chosen: list[Case], size: int) -> None:
            for i in range(0, len(chosen), size):
                job = pool.submit(recorder.verdicts, tool, side, chosen[i : i + size])
                jobs.append((tool, side, job))

        for tool in TOOLS:
            stopping = [case for case in sides["faulty"] if case.kind in STOPS.get(tool, ())]
            others = [case for case in sides["faulty"] if case not in stopping]
            start(tool, "faulty", others, CASES_IN_A_PROCESS)
            start(tool, "correct", cases, CASES_IN_A_PROCESS)
            start(tool, "faulty", stopping, 1)
        # Alone, so that no faulty kernel's output depends on what another left in memory.
        for side, chosen in [("correct", cases), *(("faulty", [c]) for c in sides["faulty"])]:
            jobs.append(("none", side, pool.submit(recorder.outputs, side, chosen)))
        results = {(t, s, name): said for t, s, job in jobs for name, said in job.result().items()}

    table = csv.writer(sys.stdout, lineterminator="\n")
    table.writerow(["case", "side", "output", *TOOLS])
    for side, chosen in sides.items():
        for case in chosen:
            row = [results[tool, side, case.name] for tool in ("none", *TOOLS)]
            table.writerow([case.name, side, *row])


if __name__ == "__main__":
    main(*sys.argv[1:])
