"""A tiled GEMM. Its annotations pin layouts that TileLang would otherwise choose itself."""

import tilelang
import tilelang.language as T
import torch
from tilelang.layout import make_swizzled_layout

import tilecheck


@tilelang.jit(out_idx=[-1])
def gemm(m: int, n: int, k: int, annotated: bool, tile: int = 128, tile_k: int = 32) -> T.PrimFunc:
    @T.prim_func
    def gemm(
        a: T.Tensor((m, k), T.float16),
        b: T.Tensor((k, n), T.float16),
        c: T.Tensor((m, n), T.float16),
    ) -> None:
        with T.Kernel(T.ceildiv(n, tile), T.ceildiv(m, tile), threads=128) as (column, row):
            a_tile = T.alloc_shared((tile, tile_k), T.float16)
            b_tile = T.alloc_shared((tile_k, tile), T.float16)
            sums = T.alloc_fragment((tile, tile), T.float32)
            if annotated:
                T.annotate_layout(
                    {a_tile: make_swizzled_layout(a_tile), b_tile: make_swizzled_layout(b_tile)}
                )
                T.use_swizzle(panel_size=10)

            T.clear(sums)
            for step in T.Pipelined(T.ceildiv(k, tile_k), num_stages=3):
                T.copy(a[row * tile, step * tile_k], a_tile)
                T.copy(b[step * tile_k, column * tile], b_tile)
                T.gemm(a_tile, b_tile, sums)
            T.copy(sums, c[row * tile, column * tile])

    return gemm


def main() -> None:
    a = torch.randn(1024, 1024, dtype=torch.float16)
    b = torch.randn(1024, 1024, dtype=torch.float16)
    expected = (a.float() @ b.float()).half()
    for annotated in (True, False):
        with tilecheck.simulate():
            c = gemm(1024, 1024, 1024, annotated)(a, b)
        torch.testing.assert_close(c, expected, rtol=1e-2, atol=1e-2)
        print(f"gemm {'with' if annotated else 'without'} annotations matches PyTorch")


if __name__ == "__main__":
    main()
