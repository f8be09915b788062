"""Sets the simulator beside plain C++. `./dev bench` builds the cases and runs this."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from profiling import report_profiling
from property_cases import report_properties
from tracing import report_tracing

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build"
CASES = sorted(path.stem for path in HERE.glob("cases/*.cu"))
MB = 1e6

MEAN_TARGET = 5
SPEEDUP_TARGET = 1.7
STARTUP_TARGET = 0.1
CHECKS_TARGET = 4
GROWTH_TARGET = 12
LARGE_GEMM_TARGET = 3
LARGE_GEMM_BYTES_TARGET = 2000 * MB
SCALABLE_CASES = ["moe_reduce_fused", "triad"]


@dataclass(frozen=True)
class Result:
    """What harness.cpp prints."""

    native_seconds: float
    processor_seconds: float
    wall_seconds: float
    bytes_touched: int
    peak_bytes: int
    target: float
    counts_in_mean: bool

    @property
    def times_native(self) -> float:
        return self.processor_seconds / self.native_seconds

    @property
    def memory_target(self) -> float:
        return 1.5 * self.bytes_touched + 200 * MB


def output_of(command: list[str]) -> str:
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"{result.stdout}{result.stderr}{command[-1]}: exit status {result.returncode}")
    return result.stdout


def simulate(program: str, *options: str) -> list[str]:
    path = BUILD / "tests/benchmarks" / program
    return [str(BUILD / "cli/tilecheck"), "run", *options, "--", str(path)]


def run_case(name: str, jobs: int) -> Result:
    return Result(**json.loads(output_of(simulate(name, "--check=none", f"--jobs={jobs}"))))


def best_seconds(command: list[str]) -> float:
    def once() -> float:
        start = time.perf_counter()
        output_of(command)
        return time.perf_counter() - start

    return min(once() for _ in range(3))


def mark(met: bool) -> str:
    return " " if met else "!"


def report_cases(names: list[str]) -> list[Result]:
    print(
        f"{'case':18}{'native ms':>10}{'simulated ms':>14}{'x native':>10}{'target':>8}"
        f"{'2 threads':>11}{'touched MB':>12}{'peak MB':>9}"
    )
    results = []
    for name in names:
        one, two = run_case(name, jobs=1), run_case(name, jobs=2)
        speedup = one.wall_seconds / two.wall_seconds
        peak = max(one.peak_bytes, two.peak_bytes)
        print(
            f"{name:18}{one.native_seconds * 1e3:10.2f}{one.processor_seconds * 1e3:14.2f}"
            f"{one.times_native:10.2f}{mark(one.times_native <= one.target)}{one.target:7g}"
            f"{speedup:10.2f}x{mark(speedup >= SPEEDUP_TARGET)}"
            f"{one.bytes_touched / MB:11.0f}{peak / MB:9.0f}{mark(peak < one.memory_target)}",
            flush=True,
        )
        results.append(one)
    return results


def run_checked(name: str, jobs: int, *environment: str) -> Result:
    return Result(**json.loads(output_of(["env", *environment, *simulate(name, f"--jobs={jobs}")])))


def report_checks(names: list[str], unchecked: list[Result]) -> None:
    print(
        f"\n{'with all checks':18}{'ms':>10}{'x unchecked':>14}{'2 threads':>11}{'peak MB':>9}"
        f"{'time, memory at 10x the size':>32}"
    )
    for name, plain in zip(names, unchecked, strict=True):
        one, two = run_checked(name, jobs=1), run_checked(name, jobs=2)
        cost = one.processor_seconds / plain.processor_seconds
        peak = max(one.peak_bytes, two.peak_bytes)
        line = (
            f"{name:18}{one.processor_seconds * 1e3:10.2f}{cost:13.2f}{mark(cost <= CHECKS_TARGET)}"
            f"{one.wall_seconds / two.wall_seconds:10.2f}x{peak / MB:9.0f}"
            f"{mark(peak <= 4 * one.bytes_touched + 300 * MB)}"
        )
        if name in SCALABLE_CASES:
            tenth = run_checked(name, 1, "TENTH=1")
            growths = (
                one.processor_seconds / tenth.processor_seconds,
                one.peak_bytes / tenth.peak_bytes,
            )
            line += "".join(f"{growth:14.1f}x{mark(growth <= GROWTH_TARGET)}" for growth in growths)
        print(line, flush=True)


def report_mean(results: list[Result]) -> None:
    mean = statistics.geometric_mean(r.times_native for r in results if r.counts_in_mean)
    print(
        f"Geometric mean without tensor cores: {mean:.2f}{mark(mean <= MEAN_TARGET)}x native "
        f"(target {MEAN_TARGET})"
    )


def report_startup() -> None:
    with tempfile.TemporaryDirectory() as folder:
        flags = ["-gencode=arch=compute_90a,code=[sm_90a,compute_90a]", "-cudart=shared"]
        source = str(HERE / "sparse_allocation.cu")
        compiling = best_seconds(["nvcc", *flags, "-o", f"{folder}/program", source])
    running = best_seconds(simulate("sparse_allocation"))
    share = running / compiling
    print(
        f"A whole small run: {running * 1e3:.0f} ms, {share:.3f}{mark(share < STARTUP_TARGET)}"
        f"of the {compiling * 1e3:.0f} ms that nvcc takes to build it (target {STARTUP_TARGET})"
    )


def report_large_gemm() -> None:
    program = str(BUILD / "tests/benchmarks/large_gemm")
    native = float(output_of([program, "native"]))
    print(
        f"\nProfiling a 4096 x 8192 x 4096 GEMM, which a plain loop multiplies in {native:.0f} s:"
    )
    for way in ["wgmma", "mma"]:
        command = [str(BUILD / "cli/tilecheck"), "profile", "--", program, way]
        process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            sys.exit(f"{' '.join(command)} failed")
        times = (usage.ru_utime + usage.ru_stime) / native
        # The kernel keeps only the larger peak of the two processes, tilecheck and the program.
        peak = 2 * usage.ru_maxrss * 1024
        print(
            f"{way:6}{times:6.2f}x{mark(times < LARGE_GEMM_TARGET)}(target {LARGE_GEMM_TARGET}), "
            f"in at most {peak / MB:.0f} MB{mark(peak < LARGE_GEMM_BYTES_TARGET)}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    chosen = parser.parse_args().cases
    for name in set(chosen) - set(CASES):
        parser.error(f"there is no case '{name}'; the cases are {', '.join(CASES)}")
    results = report_cases(chosen or CASES)
    report_checks(chosen or CASES, results)
    named = zip(chosen or CASES, results, strict=True)
    if plain := {name: r.processor_seconds for name, r in named if r.counts_in_mean}:
        report_profiling(BUILD, plain)
    if not chosen:
        print()
        report_mean(results)
        report_startup()
        report_properties()
        report_large_gemm()
        report_tracing(BUILD)
    print(
        f"\n! marks a missed target. Two threads should give {SPEEDUP_TARGET}x, and the peak "
        "should stay\nunder 1.5 times the bytes touched, plus 200 MB. Checks should cost at most "
        f"{CHECKS_TARGET}x, in 4 times\n"
        f"the bytes touched plus 300 MB, and grow at most {GROWTH_TARGET}x."
    )


if __name__ == "__main__":
    main()
