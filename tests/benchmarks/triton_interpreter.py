"""Times Triton kernels on the simulator, with every check, and under Triton's own interpreter.

Triton chooses between the two when a kernel is defined, so each runs in a process of its own.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import nullcontext
from pathlib import Path

import torch
import triton
import triton.language as tl

import tilecheck

sys.path.append(str(Path(__file__).resolve().parents[1] / "programs/outside"))
TARGETS = {"moe_reduce_fused": 100}

# A launch, its output, and what that should hold. The interpreter has no bf16, so both use fp16.
Case = tuple[Callable[[], object], torch.Tensor, torch.Tensor]


@triton.jit
def moe_kernel(x, positions, weights, out, H: tl.constexpr, K: tl.constexpr, COLUMNS: tl.constexpr):
    token = tl.program_id(1)
    columns = tl.program_id(0) * COLUMNS + tl.arange(0, COLUMNS)
    sums = tl.zeros([COLUMNS], tl.float32)
    for k in tl.static_range(K):
        position = tl.load(positions + token * K + k)
        if position >= 0:
            row = tl.load(x + position.to(tl.int64) * H + columns, columns < H)
            sums += row.to(tl.float32) * tl.load(weights + token * K + k)
    tl.store(out + token * H + columns, sums, columns < H)


def moe_reduce_fused() -> Case:
    tokens, topk, hidden, columns = 512, 8, 7168, 1024
    x = torch.randn(tokens * topk, hidden).half()
    positions = torch.randperm(tokens * topk).int().reshape(tokens, topk)
    weights, out = torch.rand(tokens, topk), x.new_zeros(tokens, hidden)
    expected = (x[positions].float() * weights[..., None]).sum(1)
    launch = moe_kernel[hidden // columns, tokens]
    return lambda: launch(x, positions, weights, out, hidden, topk, columns), out, expected


def matmul() -> Case:
    from triton_kernels import matmul

    size, tile = 512, (128, 128, 64)
    a, b = torch.randn(2, size, size).half()
    c = torch.zeros(size, size)
    launch = matmul[size // tile[0], size // tile[1]]
    return lambda: launch(a, b, c, size, size, size, *tile, "tf32"), c, a.float() @ b.float().T


CASES = {case.__name__: case for case in (moe_reduce_fused, matmul)}


def measure(name: str) -> float:
    """Processor seconds of the best launch. The simulator's first also compiles the kernel."""
    launch, out, expected = CASES[name]()
    is_interpreted = "TRITON_INTERPRET" in os.environ
    seconds = []
    for _ in range(1 if is_interpreted else 4):
        start = time.process_time()
        with nullcontext() if is_interpreted else tilecheck.simulate(jobs=1):
            launch()
        seconds.append(time.process_time() - start)
    torch.testing.assert_close(out.float(), expected, rtol=1e-2, atol=1e-2)
    return min(seconds)


def measure_apart(name: str, **environment: str) -> float:
    command = [sys.executable, "-W", "ignore", __file__, name]
    return float(subprocess.check_output(command, env=os.environ | environment))


def main() -> None:
    print(f"\n{'Triton':18}{'interpreted ms':>15}{'all checks ms':>15}{'x as fast':>11}")
    for name in CASES:
        simulated = measure_apart(name, OMP_NUM_THREADS="1")
        interpreted = measure_apart(name, OMP_NUM_THREADS="1", TRITON_INTERPRET="1")
        ratio = interpreted / simulated
        line = f"{name:18}{interpreted * 1e3:15.0f}{simulated * 1e3:15.0f}{ratio:11.1f}"
        if target := TARGETS.get(name):
            line += f"{' ' if ratio >= target else '!'}(target {target})"
        print(line, flush=True)


if __name__ == "__main__":
    if sys.argv[1:]:
        print(measure(sys.argv[1]))
    else:
        main()
