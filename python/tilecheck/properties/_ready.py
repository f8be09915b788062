"""The properties, with the names and meanings of <tilecheck/properties.h>."""

import dataclasses
import functools
import itertools
from collections.abc import Callable

from hypothesis import strategies as st
from torch import Tensor

from ._compare import bits_of
from ._storage import Storage
from ._traffic import Watch
from ._trial import Property, Trial, require

# A large finite number in every floating-point type, and a large positive integer.
_JUNK = 0x5A


def _ready(test: Callable[[Trial], None]) -> Callable[[], Property]:
    def make() -> Property:
        return Property(test.__name__, test)

    functools.update_wrapper(make, test, assigned=("__name__", "__qualname__", "__doc__"))
    del make.__wrapped__  # type: ignore[attr-defined]  # its signature is not the test's
    return make


@_ready
def matches_reference(trial: Trial) -> None:
    """Each output is within its tolerance."""
    case = trial.case()
    require(case.reference, "it sets no `reference`")
    trial.compare_with_reference(trial.outputs_of(case))


@_ready
def writes_every_output_and_nothing_else(trial: Trial) -> None:
    """No element keeps both of two starting values."""
    cases = trial.case(), trial.case(poison=_JUNK)
    require(any(own.role == "output" for own in cases[0]._tensors), "it declares no `output`")
    kept: dict[str, Tensor] = {}
    for case in cases:
        results = {output.name: output.values for output in trial.run(case)}
        for own in case._tensors:
            if own.role == "output":
                is_same = bits_of(results[own.name]) == bits_of(own.view(own.before))
                kept[own.name] = kept.get(own.name, own.used) & is_same
    for name, is_unwritten in kept.items():
        if len(indices := is_unwritten.nonzero()) != 0:
            raise AssertionError(
                f"{name}{indices[0].tolist()} was never written; it is the first of {len(indices)}"
            )


@_ready
def ignores_padding(trial: Trial) -> None:
    """The bits stay the same with other values in padding, and the next sentinel."""
    first = trial.outputs_of(trial.case())
    second = trial.run(trial.case(poison=_JUNK, other_sentinel=True))
    how = "with other values in padding, in unused elements and as the sentinel"
    trial.compare_runs(second, first, how)


def _watch(own: Storage, first: int, end: int) -> Watch:
    """Elements of the buffer, counted from the tensor's first."""
    end = min(end, own.placement.elements - own.placement.offset)
    size = own.dtype.itemsize
    return Watch(own.tensor.data_ptr() + first * size, (end - first) * size)


@_ready
def never_reads_skipped_rows(trial: Trial) -> None:
    """Rows that the routing table does not name are not read."""
    case = trial.case()
    gathered = [own for own in case._tensors if own.is_gathered]
    require(gathered, "no tensor is `gathered_by` a routing table")
    require(trial.has_simulated_cuda, "it needs `pytest --tilecheck`")
    watches = {}
    for own in gathered:
        stride = own.placement.strides[0]
        # Rows that interleave in memory cannot be watched apart.
        if own.used.numel() == 0 or stride < own.placement.strides[-1]:
            continue
        is_named = own.used.reshape(own.shape[0], -1).any(1).tolist()
        for named, group in itertools.groupby(range(own.shape[0]), is_named.__getitem__):
            rows = list(group)
            if not named:
                where = f"rows {rows[0]} to {rows[-1]} of {own.name}"
                watches[where] = _watch(own, rows[0] * stride, (rows[-1] + 1) * stride)
    trial.run(case)
    for where, watch in watches.items():
        if count := watch.traffic().bytes_read:
            raise AssertionError(f"no slot names {where}, but {count} bytes of them were read")


@_ready
def takes_an_empty_batch(trial: Trial) -> None:
    """A batch of 0 runs cleanly, whatever its `min`."""
    case = trial.case(batch=range(0))
    require(case._batch, "it draws no batch")
    outputs = trial.run(case)
    if case.reference is not None:
        trial.compare_with_reference(outputs, batch=range(0))
    trial.has_launched = True  # none is expected


@_ready
def repeats_exactly(trial: Trial) -> None:
    """A second run gives the same bits."""
    require(trial.same_bits, "its options do not promise `same_bits`")
    first = trial.outputs_of(trial.case())
    trial.compare_runs(trial.run(trial.case()), first, "in a second run")


@_ready
def is_deterministic(trial: Trial) -> None:
    """So do other schedules, some of them on fewer SMs, and no sum depends on its order."""
    require(trial.same_bits, "its options do not promise `same_bits`")
    require(trial.is_simulated, "it needs the simulator")
    seed = trial.draws.once("schedule.seed", st.integers(0, 999))
    first = trial.outputs_of(trial.case(), deterministic=True, seed=seed)
    for step, count in enumerate((None, *trial.sm_counts), 1):
        outputs = trial.run(trial.case(), deterministic=True, seed=seed + step, sm_count=count)
        where = "" if count is None else f"on {count} SMs, "
        trial.compare_runs(outputs, first, f"{where}under another schedule")


def agrees_across(name: str) -> Property:
    """Another value of that draw gives a result within tolerance."""

    def test(trial: Trial) -> None:
        case = trial.case()
        low, high = trial.draws.ends.get(name, (None, None))
        require(low != high, f"it draws nothing named {name} that can have two values")
        other = high if trial.draws.values[name] == low else low
        first = trial.outputs_of(case)
        second = trial.run(trial.case(forced=(name, other)))
        trial.compare_runs(second, first, f"with {name} = {other}", exactly=False)

    return Property(f"agrees_across_{name}", test)


@_ready
def rows_ignore_their_batch(trial: Trial) -> None:
    """A row has the same bits alone as in its batch."""
    case = trial.case()
    size, step = case._batch or (0, 0)
    require(size > step, "it has no batch that is ever larger than its smallest")
    row = trial.draws.once("batch.row", st.integers(0, size - step))
    whole = trial.outputs_of(case)
    alone = trial.run(trial.case(batch=range(row, row + step)))
    varied, expected = [], []
    for output, twin in zip(alone, whole, strict=True):
        axis = output.batch_axis
        if axis is None and output.values.shape[:1] != twin.values.shape[:1]:
            axis = 0 if twin.values.shape[0] == size else None
        if axis is not None:
            varied.append(output)
            expected.append(dataclasses.replace(twin, values=twin.values.narrow(axis, row, step)))
    require(varied, "no output has the batch as an axis")
    trial.compare_runs(varied, expected, f"with row {row} of the batch alone")


@_ready
def ignores_layout(trial: Trial) -> None:
    """Contiguous, aligned tensors give a result within tolerance."""
    case = trial.case()
    require(case._has_layout_to_vary, "no tensor has `strides` or an `alignment` to vary")
    drawn = trial.outputs_of(case)
    plain = trial.run(trial.case(plain_layout=True))
    trial.compare_runs(plain, drawn, "with contiguous, aligned tensors", exactly=False)


@_ready
def ignores_workspace(trial: Trial) -> None:
    """Zeros, NaNs and large numbers there give the same bits."""
    case = trial.case(workspace=0)
    require(any(own.role == "workspace" for own in case._tensors), "it has no workspace")
    first = trial.outputs_of(case)
    trial.compare_runs(trial.run(trial.case()), first, "with a workspace of NaNs")
    large = trial.run(trial.case(workspace=_JUNK))
    trial.compare_runs(large, first, "with a workspace of large numbers")


@_ready
def stays_within_traffic_budget(trial: Trial) -> None:
    """Kernels ask for no more bytes than a tensor's budget."""
    case = trial.case()
    limited = [own for own in case._tensors if (own.read_budget, own.write_budget) != (None, None)]
    require(limited, "no tensor has a budget")
    require(trial.has_simulated_cuda, "it needs `pytest --tilecheck`")
    watches = {own: _watch(own, 0, own.placement.elements) for own in limited if own.used.numel()}
    trial.run(case)
    for own, watch in watches.items():
        budgets = own.read_budget, own.write_budget
        for verb, budget, count in zip(("read", "wrote"), budgets, watch.traffic(), strict=True):
            if budget is not None and count > budget:
                raise AssertionError(
                    f"kernels {verb} {count} bytes of {own.name}, and its budget is {budget}"
                )


@_ready
def verifies(trial: Trial) -> None:
    """Your own `verify`, which is given the outputs, neither raises nor returns false."""
    case = trial.case()
    require(case.verify, "it sets no `verify`")
    assert case.verify is not None
    verdict = case.verify(*(output.values for output in trial.run(case)))
    if verdict is not None and not verdict:
        raise AssertionError("`verify` returned false")


BATTERY = (
    matches_reference,
    writes_every_output_and_nothing_else,
    ignores_padding,
    never_reads_skipped_rows,
    takes_an_empty_batch,
    repeats_exactly,
    is_deterministic,
    rows_ignore_their_batch,
    ignores_layout,
    ignores_workspace,
    stays_within_traffic_budget,
    verifies,
)
