"""moe_reduce_fused in Triton, in each of several tunings. The benchmark reports the best."""

# Triton compiles a kernel from its syntax, and gives annotations a meaning of its own.
# mypy: allow-untyped-defs, allow-incomplete-defs, allow-untyped-decorators

from collections.abc import Callable
from functools import partial

import torch
import triton
import triton.language as tl

COLUMNS_AND_WARPS = ((256, 1), (512, 2), (512, 4), (1024, 2), (1024, 4), (2048, 8))


@triton.jit
def kernel(
    x,
    positions,
    weights,
    out,
    H: tl.constexpr,
    K: tl.constexpr,
    COLUMNS: tl.constexpr,
    EVICT: tl.constexpr,
):
    token = tl.program_id(1).to(tl.int64)
    columns = tl.program_id(0) * COLUMNS + tl.arange(0, COLUMNS)
    sums = tl.zeros([COLUMNS], tl.float32)
    for k in tl.static_range(K):
        position = tl.load(positions + token * K + k).to(tl.int64)
        weight = tl.where(position >= 0, tl.load(weights + token * K + k), 0.0)
        row = tl.load(
            x + position * H + columns,
            mask=(columns < H) & (position >= 0),
            other=0.0,
            eviction_policy=EVICT,
        )
        sums += row.to(tl.float32) * weight
    tl.store(out + token * H + columns, sums.to(out.dtype.element_ty), mask=columns < H)


def tunings(
    x: torch.Tensor, token_topk_to_pos: torch.Tensor, topk_weights: torch.Tensor
) -> list[Callable[[], tuple[torch.Tensor, ...]]]:
    (tokens, topk), hidden = token_topk_to_pos.shape, x.shape[1]

    def run(columns: int, warps: int, evict: str) -> tuple[torch.Tensor, ...]:
        out = x.new_empty(tokens, hidden)
        launch = kernel[triton.cdiv(hidden, columns), tokens]
        launch(
            x, token_topk_to_pos, topk_weights, out, hidden, topk, columns, evict, num_warps=warps
        )
        return (out,)

    return [
        partial(run, *shape, evict) for shape in COLUMNS_AND_WARPS for evict in ("", "evict_first")
    ]
