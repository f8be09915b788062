"""Unchanged Triton kernels, on tensors of the CPU."""

import inspect
import subprocess
import sys
from pathlib import Path

import pytest
import torch
import triton
import triton.language as tl
import triton_bits

import tilecheck

pytestmark = pytest.mark.filterwarnings("ignore:TRITON_DEFAULT_FP_FUSION")


@triton.jit
def double(x, y, x_stride, count, BLOCK: tl.constexpr = 64):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + offsets, 2 * tl.load(x + offsets * x_stride, offsets < count), offsets < count)


@triton.jit
def unmasked(x, y, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(x + offsets)
    tl.store(y + offsets, values)


@triton.jit
def sum_without_atomics(x, total):
    tl.store(total, tl.load(total) + tl.load(x + tl.program_id(0)))


def line_of(kernel, text):
    lines, first = inspect.getsourcelines(kernel.fn)
    return first + next(index for index, line in enumerate(lines) if text in line)


def test_views_and_aliases_are_kept():
    whole = torch.arange(400.0).reshape(100, 4)
    expected, y = 2 * whole[3:, 1], torch.zeros(98)
    with tilecheck.simulate() as run:
        double[2,](whole[3:, 1], y[1:], 4, 97)
        double[2,](y, y, 1, 98)
    assert y[0] == 0 and torch.equal(y[1:], 2 * expected)
    assert [launch.kernel for launch in run.launches] == ["double", "double"]


def test_a_finding_has_the_argument_and_the_python_line():
    with pytest.raises(tilecheck.KernelError) as raised, tilecheck.simulate():
        unmasked[2,](torch.ones(128), torch.empty(100), 64)
    (finding,) = raised.value.findings
    assert (finding.kind, finding.tensor, finding.kernel) == ("out-of-bounds", "y", "unmasked")
    assert finding.locations[0] == tilecheck.Location(__file__, line_of(unmasked, "tl.store"))


def test_blocks_race():
    with pytest.raises(tilecheck.KernelError, match=r'race.*"total"'), tilecheck.simulate():
        sum_without_atomics[4,](torch.ones(4), torch.zeros(1))


@triton.jit
def count_up(counter, copies, IS_COPIED: tl.constexpr):
    value = tl.load(counter)
    tl.store(counter, value + 1)
    if IS_COPIED:
        tl.store(copies + tl.arange(0, 128), value)


def test_a_scalar_may_be_updated_in_place_unless_other_threads_use_it():
    counter, copies = torch.zeros(1), torch.zeros(128)
    with tilecheck.simulate():
        count_up[1,](counter, copies, False)
    assert counter == 1
    with pytest.raises(tilecheck.KernelError, match="race"), tilecheck.simulate():
        count_up[1,](counter, copies, True)


@triton.jit
def normalise(x, BLOCK: tl.constexpr):
    offsets = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    row = tl.load(x + offsets)
    tl.store(x + offsets, row * tl.exp(-0.5 * tl.log(tl.sum(row * row))))


@pytest.mark.parametrize("width", [8, 64, 128])
def test_the_copies_that_a_small_reduction_makes_do_not_race(width):
    x = torch.randn(20, width, generator=torch.Generator().manual_seed(0))
    expected = torch.nn.functional.normalize(x)
    with tilecheck.simulate():
        normalise[20,](x, width)
    torch.testing.assert_close(x, expected)


def test_an_empty_grid_launches_nothing():
    with tilecheck.simulate() as run:
        double[0,](torch.empty(0), torch.empty(0), 1, 0)
    assert run.launches == []


@triton.jit
def mixed(out, pair, half: tl.bfloat16, wide: tl.float64, flag, absent, large):
    value = tl.load(pair[0]) * pair[1] + half + wide + flag + (large >> 32)
    if absent is None:
        tl.store(out, value)


def test_arguments_of_every_kind():
    out = torch.zeros(1, dtype=torch.float64, requires_grad=True)
    bits = triton.reinterpret(torch.tensor([3.0]).view(torch.int32), tl.float32)
    with tilecheck.simulate():
        mixed[1,](out, (bits, -2), 0.5, 0.25, True, None, -(5 << 32))
    assert out.item() == 3 * -2 + 0.5 + 0.25 + 1 - 5


@triton.jit
def gather_firsts(table, out):
    pointer = tl.load(table + tl.program_id(0)).to(tl.pointer_type(tl.float32))
    tl.store(out + tl.program_id(0), tl.load(pointer + 2))


def test_a_table_of_pointers_reaches_its_tensors():
    tensors, out = [torch.full((4,), 1.0), torch.arange(9.0)[5:]], torch.zeros(2)
    with tilecheck.simulate():
        gather_firsts[2,](torch.tensor([tensor.data_ptr() for tensor in tensors]), out)
    assert out.tolist() == [1, 7]
    short = torch.zeros(2)
    with pytest.raises(tilecheck.KernelError, match="out-of-bounds"), tilecheck.simulate():
        gather_firsts[1,](torch.tensor([short.data_ptr()]), out)


def test_autotuning_checks_each_configuration_and_keeps_its_choice_apart():
    def tune(kernel, key):
        return triton.autotune([triton.Config({"BLOCK": size}) for size in (64, 256)], key)(kernel)

    def grid(meta):
        return (triton.cdiv(192, meta["BLOCK"]),)

    tuned, x, y = tune(double, ["count"]), torch.ones(192), torch.zeros(192)
    with tilecheck.simulate() as run:
        for _ in range(2):
            tuned[grid](x, y, 1, 192)
    assert [launch.grid[0] for launch in run.launches] == [3, 1, 1, 1]
    assert torch.equal(y, 2 * x) and tuned.cache == {}
    with pytest.raises(tilecheck.KernelError), tilecheck.simulate():
        tune(unmasked, [])[grid](x, y)


def test_the_driver_describes_the_device_only_inside_a_block():
    with tilecheck.simulate(sm_count=4):
        driver = triton.runtime.driver.active
        assert driver.utils.get_device_properties(0)["multiprocessor_count"] == 4
        assert driver.get_current_target().arch == 90
        assert driver.get_active_torch_device().type == "cpu"
    assert driver not in vars(triton.runtime.driver).values()


def test_do_bench_runs():
    x = torch.ones(64)
    with tilecheck.simulate() as run:
        triton.testing.do_bench(lambda: double[1,](x, x, 1, 64), warmup=1, rep=1)
    assert len(run.launches) > 1


def test_triton_may_be_imported_inside_the_block():
    script = """
import tilecheck
with tilecheck.simulate():
    import triton
    print(triton.runtime.driver.active.get_current_target().arch)
"""
    assert subprocess.check_output([sys.executable, "-c", script]) == b"90\n"


def test_an_untested_version_warns(monkeypatch):
    monkeypatch.setattr(triton, "__version__", "3.90.0")
    with pytest.warns(tilecheck.UntestedVersionWarning, match=r"3\.9, and this"):  # noqa: SIM117
        with tilecheck.simulate():
            pass


def test_a_missing_hook_is_an_error(monkeypatch):
    monkeypatch.delattr(triton.compiler.CompiledKernel, "_init_handles")
    with pytest.raises(tilecheck.UnsupportedError, match="_init_handles"), tilecheck.simulate():
        pass
    assert "tilecheck" not in repr(vars(triton.runtime.driver))


def test_the_interpreter_is_not_taken_for_the_simulator(monkeypatch):
    monkeypatch.setenv("TRITON_INTERPRET", "1")
    with pytest.raises(tilecheck.UnsupportedError, match="TRITON_INTERPRET"), tilecheck.simulate():
        pass


# The recording is Triton 3.6's. These round in the same places in later versions.
@pytest.mark.parametrize(
    "case",
    ["matmul_e4m3", "host_descriptors", "device_descriptors", "swiglu_bf16", "quantise_e5m2"],
)
def test_results_have_an_h100s_bits(case):
    recorded = Path(triton_bits.__file__).with_suffix(".h100.txt").read_text().splitlines()
    with tilecheck.simulate():
        assert f"{case} {triton_bits.hash_of(case, 'cpu')}" in recorded
