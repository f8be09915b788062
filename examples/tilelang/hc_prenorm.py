"""d = a·bᵀ and each row's sum of squares, in one pass over `a` that is split along K.

A second kernel adds the splits in ascending order, so the result repeats bit for bit.
"""

import tilelang
import tilelang.language as T
import torch

import tilecheck

TILE_M, TILE_N, TILE_K = 64, 32, 64


def round_to_tf32(value: T.float32) -> T.float32:
    """To nearest even. A tensor core would only drop the 13 low bits."""
    bits = T.reinterpret(value, T.uint32)
    return T.reinterpret((bits + 0xFFF + ((bits >> 13) & 1)) >> 13 << 13, T.float32)


@tilelang.jit(out_idx=[-2, -1])
def _compile(n: int, k: int, splits: int) -> T.PrimFunc:
    m, row_stride = T.dynamic("m"), T.dynamic("row_stride")
    steps, longer_splits = divmod(-(-k // TILE_K), splits)

    @T.prim_func
    def hc_prenorm(
        a: T.StridedTensor((m, k), (row_stride, 1), T.bfloat16),
        b: T.Tensor((n, k), T.float32),
        d: T.Tensor((m, n), T.float32),
        sqr_sum: T.Tensor((m,), T.float32),
    ) -> None:
        partial_d = T.alloc_global((splits, m, n), T.float32)
        partial_sqr_sum = T.alloc_global((splits, m), T.float32)

        with T.Kernel(T.ceildiv(m, TILE_M), splits, threads=128) as (block, split):
            a_tile = T.alloc_fragment((TILE_M, TILE_K), T.float32)
            b_tile = T.alloc_shared((TILE_N, TILE_K), T.float32)
            products = T.alloc_fragment((TILE_M, TILE_N), T.float32)
            squares = T.alloc_fragment((TILE_M, TILE_K), T.float32)
            row_squares = T.alloc_fragment((TILE_M,), T.float32)
            T.clear(products)
            T.clear(squares)

            first = split * steps + T.min(split, longer_splits)
            for step in T.serial(steps + T.if_then_else(split < longer_splits, 1, 0)):
                # TileLang reads zeros beyond a tensor's shape, and writes nothing there.
                T.copy(a[block * TILE_M, (first + step) * TILE_K], a_tile)
                for i, j in T.Parallel(TILE_N, TILE_K):
                    b_tile[i, j] = round_to_tf32(b[i, (first + step) * TILE_K + j])
                for i, j in T.Parallel(TILE_M, TILE_K):
                    squares[i, j] += a_tile[i, j] * a_tile[i, j]
                T.gemm(a_tile, b_tile, products, transpose_B=True)

            T.reduce_sum(squares, row_squares, dim=1)
            for i, j in T.Parallel(TILE_M, TILE_N):
                partial_d[split, block * TILE_M + i, j] = products[i, j]
            for i in T.Parallel(TILE_M):
                partial_sqr_sum[split, block * TILE_M + i] = row_squares[i]

        with T.Kernel(m, threads=TILE_N) as row:
            column = T.get_thread_binding()
            product = T.alloc_var(T.float32, init=0)
            square = T.alloc_var(T.float32, init=0)
            for part in T.serial(splits):
                product += partial_d[part, row, column]
                square += partial_sqr_sum[part, row]
            d[row, column] = product
            if column == 0:
                sqr_sum[row] = square

    return hc_prenorm


def hc_prenorm(a: torch.Tensor, b: torch.Tensor, splits: int = 8) -> list[torch.Tensor]:
    """Returns d and sqr_sum. `a` is bf16 [M, K] and its rows may be strided; `b` is f32 [N, K]."""
    if b.shape[0] > TILE_N:
        raise ValueError(f"b has {b.shape[0]} rows, and at most {TILE_N} fit in a tile")
    outputs: list[torch.Tensor] = _compile(*b.shape, splits)(a, b)
    return outputs


def main() -> None:
    a = torch.randn(137, 7168, dtype=torch.bfloat16)
    b = torch.randn(24, 7168)
    with tilecheck.simulate():
        d, sqr_sum = hc_prenorm(a, b)
    torch.testing.assert_close(d, a.float() @ b.T, rtol=0, atol=0.15)
    torch.testing.assert_close(sqr_sum, a.float().square().sum(1), rtol=1e-5, atol=0)
    print("hc_prenorm matches PyTorch")


if __name__ == "__main__":
    main()
