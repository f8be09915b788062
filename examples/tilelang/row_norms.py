"""Softmax and RMSNorm, a block to a row, in TileLang's eager style."""

import tilelang
import tilelang.language as T
import torch

import tilecheck

THREADS = 128


@tilelang.jit
def softmax(x: T.Tensor) -> T.Tensor:
    rows, width = T.dynamic("rows"), T.const("width")
    x: T.Tensor((rows, width), T.float32)
    out = T.empty((rows, width), T.float32)
    padded = T.ceildiv(width, THREADS) * THREADS

    with T.Kernel(rows, threads=THREADS) as row:
        values = T.alloc_fragment((padded,), T.float32)
        largest = T.alloc_fragment((1,), T.float32)
        total = T.alloc_fragment((1,), T.float32)
        for j in T.Parallel(padded):
            values[j] = T.if_then_else(j < width, x[row, j], -T.infinity(T.float32))
        T.reduce_max(values, largest, dim=0)
        for j in T.Parallel(padded):
            values[j] = T.exp(values[j] - largest[0])
        T.reduce_sum(values, total, dim=0)
        for j in T.Parallel(padded):
            out[row, j] = values[j] / total[0]
    return out


@tilelang.jit
def rms_norm(x: T.Tensor, weight: T.Tensor, epsilon: float = 1e-6) -> T.Tensor:
    rows, width = T.dynamic("rows"), T.const("width")
    x: T.Tensor((rows, width), T.bfloat16)
    weight: T.Tensor((width,), T.bfloat16)
    out = T.empty((rows, width), T.bfloat16)
    padded = T.ceildiv(width, THREADS) * THREADS

    with T.Kernel(rows, threads=THREADS) as row:
        values = T.alloc_fragment((padded,), T.float32)
        squares = T.alloc_fragment((padded,), T.float32)
        total = T.alloc_fragment((1,), T.float32)
        for j in T.Parallel(padded):
            values[j] = x[row, j]  # zero past the row's end
            squares[j] = values[j] * values[j]
        T.reduce_sum(squares, total, dim=0)
        for j in T.Parallel(padded):
            out[row, j] = values[j] * T.rsqrt(total[0] / width + epsilon) * weight[j]
    return out


def main() -> None:
    x = torch.randn(33, 1000)
    weight = torch.randn(1000, dtype=torch.bfloat16)
    with tilecheck.simulate():
        probabilities = softmax(x)
        normed = rms_norm(x.bfloat16(), weight)
    torch.testing.assert_close(probabilities, x.softmax(1))
    torch.testing.assert_close(normed, torch.rms_norm(x.bfloat16(), (1000,), weight, 1e-6))
    print("softmax and rms_norm match PyTorch")


if __name__ == "__main__":
    main()
