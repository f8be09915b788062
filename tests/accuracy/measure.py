"""On a machine with a GPU, has Nsight Compute measure a set of probes, and keeps the medians.

measure.py run PROGRAM [GROUP...] >RUN.csv
measure.py median RUN.csv... >SET.DEVICE.csv
"""

import argparse
import statistics
import sys
from collections import defaultdict
from pathlib import Path

from launches import Launch, list_groups, profile, read_launches, write_launches


def run(program: Path, groups: list[str]) -> list[Launch]:
    cold = [group for group in groups if not group.startswith("warm_")]
    ncu = ["ncu", "--clock-control", "none"]
    launches = profile(ncu, program, cold) if cold else []
    if warm := [group for group in groups if group not in cold]:
        # Replaying one kernel for each pass of counters would change what it finds in L2.
        launches += profile([*ncu, "--replay-mode", "application"], program, warm)
    return launches


def median(runs: list[list[Launch]]) -> list[Launch]:
    repeats: dict[tuple[str, int, str], list[Launch]] = defaultdict(list)
    for launches in runs:
        for launch in launches:
            repeats[launch.key].append(launch)
    return [
        Launch(
            *key,
            metrics={m: statistics.median(r.metrics[m] for r in same) for m in same[0].metrics},
            runs=len(same),
        )
        for key, same in sorted(repeats.items())
    ]


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("action", choices=["run", "median"])
    parser.add_argument("arguments", nargs="+")
    options = parser.parse_args()
    if options.action == "run":
        program = Path(options.arguments[0]).resolve()
        launches = run(program, options.arguments[1:] or list_groups(program))
    else:
        launches = median([read_launches(Path(name)) for name in options.arguments])
    write_launches(launches, sys.stdout)


if __name__ == "__main__":
    main()
