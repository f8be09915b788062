"""Prints `N passed, N failed` for Meson's last test run, counting each GoogleTest case."""

import argparse
import json
from collections import Counter
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

OUTCOMES = {"OK": "passed", "EXPECTEDFAIL": "passed", "SKIP": "skipped"}


def case_outcome(case: ElementTree.Element) -> str:
    if case.find("failure") is not None:
        return "failed"
    return "passed" if case.get("result") == "completed" else "skipped"


def count(test: dict[str, Any], build: Path) -> Counter[str]:
    cases: Counter[str] = Counter()
    # Meson has GoogleTest write a report under the test's name, which follows "SUITE - PROJECT:".
    report = build / f"{test['name'].partition(':')[2]}.xml"
    # A program that crashed leaves no report, or that of an earlier run.
    if report.is_file() and report.stat().st_mtime >= int(test["starttime"]):
        cases.update(map(case_outcome, ElementTree.parse(report).iter("testcase")))
    outcome = OUTCOMES.get(test["result"], "failed")
    if not cases or (outcome == "failed" and not cases["failed"]):
        cases[outcome] += 1
    return cases


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--failed-steps", type=int, default=0, help="failures to add, such as lint")
    arguments = parser.parse_args()
    total = Counter(failed=arguments.failed_steps)
    log = arguments.build / "meson-logs/testlog.json"
    if log.is_file():
        for line in log.read_text().splitlines():
            total += count(json.loads(line), arguments.build)
    skipped = f", {total['skipped']} skipped" if total["skipped"] else ""
    print(f"{total['passed']} passed, {total['failed']} failed{skipped}")


if __name__ == "__main__":
    main()
