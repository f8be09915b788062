"""Predicts a set of probes, and sets each launch beside its measurement.

With --check it fails if a mean error is worse than that of the recorded predictions, or no longer
meets its target. Groups that are not run keep their recorded predictions.
"""

import argparse
import json
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from launches import COUNTERS, TIME, Launch, list_groups, profile, read_launches, write_launches
from scores import DISTINCT_READ, DISTINCT_WRITTEN, listing, mean_error, pair_up, quantities_of

# Another nvcc, or another order of warps, moves a mean error a little.
SLACK = 0.3


def predict(options: argparse.Namespace, group: str) -> list[Launch]:
    command = [options.tilecheck, "profile", "--check", "none", "--device", options.device]
    metrics = COUNTERS if options.no_time else (TIME, *COUNTERS)
    if not options.count_bytes:
        return profile(command, options.program, [group], metrics)
    with tempfile.NamedTemporaryFile() as file:
        command += ["--residency-json", file.name]
        launches = profile(command, options.program, [group], metrics)
        studied = json.loads(Path(file.name).read_text())["processes"][0]["launches"]
    for launch in launches:
        tensors = studied[launch.index]["tensors"]
        launch.metrics[DISTINCT_READ] = sum(tensor["distinct_read"] for tensor in tensors)
        launch.metrics[DISTINCT_WRITTEN] = sum(tensor["distinct_written"] for tensor in tensors)
    return launches


def updated(recorded: list[Launch], predicted: list[Launch]) -> list[Launch]:
    by_key = {launch.key: launch for launch in recorded}
    for launch in predicted:
        kept = by_key[launch.key].metrics if launch.key in by_key else {}
        by_key[launch.key] = Launch(*launch.key, kept | launch.metrics)
    return [by_key[key] for key in sorted(by_key)]


def regressions(recorded: list[Launch], now: list[Launch], measured: list[Launch]) -> list[str]:
    before, after = pair_up(recorded, measured), pair_up(now, measured)
    found = []
    for quantity in quantities_of(before):
        old, new = mean_error(quantity, before), mean_error(quantity, after)
        if new > old + SLACK or (quantity.target is not None and old <= quantity.target < new):
            found.append(f"{quantity.title}: the mean error went from {old:.2f} to {new:.2f}")
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tilecheck")
    parser.add_argument("program", type=Path)
    parser.add_argument("measurements", type=Path)
    parser.add_argument("groups", nargs="*", help="by default all")
    parser.add_argument("--size", choices=["small", "large"], help="only groups of this size")
    parser.add_argument("--device", default="h100")
    parser.add_argument("--no-time", action="store_true", help="predict only the counters")
    parser.add_argument("--check", type=Path, metavar="PREDICTIONS")
    parser.add_argument("--record", type=Path, metavar="PREDICTIONS", help="update this file")
    parser.add_argument(
        "--count-bytes", action="store_true", help="also the distinct ones, for a new launch"
    )
    options = parser.parse_intermixed_args()
    options.program = options.program.resolve()

    groups = [
        group
        for group in options.groups or list_groups(options.program)
        if options.size in (None, "large" if group.startswith("large_") else "small")
    ]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        by_group = pool.map(lambda group: predict(options, group), groups)
    predicted = [launch for launches in by_group for launch in launches]
    if options.record:
        recorded = read_launches(options.record) if options.record.exists() else []
        with options.record.open("w") as file:
            write_launches(updated(recorded, predicted), file)
    measured = read_launches(options.measurements)
    print(listing(pair_up(predicted, measured)))
    if not options.check:
        return 0
    recorded = read_launches(options.check)
    found = regressions(recorded, updated(recorded, predicted), measured)
    print("\n".join(found) or "No mean error is worse than recorded.")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
