"""Benchmarks and autotuning: each candidate runs once, is checked, and gets its predicted time."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from tilecheck._compilers import replaced
from tilecheck._runs import predicted_milliseconds
from tilecheck._tilelang.patching import overridden, wrapped


def _benchmark(
    fn: Callable[[], object], quantiles: Sequence[float] | None = None, **_: object
) -> float | list[float]:
    time = predicted_milliseconds(fn)
    return [time] * len(quantiles) if quantiles and len(quantiles) > 1 else time


def _tune(run: Callable[..., Any], tuner: Any, *args: Any, **kwargs: Any) -> Any:
    """A limit that was meant for a GPU would drop configurations, unchecked, on a busy host."""
    call = inspect.signature(run).bind(tuner, *args, **kwargs)
    call.arguments.update(timeout=0, enable_grouped_compile=False, benchmark_multi_gpu=False)
    return run(*call.args, **call.kwargs)


def _choose_apart(call: Callable[..., Any], tuned: Any, *args: Any, **kwargs: Any) -> Any:
    """A choice that was made here must not be taken for a GPU's."""
    with replaced(tuned, "_tuner_cache", vars(tuned).setdefault("_simulated_choices", {})):
        return call(tuned, *args, **kwargs)


@contextmanager
def hooks() -> Iterator[None]:
    tuner = "tilelang.autotuner.tuner"
    with (
        overridden("tilelang.profiler.bench:_do_bench_impl", _benchmark),
        overridden(f"{tuner}:AutoTuner._memory_cache", {}),
        wrapped(f"{tuner}:AutoTuner.run", _tune),
        wrapped(f"{tuner}:AutoTuneImpl.__call__", _choose_apart),
    ):
        yield
