"""The three steps of `./dev demo`. Each fails unless it shows what it says."""

import argparse
import csv
import os
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DRAM_READS = "dram__bytes_read.sum"
TOLERANCE = 0.05
METRICS = {
    DRAM_READS: "DRAM bytes read",
    "dram__bytes_write.sum": "DRAM bytes written",
    "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum": "L1 sectors loaded",
    "lts__t_sectors_srcunit_tex_op_read.sum": "L2 sectors read",
    "lts__t_sectors_srcunit_tex_op_write.sum": "L2 sectors written",
    "lts__t_sectors_srcunit_ltcfabric.sum": "L2 sectors across partitions",
    "lts__t_sector_hit_rate.pct": "L2 hit rate, %",
}


def say(text: str) -> None:
    print(textwrap.indent(text, "   "), flush=True)


def tilecheck(build: Path, arguments: list[str], program: str, expected_status: int = 0) -> str:
    """Shows the command, runs it, and returns all that it printed."""
    say(f"$ tilecheck {arguments[0]} -- build/{program}\n")
    command = [str(build / "cli/tilecheck"), *arguments, "--", str(build / program)]
    # A saved failure would be tried first, and leave nothing to shrink.
    failures = build / "demo/failures"
    shutil.rmtree(failures, ignore_errors=True)
    result = subprocess.run(
        command,
        cwd=ROOT,
        env=os.environ | {"TILECHECK_FAILURES": os.path.relpath(failures, ROOT)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    if result.returncode != expected_status:
        sys.exit(f"{result.stdout}\ndemo: exit status {result.returncode}, not {expected_status}")
    return result.stdout


def properties(build: Path) -> None:
    """moe_reduce_fused is property-tested on the CPU. The binary also runs on a GPU."""
    output = tilecheck(build, ["run"], "properties/moe_reduce_fused_properties")
    passed = re.findall(r"\[ +OK \] (\w+)\.(\w+)", output)
    results = [name for suite, name in passed if suite == "MoeReduce"]
    for name in results:
        say("ok  " + re.sub(r"(?<=.)(?=[A-Z])", " ", name).lower())
    say(f"ok  {len(passed) - len(results)} more, on illegal arguments and the reference")
    say("\n".join(re.findall(r"^tilecheck:.*", output, flags=re.M)))


def fault(build: Path) -> None:
    """A kernel that forgets to test for -1 is caught, and its input is shrunk."""
    output = tilecheck(build, ["run"], "demo/forgetful", expected_status=1)
    say(re.sub(r"^(\[|Running main|tilecheck:| 1 FAILED).*\n", "", output, flags=re.M).strip())
    for expected in (
        "out-of-bounds",
        "T = 1, K = 1, H = 1, E = 1",
        "{-1}",
        "= x[pos * hidden + h];",
    ):
        if expected not in output:
            sys.exit(f"demo: the report above lacks '{expected}'")


def read_counters(path: Path) -> dict[str, float]:
    with path.open() as file:
        _units, launch = csv.DictReader(file)
    return {metric: float(launch[metric].replace(",", "")) for metric in METRICS}


def traffic(build: Path) -> None:
    """The kernel's traffic is predicted, for T=512, K=8 and H=7168 in bf16."""
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder) / "predicted.csv"
        flags = ["--cache-control=all", "--csv", "--page=raw", "--print-units=base"]
        flags += [f"--metrics={','.join(METRICS)}", f"--log-file={log}"]
        tilecheck(build, ["profile", *flags], "demo/headline")
        predicted = read_counters(log)
    measured = read_counters(ROOT / "demo/measured/tokens_512.h100.csv")

    say(f"{'':30}{'predicted':>12}{'on an H100':>13}{'error':>9}")
    errors = {metric: predicted[metric] / measured[metric] - 1 for metric in METRICS}
    for metric, label in METRICS.items():
        form = ",.1f" if metric.endswith(".pct") else ",.0f"
        say(
            f"{label:30}{predicted[metric]:12{form}}{measured[metric]:13{form}}"
            f"{errors[metric]:+9.1%}"
        )
    say("Nsight Compute measured the H100's column: see demo/measured/.")
    if abs(errors[DRAM_READS]) > TOLERANCE:
        sys.exit(f"demo: the predicted DRAM reads are off by more than {TOLERANCE:.0%}")


def main() -> None:
    steps = {step.__name__: step for step in (properties, fault, traffic)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--only", choices=steps)
    arguments = parser.parse_args()
    for number, (name, step) in enumerate(steps.items(), start=1):
        if arguments.only in (None, name):
            print(f"\n{number}. {step.__doc__}\n", flush=True)
            step(arguments.build.resolve())


if __name__ == "__main__":
    main()
