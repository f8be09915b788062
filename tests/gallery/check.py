#!/usr/bin/env python3
"""Runs the gallery on the simulator, and holds its findings against the cases' comments."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from catalogue import Case, read_cases

FINDING_STATUS = 66
MANY_JOBS = 4
# An access that comes too early, or misses its target, may also read what nothing has written.
MAY_ALSO_READ_UNDEFINED = {"race", "async-hazard", "out-of-bounds", "divergence"}


@dataclass(frozen=True)
class Run:
    status: int
    output: str
    report: str
    findings: list[dict[str, Any]]


@dataclass(frozen=True)
class Gallery:
    tilecheck: str
    program: str

    def run(self, side: str, cases: list[Case], seed: int, jobs: int) -> Run:
        options = cases[0].options if side == "faulty" else []
        with tempfile.NamedTemporaryFile(suffix=".json") as file:
            command = [self.tilecheck, "run", f"--seed={seed}", f"--jobs={jobs}", *options]
            command += ["--json", file.name, "--", self.program, side]
            command += [case.name for case in cases]
            run = subprocess.run(command, capture_output=True, text=True, check=False)
            report = Path(file.name).read_text()
            text = run.stderr.replace(file.name, "FILE")
        findings = json.loads(report)["findings"] if report else []
        return Run(run.returncode, run.stdout, text, findings)


def lines_named(value: Any, case: Case) -> set[int]:
    """The lines of the case's file anywhere in a finding."""
    if isinstance(value, list):
        return set().union(*(lines_named(item, case) for item in value))
    if not isinstance(value, dict):
        return set()
    if Path(value.get("file", "")).name == case.source.name:
        return {value["line"]}
    return lines_named(list(value.values()), case)


def judge(case: Case, run: Run) -> str | None:
    findings = [finding for finding in run.findings if finding["kind"] == case.kind]
    others = {finding["kind"] for finding in run.findings} - {case.kind}
    if case.kind in MAY_ALSO_READ_UNDEFINED:
        others.discard("uninitialized")
    if case.hangs_a_gpu and case.kind == "divergence":
        others.discard("deadlock")  # in some orders the warps then hang here too
    if not findings:
        return f"no finding of kind {case.kind}"
    if others:
        return f"findings of other kinds: {sorted(others)}"
    each = [lines_named(finding, case) for finding in findings]
    named = set().union(*each)
    # A hang has a finding for each place where threads wait. Elsewhere one names both lines.
    candidates = [named] if case.kind in ("deadlock", "divergence") else each
    if not any(case.required_lines <= lines for lines in candidates):
        return f"lines {each} are named, and not {sorted(case.required_lines)}"
    if not named <= case.allowed_lines or (case.allowed_lines and not named):
        return f"lines {sorted(named)} are named, and {sorted(case.allowed_lines)} are marked"
    if not any(case.says in finding["message"] for finding in findings):
        return f"no message says {case.says!r}"
    if run.status != (0 if case.kind == "order-dependent" or case.is_warning else FINDING_STATUS):
        return f"the exit status is {run.status}"
    return None


def check_fault(gallery: Gallery, case: Case, seeds: int) -> Iterator[str]:
    for seed in range(seeds):
        run = gallery.run("faulty", [case], seed, jobs=1)
        if problem := judge(case, run):
            yield f"{case.name}, seed {seed}: {problem}\n{run.report}"
            return
    parallel = gallery.run("faulty", [case], seeds - 1, MANY_JOBS)
    if (parallel.report, parallel.findings) != (run.report, run.findings):
        yield f"{case.name}: the report depends on --jobs\n{run.report}\n{parallel.report}"


def check_correct(gallery: Gallery, cases: list[Case], seeds: int) -> Iterator[str]:
    expected = "".join(f"{case.name} right\n" for case in cases)
    for seed in range(seeds):
        run = gallery.run("correct", cases, seed, MANY_JOBS if seed % 2 else 1)
        if run.findings or run.status != 0 or run.output != expected:
            wrong = [line for line in run.output.splitlines() if not line.endswith(" right")]
            yield f"correct kernels, seed {seed}: status {run.status} {wrong}\n{run.report}"
            return


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tilecheck")
    parser.add_argument("program")
    parser.add_argument("chosen", nargs="*", help="cases, kinds or `quiet`; all by default")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    cases = read_cases()
    if unknown := set(arguments.chosen) - {word for c in cases for word in (c.name, c.kind)}:
        parser.error(f"no such case or kind: {sorted(unknown)}")
    if arguments.chosen:
        cases = [case for case in cases if {case.name, case.kind} & set(arguments.chosen)]

    gallery = Gallery(arguments.tilecheck, arguments.program)
    problems = list(check_correct(gallery, cases, arguments.seeds))
    for case in cases:
        if case.is_pair:
            problems += check_fault(gallery, case, arguments.seeds)
    print(*problems, f"{len(cases)} cases, {len(problems)} problems", sep="\n")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
