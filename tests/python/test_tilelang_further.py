"""The rest of our TileLang kernels, and the rarer ways to compile and launch one."""

import linecache
import re
import runpy
from pathlib import Path

import gemm
import hc_prenorm
import pytest
import row_norms
import tilelang
import tilelang.language as T
import torch
from moe_reduce_fused import moe_reduce_fused
from tilelang.carver.arch import driver

import tilecheck
from tilecheck import operators

SM_90A = {"kind": "cuda", "arch": "sm_90a"}


@pytest.mark.parametrize("example", [gemm, hc_prenorm, row_norms])
def test_an_example_matches_pytorch(example, capsys):
    example.main()
    assert "PyTorch" in capsys.readouterr().out


@pytest.mark.parametrize("scaled_rows", [False, True])
@pytest.mark.parametrize("fp8", [False, True])
def test_moe_reduce_fused_gives_the_bytes_of_our_cuda_kernel(scaled_rows, fp8):
    x = torch.randn(40, 1100, dtype=torch.bfloat16) * 100
    positions = torch.randint(-1, 40, (9, 5), dtype=torch.int32)
    positions[0] = -1
    weights = torch.rand(9, 5).masked_fill(positions < 0, torch.nan)
    scales = {
        "x_sf": torch.rand(40) if scaled_rows else None,
        "sf": torch.ones(1) * 3 if fp8 else None,
    }
    with tilecheck.simulate():
        out = moe_reduce_fused(x, weights, positions, **scales)
        expected = operators.moe_reduce_fused(x, positions, weights, **scales)
        assert moe_reduce_fused(x, weights[:0], positions[:0], **scales).shape == (0, 1100)
    assert out.dtype == expected.dtype
    assert torch.equal(out.view(torch.uint8), expected.view(torch.uint8))


@tilelang.jit(out_idx=[-1])
def reverse_across_the_grid(blocks):
    @T.prim_func
    def reverse(x: T.Tensor((blocks,), T.int32), out: T.Tensor((blocks,), T.int32)):
        with T.Kernel(blocks, threads=32) as block:
            if T.get_thread_binding() == 0:
                x[block] += 1
            T.sync_grid()
            if T.get_thread_binding() == 0:
                out[block] = x[blocks - 1 - block]

    return reverse


def test_a_cooperative_launch_fills_the_simulated_device():
    with tilecheck.simulate(sm_count=6):
        assert driver.get_num_sms() == 6
        out = reverse_across_the_grid(6)(torch.arange(6, dtype=torch.int32))
    assert out.tolist() == [6, 5, 4, 3, 2, 1]


def test_clusters_and_a_loop_of_dependent_launches():
    count = T.dynamic("count")

    @T.prim_func
    def ranks(
        base: T.Tensor((count + 1,), T.float32),
        area: T.float32,
        out: T.Tensor((2 * count,), T.float32),
    ):
        side = T.sqrt(area)
        with T.ClusterKernel(2 * count, cluster_dims=2, threads=32) as block:
            if T.get_thread_binding() == 0:
                out[block] = base[block // 2] + T.block_rank_in_cluster()
        for step in T.serial(count):
            with T.Kernel(2, threads=1) as half:
                T.pdl_sync()
                out[2 * step + half] *= side

    with tilecheck.simulate() as run:
        out = tilelang.compile(ranks, out_idx=-1)(torch.tensor([10.0, 20.0, 30.0, 0.0]), 4.0)
    assert out.tolist() == [20, 22, 40, 42, 60, 62]
    assert (len(run.launches), run.launches[0].cluster) == (4, (2, 1, 1))


@tilelang.jit(out_idx=[-1])
def convolve():
    @T.prim_func
    def convolve(
        images: T.Tensor((2, 8, 8, 64), T.float16),
        filters: T.Tensor((9 * 64, 64), T.float16),
        out: T.Tensor((128, 64), T.float32),
    ):
        with T.Kernel(2, threads=128) as block:
            patches = T.alloc_shared((64, 64), T.float16)
            weights = T.alloc_shared((64, 64), T.float16)
            sums = T.alloc_fragment((64, 64), T.float32)
            T.clear(sums)
            for tap in T.Pipelined(9, num_stages=2):
                T.im2col(images, patches, block, tap, 3, 1, 1, 1)
                T.copy(filters[tap * 64, 0], weights)
                T.gemm(patches, weights, sums)
            T.copy(sums, out[block * 64, 0])

    return convolve


def test_an_im2col_descriptor():
    images, filters = torch.randn(2, 8, 8, 64).half(), torch.randn(3, 3, 64, 64).half()
    with tilecheck.simulate():
        out = convolve()(images, filters.view(-1, 64))
        assert "im2col" in convolve().get_kernel_source()
    expected = torch.conv2d(
        images.float().permute(0, 3, 1, 2), filters.float().permute(3, 2, 0, 1), padding=1
    )
    torch.testing.assert_close(
        out, expected.permute(0, 2, 3, 1).reshape(128, 64), rtol=0, atol=1e-3
    )


def test_a_fault_in_made_up_code_quotes_the_cuda():
    """A callback takes a pipeline's wait out of the CUDA, so there is no Python line for it."""

    @tilelang.register_cuda_postproc
    def without_the_consumers_wait(code, _target):
        lines = code.splitlines(keepends=True)
        del lines[max(number for number, line in enumerate(lines) if "].wait(" in line)]
        return "".join(lines)

    a = torch.ones(128, 128).half()
    try:
        with pytest.raises(tilecheck.KernelError), tilecheck.simulate() as run:
            tilelang.compile(gemm.gemm.get_tir(128, 128, 128, False), out_idx=-1)(a, a)
    finally:
        tilelang.tvm.ffi.remove_global_func("tilelang_callback_cuda_postproc")
    finding = run.findings[0]
    places = (finding.locations[0], finding.other_locations[0])
    lines = "".join(linecache.getline(place.file, place.line) for place in places)
    assert "tl::wgmma_ss" in lines and "tl::tma_load" in lines
    assert "tl::wgmma_ss" in str(finding)


@T.prim_func
def double(x: T.Tensor((32,), T.float16), out: T.Tensor((32,), T.float16)):
    with T.Kernel(1, threads=32):
        for i in T.Parallel(32):
            out[i] = x[i] * 2


def assert_doubles(kernel):
    assert kernel(torch.ones(32).half()).tolist() == [2] * 32


@pytest.mark.parametrize("backend", ["cython", "nvrtc"])
def test_the_other_backends(backend):
    with tilecheck.simulate():
        assert_doubles(tilelang.compile(double, out_idx=-1, execution_backend=backend))


def test_nvrtc_serves_where_there_is_no_toolkit(monkeypatch):
    for module in ("tilelang.contrib.nvcc", "tilelang.contrib.nvrtc"):
        monkeypatch.setattr(f"{module}.CUDA_HOME", "/no/toolkit")
    with tilecheck.simulate():
        assert_doubles(tilelang.compile(double, out_idx=-1))


def test_compiling_in_parallel():
    with tilecheck.simulate():
        for kernel in tilelang.par_compile([double] * 2, out_idx=-1, executor="process"):
            assert_doubles(kernel)


def test_a_gpus_kernel_and_ours_do_not_meet(tmp_path, monkeypatch):
    monkeypatch.setenv("TILELANG_CACHE_DIR", str(tmp_path))
    with tilecheck.simulate():
        ours = tilelang.compile(double, out_idx=-1, target=SM_90A)
    for_gpu = tilelang.compile(double, out_idx=-1, target=SM_90A)
    assert for_gpu.artifact.rt_mod is not None
    assert for_gpu.get_kernel_source() == ours.get_kernel_source()
    assert list(tmp_path.rglob("executable.so"))

    with tilecheck.simulate() as run:
        assert_doubles(for_gpu)
        assert_doubles(tilelang.compile(double, out_idx=-1, target=SM_90A))
    assert len(run.launches) == 2
    with pytest.raises(RuntimeError, match="device"):
        assert_doubles(for_gpu)


def test_the_manuals_example_runs(tmp_path):
    page = (Path(__file__).parents[2] / "docs/tilelang.md").read_text()
    (example,) = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    (tmp_path / "example.py").write_text(example)
    runpy.run_path(tmp_path / "example.py")
