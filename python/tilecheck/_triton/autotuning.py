"""Autotuning on the simulator: every configuration runs once, and so is checked."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from tilecheck._compilers import find_hook, replaced
from tilecheck._runs import device_call


def count_instructions(
    call: Callable[[], object], quantiles: Sequence[float] | None = None, **_: object
) -> float | list[float]:
    """Takes the place of a time, so that the same configuration wins in every run."""
    with device_call() as run:
        before = len(run.launches)
        call()
        cost = float(sum(launch.warp_instructions for launch in run.launches[before:]))
    return [cost] * len(quantiles) if quantiles else cost


@contextmanager
def hooks() -> Iterator[None]:
    tuner_class = find_hook("triton.runtime.autotuner:Autotuner")
    run = find_hook("triton.runtime.autotuner:Autotuner.run")
    find_hook("triton.runtime.autotuner:Autotuner.do_bench")

    # A choice that was made here must not be taken for a GPU's, in memory or on disk.
    def run_apart(tuner: Any, *args: Any, **kwargs: Any) -> Any:
        choices = vars(tuner).setdefault("_simulated_choices", {})
        with replaced(tuner, "cache", choices), replaced(tuner, "cache_results", False):
            return run(tuner, *args, **kwargs)

    with (
        replaced(tuner_class, "run", run_apart),
        replaced(tuner_class, "do_bench", property(lambda _: count_instructions)),
    ):
        yield
