"""Benchmarks and autotuning: each candidate runs once, is checked, and gets its predicted time."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from tilecheck._compilers import replaced
from tilecheck._runs import predicted_milliseconds
from tilecheck._tilelang.patching import find_recent, overridden, wrapped


def _benchmark(
    fn: Callable[[], object], *_: object, quantiles: Sequence[float] | None = None, **__: object
) -> float | list[float]:
    time = predicted_milliseconds(fn)
    return [time] * len(quantiles) if quantiles and len(quantiles) > 1 else time


def _tune(run: Callable[..., Any], tuner: Any, *args: Any, **kwargs: Any) -> Any:
    """A limit that was meant for a GPU would drop configurations, unchecked, on a busy host."""
    call = inspect.signature(run).bind(tuner, *args, **kwargs)
    for name in ("timeout", "enable_grouped_compile", "benchmark_multi_gpu"):
        if name in call.signature.parameters:
            call.arguments[name] = 0
    return run(*call.args, **call.kwargs)


def _choose_apart(call: Callable[..., Any], tuned: Any, *args: Any, **kwargs: Any) -> Any:
    """A choice that was made here must not be taken for a GPU's."""
    with replaced(tuned, "_tuner_cache", vars(tuned).setdefault("_simulated_choices", {})):
        return call(tuned, *args, **kwargs)


@contextmanager
def hooks() -> Iterator[None]:
    tuner = "tilelang.autotuner.tuner"
    # The inner function serves those who have imported do_bench already, but 0.1.9 has none.
    inner = "tilelang.profiler.bench:_do_bench_impl"
    with (
        overridden(inner if find_recent(inner) else "tilelang.profiler:do_bench", _benchmark),
        overridden(f"{tuner}:AutoTuner._memory_cache", {}),
        wrapped(f"{tuner}:AutoTuner.run", _tune),
        wrapped(f"{tuner}:AutoTuneImpl.__call__", _choose_apart),
    ):
        yield
