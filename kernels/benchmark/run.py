"""Runs workloads. Compiling the peers takes far longer than timing them, so each workload has a
process of its own: they all prepare at once, and then time one after another on an idle GPU."""

import multiprocessing
import os
import sys
from collections.abc import Iterator, Sequence
from multiprocessing.connection import Connection
from pathlib import Path

from kernels.benchmark.bindings import Library
from kernels.benchmark.contest import Contest
from kernels.benchmark.manifest import Workload
from kernels.benchmark.results import Result


def serve(workload: Workload, library: Path, parent: Connection) -> None:
    contest = Contest(workload, Library(library))
    parent.send("ready")
    parent.send(contest.run(rounds=parent.recv()))
    parent.recv()  # Leaving would disturb the next one's times.


def run(workloads: Sequence[Workload], library: Path, rounds: int) -> Iterator[list[Result]]:
    """Gives each workload's results, or none if it failed, which it says on standard error."""
    os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")
    context = multiprocessing.get_context("fork")  # CUDA has not started in this process.
    children = []
    for workload in workloads:
        ours, theirs = context.Pipe()
        child = context.Process(target=serve, args=(workload, library, theirs), daemon=True)
        child.start()
        theirs.close()
        children.append(ours)

    for pipe in children:
        pipe.poll(None)  # It is ready, or has died.
    for workload, pipe in zip(workloads, children, strict=True):
        try:
            pipe.recv()
            pipe.send(rounds)
            yield pipe.recv()
        except (EOFError, OSError):
            case = workload.cases[0]
            print(f"benchmark: {case.operator} {case.sizes} failed", file=sys.stderr)
            yield []
