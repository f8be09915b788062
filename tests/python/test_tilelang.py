"""TileLang's kernels on CPU tensors. Each costs seconds to compile, so each serves many tests."""

import importlib
import json
import linecache
import math
import subprocess
from pathlib import Path

import pytest
import tilelang
import tilelang.language as T
import torch
from gemm import gemm
from hc_prenorm import hc_prenorm

import tilecheck
from tilecheck import _paths

Target = tilelang.tvm.target.Target
UNGUARDED = {"tl.disable_safe_memory_legalize": True, "tl.disable_thread_storage_sync": True}


@tilelang.jit
def scale_rows(width=40):
    rows, x_stride, out_stride = T.dynamic("rows"), T.dynamic("x_stride"), T.dynamic("out_stride")

    @T.prim_func
    def scale_rows(
        x: T.StridedTensor((rows, width), (x_stride, 1), T.float32),
        out: T.StridedTensor((rows, width), (out_stride, 1), T.float32),
        factor: T.float32,
    ):
        with T.Kernel(rows, threads=width) as row:
            column = T.get_thread_binding()
            out[row, column] = x[row, column] * factor

    return scale_rows


@tilelang.jit(pass_configs=UNGUARDED)
def faulty(values, fault: T.int32):
    size = T.const("size")
    values: T.Tensor((size,), T.float32)
    result = T.empty((64,), T.float32)
    scratch = T.alloc_global((64,), T.float32)
    with T.Kernel(1, threads=64):
        thread = T.get_thread_binding()
        tile = T.alloc_shared((64,), T.float32)
        if fault == 1:
            result[thread] = values[thread + 1]  # one too far
        if fault == 2:
            tile[thread] = values[thread]
            result[thread] = tile[63 - thread]  # no barrier
        if fault == 3:
            result[thread] += values[thread]  # never cleared
        if fault == 4:
            result[thread] = scratch[thread] * 2  # never written
        if fault == 5:
            scratch[thread] += 1  # nobody reads it
    return result


def text_at(location):
    return linecache.getline(location.file, location.line)


def test_views_strides_and_aliases_are_kept():
    whole = torch.randn(6, 100)
    expected = whole.clone()
    expected[1::2, 50:90] = expected[:3, 3:43] * -3
    with tilecheck.simulate() as run:
        scale_rows()(whole[:3, 3:43], whole[1::2, 50:90], 1.5)
        scale_rows()(whole[1::2, 50:90], whole[1::2, 50:90], -2)
    assert torch.equal(whole, expected)
    assert [(one.kernel, one.grid) for one in run.launches] == [
        ("scale_rows_kernel", (3, 1, 1))
    ] * 2


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((torch.ones(3, 41), torch.ones(3, 40), 1), RuntimeError, r"x shape\[1\]"),
        ((torch.ones(3, 40), torch.ones(4, 40), 1), RuntimeError, r"out shape\[0\]"),
        ((torch.ones(3, 40).half(), torch.ones(3, 40), 1), RuntimeError, "x dtype mismatch"),
        ((torch.ones(40, 3).T, torch.ones(3, 40), 1), RuntimeError, r"x strides\[1\]"),
        ((None, torch.ones(3, 40), 1), RuntimeError, "non-NULL"),
        ((torch.ones(0, 40), torch.ones(0, 40), 1), RuntimeError, "must be positive"),
        ((torch.ones(3, 40), torch.ones(3, 40), "1"), TypeError, "factor cannot be a str"),
        ((torch.ones(3, 40),), ValueError, "expected 3 inputs"),
    ],
)
def test_a_wrong_call_is_refused_as_on_a_gpu(arguments, error, message):
    with tilecheck.simulate() as run, pytest.raises(error, match=message):
        scale_rows()(*arguments)
    assert not run.launches


@pytest.mark.parametrize(
    ("fault", "kind", "tensor", "line"),
    [
        (1, "out-of-bounds", "values", "one too far"),
        (2, "race", None, "tile["),
        (3, "uninitialized", "result", "never cleared"),
        (4, "uninitialized", "result", "never written"),
    ],
)
def test_a_finding_names_the_tensor_and_the_python_line(fault, kind, tensor, line):
    with pytest.raises(tilecheck.KernelError), tilecheck.simulate() as run:
        faulty(torch.ones(64), fault)
    finding = run.findings[0]
    assert (finding.kind, finding.tensor) == (kind, tensor)
    if hasattr(tilelang.PassConfigKey, "TL_EMIT_LINE_DIRECTIVES"):
        assert finding.locations[0].file == __file__
        assert line in text_at(finding.locations[0])
    else:
        assert "threadIdx.x" in text_at(finding.locations[0])


def test_what_is_left_in_a_workspace_is_no_fault():
    with tilecheck.simulate() as run:
        faulty(torch.ones(64), 5)
    assert len(run.launches) == 1


def test_the_annotated_gemm_runs_through_tma_with_tails():
    a, b = torch.randn(200, 136).half(), torch.randn(136, 264).half()
    with tilecheck.simulate():
        kernel = gemm(200, 264, 136, True)
        c = kernel(a, b)
        profiler = kernel.get_profiler()
        profiler.assert_allclose(lambda a, b: (a.float() @ b.float()).half())
        with pytest.raises(AssertionError):
            profiler.assert_allclose(lambda a, b: (a.float() @ b.float()).half() + 1)
    assert "tma_load" in kernel.get_kernel_source()
    assert "#line" not in kernel.get_kernel_source()
    torch.testing.assert_close(c, (a.float() @ b.float()).half(), rtol=1e-2, atol=1e-2)


def test_two_kernels_share_a_workspace_and_allocate_outputs():
    a, b = torch.randn(70, 1024).bfloat16()[:, :1000], torch.randn(24, 1000)
    with tilecheck.simulate() as run:
        d, sqr_sum = hc_prenorm(a, b, splits=3)
        first_rows, _ = hc_prenorm(a[:13], b, splits=3)
    assert [one.grid for one in run.launches[:2]] == [(2, 3, 1), (70, 1, 1)]
    bits = b.view(torch.int32)
    rounded = ((bits + 0xFFF + (bits >> 13 & 1)) & ~0x1FFF).view(torch.float32)
    torch.testing.assert_close(d, (a.double() @ rounded.double().T).float(), rtol=0, atol=1e-3)
    torch.testing.assert_close(sqr_sum, a.float().square().sum(1), rtol=1e-5, atol=0)
    assert torch.equal(first_rows, d[:13])


@pytest.mark.parametrize("mma", ["wgmma", "mma"])
def test_the_inferred_fragment_is_ours(mma):
    """The passes alone are run, up to the one that infers layouts."""
    layouts = {}

    def note(node):
        if isinstance(node, tilelang.tvm.tirx.SBlock):
            layouts.update({b.name: x for b, x in node.annotations.get("layout_map", {}).items()})

    @tilelang.tvm.instrument.pass_instrument
    class Watcher:
        def run_after_pass(self, module, info):
            if info.name.endswith("LayoutInference"):
                tilelang.tvm.tirx.stmt_functor.post_order_visit(module["gemm"].body, note)

    target = Target({"kind": "cuda", "arch": "sm_90a"})
    options = {"tl.disable_wgmma": mma == "mma", "tl.disable_warp_specialized": True}
    with tilelang.tvm.transform.PassContext(config=options, instruments=[Watcher()]), target:
        tilelang.lower(gemm.get_tir(1024, 1024, 1024, True), target)

    command = f"layout fragment --mma {mma} --shape 128x128 --format json".split()
    ours = json.loads(subprocess.check_output([_paths.command(), *command]))
    inferred = layouts["sums"]
    # As TileLang prints them, the maps are Python expressions of _i and _j.
    place = {"_i": torch.arange(128)[:, None], "_j": torch.arange(128)}
    (index,) = inferred.forward_index
    assert eval(str(inferred.forward_thread), place).tolist() == ours["thread"]
    assert eval(str(index), place).tolist() == ours["index"]


def untuned_increment():
    @tilelang.autotune(configs=[{"blocks": 1}, {"blocks": 64}], ref_prog=lambda x: x + 1)
    @tilelang.jit(out_idx=[-1])
    def increment(blocks=1):
        @T.prim_func
        def increment(x: T.Tensor((8192,), T.float32), out: T.Tensor((8192,), T.float32)):
            with T.Kernel(blocks, threads=32) as block:
                for step in T.serial(256 // blocks):
                    at = (step * blocks + block) * 32 + T.get_thread_binding()
                    out[at] = x[at] + 1

        return increment

    return increment


def test_autotuning_checks_every_configuration_and_takes_the_fastest(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # for autotuner.log
    increment = untuned_increment()
    with tilecheck.simulate() as run:
        kernel = increment()
        assert {one.grid[0] for one in run.launches} == {1, 64}
        assert kernel.config == {"blocks": 64}
        assert increment() is kernel
    assert not increment._tuner_cache
    assert 0.001 < kernel.latency < 0.01
    assert math.isnan(kernel.ref_latency)


def test_a_benchmark_is_one_launch_and_its_predicted_time():
    x, out = torch.ones(3, 40), torch.empty(3, 40)
    with tilecheck.simulate(profile=True) as profiled:
        scale_rows()(x, out, 2)
    with tilecheck.simulate() as run:
        milliseconds = scale_rows().get_profiler().do_bench(input_tensors=[x, out, 2])
    assert len(run.launches) == 1
    nanoseconds = profiled.launches[0].metrics["gpu__time_duration.sum"]
    assert milliseconds == pytest.approx(nanoseconds / 1e6, rel=0.1)


def test_a_second_compilation_is_read_from_a_cache_of_our_own(tmp_path, monkeypatch):
    monkeypatch.setenv("TILELANG_CACHE_DIR", str(tmp_path))
    x, out = torch.ones(2, 8), torch.empty(2, 8)
    with tilecheck.simulate():
        function = scale_rows.get_tir(8)
        tilelang.compile(function)
        assert [folder.name for folder in tmp_path.iterdir()] == ["tilecheck"]
        monkeypatch.setattr("tilecheck._tilelang.compiler._lower", pytest.fail)
        monkeypatch.setattr("tilelang.contrib.nvcc.compile_cuda", pytest.fail)
        tilelang.compile(function)(x, out, 3)
    assert torch.equal(out, x * 3)


@pytest.mark.skipif(torch.cuda.is_available(), reason="the kernel would run on the GPU")
def test_nothing_is_simulated_after_the_block():
    with tilecheck.simulate():
        kernel = scale_rows()
    with pytest.raises(tilecheck.Error, match="only inside"):
        kernel(torch.ones(3, 40), torch.ones(3, 40), 1)
    assert tilelang.JITKernel.__call__.__module__.startswith("tilelang")
    assert "libcuda.so" not in Path("/proc/self/maps").read_text()


def test_a_newer_architecture_is_unsupported():
    with pytest.raises(tilecheck.UnsupportedError, match="sm_100a"), tilecheck.simulate():
        tilelang.compile(scale_rows.get_tir(), target=Target({"kind": "cuda", "arch": "sm_100a"}))


def test_an_untested_version_warns(monkeypatch):
    monkeypatch.setattr(tilelang, "__version__", "0.9.0")
    warning = pytest.warns(tilecheck.UntestedVersionWarning, match=r"0\.1\.16.*0\.9\.0")
    with warning, tilecheck.simulate():
        pass


def test_a_missing_hook_is_an_error_and_leaves_nothing_patched(monkeypatch):
    call = tilelang.JITKernel.__call__
    monkeypatch.delattr(importlib.import_module("tilelang.autotuner.tuner"), "AutoTuneImpl")
    with pytest.raises(tilecheck.UnsupportedError, match="AutoTuneImpl"), tilecheck.simulate():
        pass
    assert tilelang.JITKernel.__call__ is call
