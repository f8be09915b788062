"""Times our kernels beside their peers on a GPU, or summarises the CSV of such a run."""

import argparse
import sys
from itertools import chain
from pathlib import Path

from kernels.benchmark import manifest, results

LIBRARY = manifest.KERNELS.parent / "build/kernels/libkernel_bindings.so"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m kernels.benchmark", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    run = commands.add_parser("run", help="needs an H100, PyTorch and Triton")
    run.add_argument("operators", nargs="*", metavar="OPERATOR", help="all, if none is named")
    run.add_argument("-o", "--output", type=Path, required=True, help="the CSV to write")
    run.add_argument("--rounds", type=int, default=15, help="runs of each (default: %(default)s)")
    run.add_argument("--library", type=Path, default=LIBRARY, help="the built bindings")
    commands.add_parser("summary", help="needs no GPU").add_argument("csv", type=Path)
    return parser.parse_args()


def run_benchmark(arguments: argparse.Namespace, workloads: list[manifest.Workload]) -> int:
    if arguments.rounds < 1:
        raise ValueError("--rounds must be at least 1")
    if not arguments.library.is_file():
        raise ValueError(f"{arguments.library} is missing: ./dev bench-gpu builds it")
    try:
        import torch

        from kernels.benchmark.run import run
    except ModuleNotFoundError as error:
        raise ValueError(f"running needs the package {error.name}") from None
    if torch.cuda.device_count() == 0:  # Unlike is_available(), it does not start CUDA.
        raise ValueError("PyTorch finds no GPU")
    arguments.output.touch()  # A path that cannot be written fails now, not after the run.

    measured: list[list[results.Result]] = [[] for _ in workloads]
    for index, some in run(workloads, arguments.library, arguments.rounds):
        measured[index] = some
        if some:
            with arguments.output.open("w", encoding="utf-8") as file:
                results.write(chain(*measured), file)
        else:
            case = workloads[index].cases[0]
            print(f"benchmark: {case.operator} {case.sizes} failed", file=sys.stderr)
    print(results.summarise(list(chain(*measured)), workloads))
    return 0 if all(measured) else 1


def main() -> int:
    arguments = parse_arguments()
    try:
        manifests = manifest.load_all()
        names = getattr(arguments, "operators", None) or list(manifests)
        manifest.require_known("operator", names, manifests)
        workloads = [w for name in dict.fromkeys(names) for w in manifests[name].workloads]
        if arguments.command == "run":
            return run_benchmark(arguments, workloads)
        print(results.summarise(results.read(arguments.csv), workloads))
    except (OSError, ValueError) as error:
        print(f"benchmark: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
