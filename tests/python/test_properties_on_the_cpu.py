"""The manual's properties, on a Triton kernel and CPU tensors, with no plugin."""

import re
from pathlib import Path

import hypothesis
import pytest
import torch
import triton
import triton.language as tl

from tilecheck import properties

MANUAL = Path(__file__).parents[2] / "docs/hypothesis.md"

hypothesis.settings.register_profile("repeatable", derandomize=True, database=None)
hypothesis.settings.load_profile("repeatable")


@triton.jit(do_not_specialize=["stride", "hidden", "least"])
def gather_kernel(x, slots, out, stride, hidden, least):
    token, columns = tl.program_id(0), tl.arange(0, 128)
    total = tl.zeros((128,), tl.float32)
    for k in tl.static_range(2):
        slot = tl.load(slots + token * 2 + k)
        total += tl.load(x + slot * stride + columns, (columns < hidden) & (slot >= least), 0)
    tl.store(out + token * hidden + columns, total, columns < hidden)


def description(least_row):
    def gather_and_sum(x, slots):
        out = torch.empty(len(slots), x.shape[1], dtype=x.dtype, device=x.device)
        gather_kernel[(len(slots),)](x, slots, out, x.stride(0), x.shape[1], least_row)
        return out

    names = {"gather_and_sum": gather_and_sum}
    exec(re.search(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1], names)
    return names["describe"]


test_sound_kernel = properties.battery(description(least_row=0), cases=10)


def test_a_kernel_that_takes_row_0_for_a_sentinel():
    with pytest.raises(AssertionError, match="against the reference, result differs"):
        properties.check(description(least_row=1), properties.matches_reference())
