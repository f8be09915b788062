"""Ready properties of kernels on PyTorch's tensors, for Hypothesis. See docs/hypothesis.md."""

try:
    import hypothesis  # noqa: F401
    import torch  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"tilecheck.properties needs {error.name}: pip install hypothesis torch", name=error.name
    ) from None

from ._case import Case
from ._check import battery, check
from ._compare import Tolerance
from ._contents import Values, routing_tables, sizes
from ._ready import (
    agrees_across,
    ignores_layout,
    ignores_padding,
    ignores_workspace,
    is_deterministic,
    matches_reference,
    never_reads_skipped_rows,
    repeats_exactly,
    rows_ignore_their_batch,
    stays_within_traffic_budget,
    takes_an_empty_batch,
    verifies,
    writes_every_output_and_nothing_else,
)
from ._trial import Property

__all__ = [
    "Case",
    "Property",
    "Tolerance",
    "Values",
    "agrees_across",
    "battery",
    "check",
    "ignores_layout",
    "ignores_padding",
    "ignores_workspace",
    "is_deterministic",
    "matches_reference",
    "never_reads_skipped_rows",
    "repeats_exactly",
    "routing_tables",
    "rows_ignore_their_batch",
    "sizes",
    "stays_within_traffic_budget",
    "takes_an_empty_batch",
    "verifies",
    "writes_every_output_and_nothing_else",
]
