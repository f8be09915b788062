"""Sets 1,000 cases of moe_reduce_fused, with all checks, beside compiling that suite with nvcc."""

import os
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CASES = 1000
SUITE = [
    "kernels/moe_reduce_fused/moe_reduce_fused.cu",
    "properties/moe_reduce_fused/results_test.cpp",
]


def seconds_of(command: list[str | Path], folder: str) -> float:
    environment = os.environ | {"RC_PARAMS": f"max_success={CASES}"}
    start = time.perf_counter()
    subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
    return time.perf_counter() - start


def report_properties() -> None:
    flags = ["-std=c++20", "-O2", "-gencode=arch=compute_90a,code=[sm_90a,compute_90a]"]
    flags += ["-lineinfo", f"-I{ROOT}", f"-I{ROOT}/properties/include"]
    run: list[str | Path] = [ROOT / "build/cli/tilecheck", "run", "--jobs=1"]
    run += [ROOT / "build/properties/moe_reduce_fused_properties"]
    with tempfile.TemporaryDirectory() as folder:
        compiling = seconds_of(["nvcc", *flags, "-c", *(ROOT / name for name in SUITE)], folder)
        running = seconds_of([*run, "--gtest_filter=MoeReduce.MatchesReference"], folder)
    print(
        f"{CASES} property cases with all checks: {running:.2f} s, {running / compiling:.2f}"
        f"{' ' if running < compiling else '!'}of the {compiling:.1f} s that nvcc takes to "
        "compile their suite (target 1)"
    )


if __name__ == "__main__":
    report_properties()
