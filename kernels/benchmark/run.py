"""Runs workloads. Compiling the peers takes far longer than timing them, so each workload prepares
in a process of its own. When one is ready, those that are not are paused while it is timed."""

import multiprocessing
import os
import signal
from collections.abc import Iterator, Sequence
from multiprocessing.connection import Connection, wait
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


def time_alone(child: Connection, others: list[int], rounds: int) -> list[Result]:
    """Gives no results if the child has died."""
    try:
        for process in others:
            os.kill(process, signal.SIGSTOP)
        child.recv()
        child.send(rounds)
        results: list[Result] = child.recv()
    except (EOFError, OSError):
        results = []
    finally:
        for process in others:
            os.kill(process, signal.SIGCONT)
    return results


def run(
    workloads: Sequence[Workload], library: Path, rounds: int
) -> Iterator[tuple[int, list[Result]]]:
    """Gives each workload's index and results, as they come."""
    os.environ.setdefault("TORCHINDUCTOR_COMPILE_THREADS", "1")
    context = multiprocessing.get_context("fork")  # CUDA has not started in this process.
    pipes, children = [], []
    for workload in workloads:
        ours, theirs = context.Pipe()
        child = context.Process(target=serve, args=(workload, library, theirs), daemon=True)
        child.start()
        theirs.close()
        pipes.append(ours)
        children.append(child)

    left = set(range(len(workloads)))
    while left:
        wait([pipes[index] for index in left])
        ready = min(index for index in left if pipes[index].poll())
        left.remove(ready)
        others = [pid for n in left if children[n].is_alive() and (pid := children[n].pid)]
        yield ready, time_alone(pipes[ready], others, rounds)
