"""Prints a hash of each Triton kernel's output. Run on an H100, it writes triton_bits.h100.txt."""

import hashlib
import sys
from pathlib import Path

import numpy as np
import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

sys.path.append(str(Path(__file__).parents[1] / "programs/outside"))
import triton_kernels as kernels

M, N, K = 200, 144, 336  # No tile divides these.
E4M3, E5M2 = torch.float8_e4m3fn, torch.float8_e5m2


def values(device, dtype, *shape):
    """The same on every machine: integers, scaled by powers of two."""
    random = np.random.RandomState(sum(shape) + values.calls)
    values.calls += 1
    numbers = random.randint(-(2**20), 2**20, shape) * 2.0 ** random.randint(-23, -18, shape)
    return torch.from_numpy(numbers.astype(np.float32)).to(dtype).to(device)


def matmul(dtype, tile, precision="tf32"):
    def run(device):
        a, b = values(device, dtype, M, K), values(device, dtype, N, K)
        c = torch.empty(M, N, device=device)
        grid = triton.cdiv(M, tile[0]), triton.cdiv(N, tile[1])
        kernels.matmul[grid](a, b, c, M, N, K, *tile, precision)
        return c

    return run


def host_descriptors(device):
    a, b = values(device, torch.bfloat16, M, K), values(device, torch.bfloat16, K, N)
    c = a.new_empty(M, N)
    maps = [TensorDescriptor.from_tensor(matrix, [64, 64]) for matrix in (a, b, c)]
    kernels.tma_matmul[5,](*maps, M, N, K, False)
    return c


def device_descriptors(device):
    triton.set_allocator(lambda size, *_: torch.empty(size, dtype=torch.int8, device=device))
    a, b = values(device, torch.float16, M, K), values(device, torch.float16, K, N)
    c = torch.empty(M, N, device=device)
    kernels.device_tma_matmul[4,](a, b, c, M, N, K, False)
    return c


def attention(dtype, width, causal):
    def run(device):
        q, k, v = (values(device, dtype, 2, 203, width) for _ in range(3))
        out = torch.empty_like(q)
        kernels.attention[4, 2](q, k, v, out, 203, 0.18, 64, width, causal)
        return out

    return run


def by_rows(kernel, source, result, width, extra=0):
    def run(device):
        inputs = [values(device, source, 23, width) for _ in range(1 + extra)]
        y = torch.empty(23, width, dtype=result, device=device)
        kernel[23,](*inputs, y, width, triton.next_power_of_2(width))
        return y

    return run


@triton.jit
def swiglu(x, gate, y, width, BLOCK: tl.constexpr):
    offsets, inside = kernels.row_of(width, BLOCK)
    gates = tl.load(gate + offsets, inside)
    silu = (gates * tl.sigmoid(gates.to(tl.float32))).to(gates.dtype)
    tl.store(y + offsets, silu * tl.load(x + offsets, inside), inside)


@triton.jit
def multiply_add(x, z, y, width, BLOCK: tl.constexpr):
    offsets, inside = kernels.row_of(width, BLOCK)
    a, b = tl.load(x + offsets, inside), tl.load(z + offsets, inside)
    tl.store(y + offsets, a * b + a - b * b, inside)


@triton.jit
def quantise(x, y, width, BLOCK: tl.constexpr):
    offsets, inside = kernels.row_of(width, BLOCK)
    row = tl.load(x + offsets, inside, 0.0).to(tl.float32)
    tl.store(y + offsets, row * (448 / tl.max(tl.abs(row))), inside)


CASES = {
    "matmul_fp16": matmul(torch.float16, (128, 128, 64)),
    "matmul_bf16": matmul(torch.bfloat16, (32, 32, 32)),
    "matmul_tf32": matmul(torch.float32, (64, 64, 32)),
    "matmul_fp32": matmul(torch.float32, (32, 32, 16), "ieee"),
    "matmul_e4m3": matmul(E4M3, (64, 128, 64)),
    "matmul_e5m2": matmul(E5M2, (64, 64, 32)),
    "host_descriptors": host_descriptors,
    "device_descriptors": device_descriptors,
    "attention_fp16": attention(torch.float16, 64, causal=False),
    "attention_bf16_causal": attention(torch.bfloat16, 128, causal=True),
    "softmax_fp32": by_rows(kernels.softmax, torch.float32, torch.float32, 781),
    "layer_norm_fp16": by_rows(kernels.layer_norm, torch.float16, torch.float32, 1008, extra=1),
    "layer_norm_bf16": by_rows(kernels.layer_norm, torch.bfloat16, torch.bfloat16, 700, extra=1),
    "rms_norm_e4m3": by_rows(kernels.rms_norm, torch.bfloat16, E4M3, 2000),
    "rms_norm_fp32": by_rows(kernels.rms_norm, torch.float32, torch.float32, 2000),
    "cumulative_sum": by_rows(kernels.cumulative_sum, torch.float32, torch.float32, 1500),
    "recurrence": by_rows(kernels.recurrence, torch.float32, torch.float32, 500),
    "gelu_dropout": by_rows(kernels.gelu_dropout, torch.float32, torch.float32, 333),
    "swiglu_bf16": by_rows(swiglu, torch.bfloat16, torch.bfloat16, 1000, extra=1),
    "multiply_add_bf16": by_rows(multiply_add, torch.bfloat16, torch.bfloat16, 512, extra=1),
    "multiply_add_fp16": by_rows(multiply_add, torch.float16, torch.float16, 500, extra=1),
    "multiply_add_fp32": by_rows(multiply_add, torch.float32, torch.float32, 512, extra=1),
    "quantise_e4m3": by_rows(quantise, torch.bfloat16, E4M3, 1024),
    "quantise_e5m2": by_rows(quantise, torch.float32, E5M2, 999),
}


def output_of(name, device):
    values.calls = 0
    return CASES[name](device).cpu().view(torch.uint8).numpy()


def hash_of(name, device):
    return hashlib.sha256(output_of(name, device)).hexdigest()[:16]


if __name__ == "__main__":
    print(f"# {torch.cuda.get_device_name()}, Triton {triton.__version__}")
    for case in CASES:
        print(case, hash_of(case, "cuda"))
