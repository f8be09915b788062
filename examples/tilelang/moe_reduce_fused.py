"""Combines the experts' rows for each token, for any number of tokens and any width."""

import tilelang
import tilelang.language as T
import torch

import tilecheck


@tilelang.jit(out_idx=[-1])
def _compile(
    hidden: int,
    topk: int,
    dtype: T.dtype,
    weighted: bool,
    scaled_rows: bool,
    fp8: bool,
    span: int = 1024,
) -> T.PrimFunc:
    tokens, rows = T.dynamic("tokens"), T.dynamic("rows")
    out_dtype = T.float8_e4m3fn if fp8 else dtype

    @T.prim_func
    def moe_reduce_fused(
        x: T.Tensor((rows, hidden), dtype),
        x_sf: T.Tensor((rows,), T.float32),
        topk_weights: T.Tensor((tokens, topk), T.float32),
        token_topk_to_pos: T.Tensor((tokens, topk), T.int32),
        sf: T.Tensor((1,), T.float32),
        out: T.Tensor((tokens, hidden), out_dtype),
    ) -> None:
        with T.Kernel(tokens, T.ceildiv(hidden, span), threads=128) as (token, part):
            sums = T.alloc_fragment((span,), T.float32)
            T.clear(sums)
            for k in T.serial(topk):
                position = token_topk_to_pos[token, k]
                # A padding slot's weight may be NaN, so it is skipped and not multiplied by zero.
                if position >= 0:
                    weight = topk_weights[token, k] if weighted else T.float32(1)
                    scale = weight * x_sf[position] if scaled_rows else weight
                    for h in T.Parallel(span):
                        value = T.cast(x[position, part * span + h], T.float32)
                        sums[h] = T.ieee_fmaf(value, scale, sums[h])
            for h in T.Parallel(span):
                out[token, part * span + h] = sums[h] * sf[0] if fp8 else sums[h]

    return moe_reduce_fused


def moe_reduce_fused(
    x: torch.Tensor,
    topk_weights: torch.Tensor | None,
    token_topk_to_pos: torch.Tensor,
    x_sf: torch.Tensor | None = None,
    sf: torch.Tensor | None = None,
) -> torch.Tensor:
    """The output has x's type, or is FP8 e4m3 if its scale `sf` is given."""
    (tokens, topk), hidden = token_topk_to_pos.shape, x.shape[1]
    if tokens == 0:
        return x.new_empty(0, hidden, dtype=x.dtype if sf is None else torch.float8_e4m3fn)
    given = (topk_weights is not None, x_sf is not None, sf is not None)
    kernel = _compile(hidden, topk, T.dtype(x.dtype), *given)
    return kernel(x, x_sf, topk_weights, token_topk_to_pos, sf)


def main() -> None:
    x = torch.randn(256, 7168, dtype=torch.bfloat16)
    weights = torch.rand(32, 8)
    positions = torch.randint(-1, 256, (32, 8), dtype=torch.int32)
    with tilecheck.simulate():
        out = moe_reduce_fused(x, weights, positions)
    expected = (x[positions].float() * (weights * (positions >= 0))[..., None]).sum(1)
    torch.testing.assert_close(out, expected.bfloat16())
    print("moe_reduce_fused matches PyTorch")


if __name__ == "__main__":
    main()
