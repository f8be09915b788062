"""What `tilecheck profile` costs, in processor time of both processes, over an unchecked run."""

import json
import os
import statistics
import subprocess
import sys
from pathlib import Path

LAUNCHES = 5  # that harness.cpp makes
MODES = {"counters": ("dram__bytes_read.sum", 3), "with time": ("gpu__time_duration.sum", 10)}


def own_seconds(process: subprocess.Popen[str]) -> float:
    """Waits for it to end, and gives the time of its threads without that of its children."""
    os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def profiled_seconds(build: Path, case: str, metric: str) -> tuple[float, float]:
    """For one launch: in the program, and in the replay."""
    options = ["--check=none", "--jobs=1", "--metrics", metric, "--log-file", os.devnull]
    command = [build / "cli/tilecheck", "profile", *options, build / "tests/benchmarks" / case]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True) as process:
        replay = own_seconds(process)
        output, errors = process.communicate()
    if process.returncode != 0:
        sys.exit(f"{errors}{case}: exit status {process.returncode}")
    return json.loads(output)["processor_seconds"], replay / LAUNCHES


def report_profiling(build: Path, unchecked_seconds: dict[str, float]) -> None:
    print(
        f"\n{'profile, x unchecked':22}" + "".join(f"{m + ' (in the replay)':>28}" for m in MODES)
    )
    ratios: dict[str, list[float]] = {mode: [] for mode in MODES}
    for case, unchecked in unchecked_seconds.items():
        line = f"{case:22}"
        for mode, (metric, _) in MODES.items():
            program, replay = profiled_seconds(build, case, metric)
            ratios[mode].append((program + replay) / unchecked)
            line += f"{f'{ratios[mode][-1]:.2f} ({replay / unchecked:.2f})':>28}"
        print(line, flush=True)
    for mode, (_, target) in MODES.items():
        mean = statistics.geometric_mean(ratios[mode])
        print(
            f"Geometric mean, {mode}: {mean:.2f}{' ' if mean <= target else '!'}(target {target})"
        )
