"""For test_installing.sh: as a script it uses CPU tensors, and under the plugin "cuda"."""

import tilelang
import tilelang.language as T
import torch
import triton
import triton.language as tl

import tilecheck
from tilecheck import operators


@triton.jit
def triton_double(x, y):
    offsets = tl.arange(0, 256)
    tl.store(y + offsets, 2 * tl.load(x + offsets))


@tilelang.jit(out_idx=[1])
def tilelang_double(size):
    @T.prim_func
    def double(x: T.Tensor((size,), "float32"), y: T.Tensor((size,), "float32")):
        with T.Kernel(1, threads=128):
            for i in T.Parallel(size):
                y[i] = 2 * x[i]

    return double


def test_kernels(device="cuda"):
    x = torch.randn(256, device=device)
    y = torch.empty_like(x)
    with tilecheck.simulate() as run:
        triton_double[1,](x, y)
        z = tilelang_double(256)(y)
        total = operators.vector_add(x, z)
    assert len(run.launches) == 3
    assert torch.equal(total, 5 * x)


if __name__ == "__main__":
    test_kernels("cpu")
