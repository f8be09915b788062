"""Usage: compile_triton.py FOLDER

Compiles triton_kernels.py for an H100, with no GPU. Leaves NAME.ptx for each launch, and
launches.txt, which tells triton_runner.cpp how to make it.
"""

import os
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import triton
import triton_kernels as kernels
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource


@dataclass
class Matrix:
    element: str
    rows: int
    columns: int
    is_output: bool = False
    box: tuple[int, int] | None = None  # passed as a tensor map with this box, not as a pointer


Argument = Matrix | int | float


@dataclass
class Launch:
    name: str
    kernel: Any
    grid: tuple[int, int]
    arguments: list[Argument]
    constants: dict[str, object] = field(default_factory=dict)
    fuses: bool = True  # whether the compilers may fuse a multiply and an add


M, N, K = 200, 144, 336  # No tile divides these.


def matmul(name: str, element: str, tile: tuple[int, int, int], precision: str = "tf32") -> Launch:
    matrices = [Matrix(element, M, K), Matrix(element, N, K), Matrix("fp32", M, N, True)]
    constants = {"TILE_M": tile[0], "TILE_N": tile[1], "TILE_K": tile[2], "PRECISION": precision}
    grid = (triton.cdiv(M, tile[0]), triton.cdiv(N, tile[1]))
    return Launch(name, kernels.matmul, grid, [*matrices, M, N, K], constants)


def tma_matmul() -> Launch:
    a = Matrix("bf16", M, K, box=(64, 64))
    b = Matrix("bf16", K, N, box=(64, 64))
    c = Matrix("bf16", M, N, True, box=(64, 64))
    return Launch(
        "tma_matmul", kernels.tma_matmul, (5, 1), [a, b, c, M, N, K], {"SPECIALISE": False}
    )


def device_tma_matmul(name: str, specialise: bool) -> Launch:
    matrices = [Matrix("fp16", M, K), Matrix("fp16", K, N), Matrix("fp32", M, N, True)]
    constants: dict[str, object] = {"SPECIALISE": specialise}
    return Launch(name, kernels.device_tma_matmul, (4, 1), [*matrices, M, N, K], constants)


def attention(name: str, element: str, width: int, causal: bool) -> Launch:
    heads, length, tile = 2, 203, 64
    matrices = [Matrix(element, heads * length, width, is_output=i == 3) for i in range(4)]
    constants: dict[str, object] = {"TILE": tile, "WIDTH": width, "CAUSAL": causal}
    grid = (triton.cdiv(length, tile), heads)
    return Launch(name, kernels.attention, grid, [*matrices, length, 0.18], constants)


def by_rows(kernel: Any, source: str, result: str, width: int, *extra: Matrix) -> Launch:
    rows = 23
    matrices = [Matrix(source, rows, width), *extra, Matrix(result, rows, width, True)]
    constants = {"BLOCK": triton.next_power_of_2(width)}
    return Launch(kernel.__name__, kernel, (rows, 1), [*matrices, width], constants)


LAUNCHES = [
    matmul("matmul_fp16", "fp16", (128, 128, 64)),
    matmul("matmul_bf16_small_tiles", "bf16", (32, 32, 32)),
    matmul("matmul_tf32", "fp32", (64, 64, 32)),
    matmul("matmul_fp32", "fp32", (32, 32, 16), "ieee"),
    matmul("matmul_e4m3", "fp8e4nv", (64, 128, 64)),
    tma_matmul(),
    device_tma_matmul("device_tma_matmul", specialise=False),
    device_tma_matmul("device_tma_matmul_warp_specialised", specialise=True),
    replace(attention("attention_fp16", "fp16", 64, causal=False), fuses=False),
    attention("attention_bf16_causal", "bf16", 128, causal=True),
    by_rows(kernels.softmax, "fp32", "fp32", 781),
    by_rows(kernels.layer_norm, "fp16", "fp32", 1008, Matrix("fp16", 1, 1008)),
    replace(by_rows(kernels.rms_norm, "bf16", "fp8e4nv", 2000), fuses=False),
    by_rows(kernels.cumulative_sum, "fp32", "fp32", 1500),
    by_rows(kernels.recurrence, "fp32", "fp32", 500),
    by_rows(kernels.sort, "fp32", "fp32", 250),
    by_rows(kernels.gelu_dropout, "fp32", "fp32", 333),
]


def type_of(argument: Argument) -> str:
    if not isinstance(argument, Matrix):
        return "i32" if isinstance(argument, int) else "fp32"
    if argument.box:
        return f"tensordesc<{argument.element}{list(argument.box)}>"
    return f"*{argument.element}"


def is_aligned(argument: Argument) -> bool:
    """What Triton's own launcher would tell the compiler."""
    if isinstance(argument, Matrix):
        return not argument.box
    return isinstance(argument, int) and argument % 16 == 0


def compile_for_h100(launch: Launch) -> Any:
    types = [*map(type_of, launch.arguments), *["constexpr"] * len(launch.constants)]
    aligned = [i for i, argument in enumerate(launch.arguments) if is_aligned(argument)]
    source = ASTSource(
        launch.kernel,
        signature=dict(zip(launch.kernel.arg_names, types, strict=True)),
        constexprs=launch.constants,
        attrs={(i,): [["tt.divisibility", 16]] for i in aligned},
    )
    # PTX 9.0 is the newest that the driver of CUDA 13.0 compiles.
    options = {"enable_fp_fusion": launch.fuses, "ptx_version": 90}
    return triton.compile(source, target=GPUTarget("cuda", 90, 32), options=options)


def describe(launch: Launch, metadata: Any) -> str:
    words: list[object] = [launch.name, metadata.name, *launch.grid]
    words += [32 * metadata.num_warps, metadata.shared]
    tensor_maps = iter(metadata.tensordesc_meta or [])
    for argument in launch.arguments:
        if not isinstance(argument, Matrix):
            words += [type_of(argument), argument]
            continue
        words += ["output" if argument.is_output else "input"]
        words += [argument.element, argument.rows, argument.columns]
        if argument.box:
            tensor_map = next(tensor_maps)
            words += ["tiled", *tensor_map["block_size"], tensor_map["swizzle"]]
            words += ["i32", argument.rows, "i32", argument.columns]
            words += ["i64", argument.columns, "i64", 1]
    # Every kernel ends with two pointers, to its own scratch memory and to a profiler's.
    blocks = launch.grid[0] * launch.grid[1]
    words += ["scratch", blocks * metadata.global_scratch_size, "scratch", 0]
    return " ".join(map(str, words))


def main(folder: Path) -> None:
    os.environ["TRITON_DEFAULT_FP_FUSION"] = "1"
    os.environ["TRITON_CACHE_DIR"] = str(folder / "triton_cache")
    lines = []
    for launch in LAUNCHES:
        compiled = compile_for_h100(launch)
        (folder / f"{launch.name}.ptx").write_text(compiled.asm["ptx"])
        lines.append(describe(launch, compiled.metadata) + "\n")
    (folder / "launches.txt").write_text("".join(lines))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
