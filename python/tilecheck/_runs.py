"""`with tilecheck.simulate() as run:`"""

import json
import math
import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Literal

from tilecheck import _compilers, _native
from tilecheck._results import (
    Error,
    Finding,
    KernelError,
    KernelWarning,
    Launch,
    error_for,
    read_finding,
    read_launch,
)
from tilecheck._traces import Trace

__tracebackhide__ = True  # pytest then shows the line that launched

StrPath = str | os.PathLike[str]
Bounds = Literal["view", "storage"]


class Run:
    """The results of one block. They can be read inside it, too."""

    def __init__(self, bounds: Bounds) -> None:
        self._bounds = bounds
        self._findings: dict[object, Finding] = {}
        self._waived: dict[object, Finding] = {}
        self._launches: list[Launch] = []

    @property
    def findings(self) -> list[Finding]:
        """Each once, without those of nested blocks, which answer for their own."""
        _collect()
        return list(self._findings.values())

    @property
    def waived(self) -> list[Finding]:
        _collect()
        return list(self._waived.values())

    @property
    def launches(self) -> list[Launch]:
        """In order, with those of nested blocks."""
        _collect()
        return list(self._launches)


# The blocks that are open, the innermost last. They are the process's, as the device is.
_open_runs: list[Run] = []


def _merge(findings: dict[object, Finding], new: Finding) -> None:
    key = (new.kind, new.kernel, new.locations or new.message, new.other_locations)
    old = findings.get(key)
    findings[key] = replace(old, count=old.count + new.count) if old else new


def _collect(other_records: bytes = b"") -> None:
    if not _open_runs:
        return
    report = json.loads(_native.take_report(other_records))
    innermost = _open_runs[-1]
    for entry in report["findings"] + report["obstacles"]:
        _merge(innermost._findings, read_finding(entry))
    for entry in report["waived"]:
        _merge(innermost._waived, read_finding(entry))
    launches = list(map(read_launch, report["launches"]))
    for run in _open_runs:
        run._launches += launches


def add_records(records: bytes) -> None:
    """Counts what other processes have reported as the innermost block's."""
    _collect(records)


def settle() -> None:
    """Waits for the device, and makes it usable again after a trap."""
    if not (trap := _native.settle()):
        return
    run = _open_runs[-1]
    if error_for(run.findings) is None:
        message = f"a kernel stopped with {trap}; the check that would say why is off or waived"
        _merge(run._findings, Finding(kind="trap", message=message))


def _numbers(**values: int | None) -> Iterator[tuple[str, int]]:
    for name, value in values.items():
        if value is None:
            continue
        least, most = {"jobs": (1, 1024), "sm_count": (1, 2**32 - 1)}.get(name, (0, 2**64 - 1))
        if not isinstance(value, int) or not least <= value <= most:
            raise ValueError(f"{name} must be an integer from {least} to {most}, not {value!r}")
        yield name, value


@contextmanager
def _configured(settings: _native.Settings) -> Iterator[None]:
    before = _native.settings()
    _native.configure(settings)
    try:
        yield
    finally:
        _native.configure(before)


@contextmanager
def _opened(run: Run) -> Iterator[None]:
    with ExitStack() as undo:
        _collect()
        if not _open_runs:
            _native.begin_listening()
            undo.callback(_native.end_listening)
        _open_runs.append(run)
        undo.callback(_open_runs.pop)
        undo.callback(_collect)
        undo.callback(settle)
        yield


@contextmanager
def _judged(run: Run) -> Iterator[None]:
    """A fault is the likelier cause of whatever else the block raised, so it takes its place."""
    try:
        yield
    except Exception as raised:
        error = error_for(run.findings)
        if error is None or (isinstance(raised, Error) and raised.findings == error.findings):
            raise
        raise error from raised
    except BaseException as raised:
        if isinstance(error := error_for(run.findings), KernelError):
            raised.add_note(str(error))
        raise
    if error := error_for(run.findings):
        raise error
    for finding in run.findings:
        warnings.warn(str(finding), KernelWarning, stacklevel=5)


@contextmanager
def simulate(
    *,
    checks: str | Iterable[str] | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    device: StrPath | None = None,
    sm_count: int | None = None,
    deterministic: bool | None = None,
    strict_proxy_fences: bool | None = None,
    waivers: StrPath | None = None,
    step_limit: int | None = None,
    bounds: Bounds | None = None,
    profile: bool = False,
    cache_control: Literal["all", "none"] = "all",
    record: StrPath | None = None,
) -> Iterator[Run]:
    """Runs the kernels that the block launches on the simulator, and raises what it finds.

    Most options are those of `tilecheck run`. One that is left out has the value of the enclosing
    block, or else that command's default.

    Args:
        checks: "all", "none", or the kinds of finding to report.
        bounds: Whether a kernel may reach only each argument's "view", which is the default, or
            all of its "storage".
        profile: Predicts each launch's `metrics` when the block ends.
        cache_control: With `profile`, "none" lets L2 keep its contents between launches.
        record: Where to save a trace for `tilecheck replay`.

    Raises:
        KernelError: A check found a fault.
        UnsupportedError: Something was not modelled.
    """
    settings = _native.settings()
    if checks is not None:
        settings.checks = checks if isinstance(checks, str) else ",".join(checks) or "none"
    for name, number in _numbers(seed=seed, jobs=jobs, sm_count=sm_count, step_limit=step_limit):
        setattr(settings, name, number)
    if device is not None:
        settings.device = str(Path(device).absolute() if Path(device).is_file() else device)
    if waivers is not None:
        settings.waivers = str(Path(waivers).absolute())
    if deterministic is not None:
        settings.deterministic = deterministic
    if strict_proxy_fences is not None:
        settings.strict_proxy_fences = strict_proxy_fences
    if bounds not in (None, "view", "storage"):
        raise ValueError(f'bounds must be "view" or "storage", not {bounds!r}')
    if cache_control not in ("all", "none"):
        raise ValueError(f'cache_control must be "all" or "none", not {cache_control!r}')

    run = Run(bounds or current_bounds())
    with _judged(run), ExitStack() as traced:
        trace = traced.enter_context(Trace(record, settings)) if profile or record else None
        with _configured(settings), _opened(run), _compilers.hooked():
            yield run
        if trace is not None:
            trace.finish()
            if profile and error_for(run.findings) is None:
                trace.add_metrics(run.launches, cache_control)


def predicted_milliseconds(call: Callable[[], object]) -> float:
    """Of the kernels that one call launches, each with a cold L2. NaN if none ran to its end."""
    with device_call() as run:
        before = len(run.launches)
        settings = _native.settings()
        if settings.trace_folder:  # one trace at a time, so millions of instructions stand in
            call()
            return sum(one.warp_instructions for one in run.launches[before:]) / 1e6 or math.nan
        with Trace(None, settings) as trace:
            with _configured(settings):
                call()
                settle()
            trace.finish()
            launches = run.launches[before:]
            try:
                trace.add_metrics(launches, "all")
            except Error:
                if error_for(run.findings) is None:
                    raise
                return math.nan
    return sum(one.metrics["gpu__time_duration.sum"] for one in launches) / 1e6 or math.nan


def current_bounds() -> Bounds:
    return _open_runs[-1]._bounds if _open_runs else "view"


@contextmanager
def device_call() -> Iterator[Run]:
    """Surrounds a call that may report. Outside any block, it is a block of its own."""
    with ExitStack() as own:
        if not _open_runs:
            run = Run("view")
            own.enter_context(_judged(run))
            own.enter_context(_opened(run))
        run = _open_runs[-1]
        try:
            yield run
        except _native.CudaError as refusal:
            raise error_for(run.findings) or KernelError(f"CUDA gave {refusal}") from None
