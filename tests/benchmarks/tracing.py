"""What a 4096-cubed GEMM's trace, its replay and its page cost."""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

MB = 1e6
TRACE_BYTES_TARGET = 20 * MB
PAGE_BYTES_TARGET = 5 * MB
LAUNCHES = 3  # of the longer trace
GROWTH_TARGET = 1.1


def usage_of(*command: str | Path) -> resource.struct_rusage:
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(f"{' '.join(map(str, command))} failed")
    return usage


def seconds(usage: resource.struct_rusage) -> float:
    return usage.ru_utime + usage.ru_stime


def report(what: str, value: float, most: float, unit: str) -> None:
    print(f"{what:42}{value:8.3f}{unit:3}{' ' if value <= most else '!'}(target {most:g})")


def report_tracing(build: Path) -> None:
    tilecheck = build / "cli/tilecheck"
    program: list[str | Path] = ["--check=none", build / "tests/benchmarks/large_gemm", "cube"]
    print("\nThe trace of a 4096 x 4096 x 4096 GEMM:", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        trace, longer, page = (Path(folder, name) for name in ("trace", "longer", "page.html"))
        usage_of(tilecheck, "record", "-o", trace, *program)
        report("Its size", trace.stat().st_size / MB, TRACE_BYTES_TARGET / MB, " MB")
        usage_of(tilecheck, "replay", trace, "--html", page)
        report("Its page", page.stat().st_size / MB, PAGE_BYTES_TARGET / MB, " MB")

        replay = usage_of(tilecheck, "replay", trace)
        profile = usage_of(tilecheck, "profile", *program)
        what = f"Replay's time, over profile's {seconds(profile):.1f} s"
        report(what, seconds(replay) / seconds(profile), 1, "x")

        usage_of(tilecheck, "record", "-o", longer, *program, str(LAUNCHES))
        growth = usage_of(tilecheck, "replay", longer).ru_maxrss / replay.ru_maxrss
        what = f"Replay's {replay.ru_maxrss * 1024 / MB:.0f} MB, at {LAUNCHES} times the length"
        report(what, growth, GROWTH_TARGET, "x")
