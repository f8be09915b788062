"""PTX and CUDA source, launched with NumPy's arrays."""

import ctypes
import gc
import os
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

import tilecheck

SOURCE = Path(__file__).with_name("launched.cu")


@pytest.fixture(scope="module")
def module():
    return tilecheck.Module.from_source(SOURCE)


@pytest.fixture(scope="module")
def scale(module):
    def launch(x, y, factor=2.0, count=None, strides=None, **options):
        count = len(x) if count is None else count
        strides = strides or [array.strides[0] // 4 for array in (x, y)]
        args = [x, strides[0], y, strides[1], factor, count]
        names = ["x", None, "y"]
        module.kernel("scale").launch(-(-count // 32), 32, args, names=names, **options)

    return launch


def line_of(mark):
    return next(n for n, line in enumerate(SOURCE.read_text().splitlines(), 1) if mark in line)


def floats(count):
    return np.arange(count, dtype=np.float32)


def test_a_launch_needs_no_block(scale):
    y = np.zeros(70, np.float32)
    scale(floats(70), y, 3)
    assert (y == 3 * floats(70)).all()


def test_views_keep_their_offsets_and_strides(scale):
    x, y = floats(100), np.zeros(100, np.float32)
    scale(x[99:9:-3], y[5:65:2])
    expected = np.zeros(100)
    expected[5:65:2] = 2 * x[99:9:-3]
    assert (y == expected).all()


def test_aliases_share_their_memory(scale):
    x = floats(64)
    scale(x, x)
    assert (x == 2 * floats(64)).all()


@pytest.mark.parametrize("alias", [lambda x: x, lambda x: np.frombuffer(memoryview(x), np.float32)])
def test_overlapping_views_race(scale, alias):
    x = floats(65)
    with pytest.raises(tilecheck.KernelError, match="race"):
        scale(x[:64], alias(x[1:]))


class OnlyDlpack:
    def __init__(self, array):
        self._array = array

    def __dlpack__(self, **options):
        return self._array.__dlpack__(**options)


def test_anything_with_dlpack_is_a_tensor(scale):
    y = np.zeros(8, np.float32)
    scale(OnlyDlpack(floats(16)[::2]), OnlyDlpack(y), count=8, strides=[2, 1])
    assert (y == 4 * floats(8)).all()


def test_a_finding_names_the_tensor_and_the_line(scale):
    with pytest.raises(tilecheck.KernelError) as raised, tilecheck.simulate() as run:
        scale(floats(40), np.zeros(39, np.float32))
        assert len(run.findings) == 1
    (finding,) = raised.value.findings
    assert (finding.kind, finding.tensor, finding.offset) == ("out-of-bounds", "y", 156)
    assert finding.locations[0] == tilecheck.Location(str(SOURCE), line_of("y[i * y_stride]"))
    assert "y[i * y_stride]" in str(raised.value)
    assert [(launch.grid, launch.block) for launch in run.launches] == [((2, 1, 1), (32, 1, 1))]


def test_a_stray_store_changes_nothing_beside_its_view(scale):
    whole = np.zeros(64, np.float32)
    with pytest.raises(tilecheck.KernelError):
        scale(floats(64), whole[:32])
    with tilecheck.simulate(checks="none"):
        scale(floats(64), whole[:32])
    assert not whole[32:].any()


def test_bounds_may_be_those_of_the_storage(scale):
    whole = np.zeros(64, np.float32)
    with tilecheck.simulate(bounds="storage"):
        scale(floats(64), whole[:32])
    assert (whole == 2 * floats(64)).all()


def test_a_read_only_array_is_not_written(scale):
    y = np.frombuffer(bytes(32), np.float32)
    with pytest.raises(tilecheck.KernelError, match="read-only"):
        scale(floats(8), y)
    assert not y.any()


def test_the_next_launch_runs_after_a_trap(module, scale):
    y = np.zeros(8, np.float32)
    with pytest.raises(tilecheck.KernelError, match="null pointer"), tilecheck.simulate():
        module.kernel("scale").launch(1, 1, [None, 1, None, 1, 1.0, 1])
        scale(floats(8), y)
    assert (y == 2 * floats(8)).all()


def test_a_trap_raises_even_with_the_checks_off(module):
    raises = pytest.raises(tilecheck.KernelError, match="ILLEGAL_ADDRESS")
    with raises, tilecheck.simulate(checks="none"):
        module.kernel("scale").launch(1, 1, [None, 1, None, 1, 1.0, 1])


def test_a_fault_takes_the_place_of_the_error_that_it_caused(scale):
    with pytest.raises(tilecheck.KernelError) as raised, tilecheck.simulate():
        scale(floats(8), np.zeros(4, np.float32))
        raise AssertionError("wrong values")
    assert isinstance(raised.value.__cause__, AssertionError)


def test_a_nested_block_answers_for_its_own_findings(scale):
    with tilecheck.simulate(seed=3) as outer, pytest.raises(tilecheck.KernelError):  # noqa: SIM117
        with tilecheck.simulate():
            scale(floats(8), np.zeros(4, np.float32))
    assert (outer.findings, len(outer.launches)) == ([], 1)


def test_checks_can_be_turned_off_and_on_again(module):
    def launch():
        module.kernel("leak").launch(1, 32, [np.zeros(32, np.float32)], names=["out"])

    with tilecheck.simulate(checks=["race"]):
        launch()
    with pytest.raises(tilecheck.KernelError, match=r'uninitialized.*"out"'):
        launch()


def test_the_seed_decides_the_order_of_blocks(module):
    def order(seed):
        out = np.zeros(17, np.int32)
        with tilecheck.simulate(seed=seed):
            module.kernel("take_tickets").launch(16, 1, [out])
        return out.tolist()

    assert order(1) == order(1) != order(2)


def test_an_order_dependent_sum_warns_unless_determinism_is_required(module):
    def launch():
        module.kernel("add_all").launch(4, 32, [floats(128) / 7, np.zeros(1, np.float32)])

    with pytest.warns(tilecheck.KernelWarning, match="order-dependent"):
        launch()
    with pytest.raises(tilecheck.KernelError), tilecheck.simulate(deterministic=True):
        launch()


def test_a_waived_finding_does_not_raise(module, tmp_path):
    waivers = tmp_path / "waivers.toml"
    waivers.write_text('[[waiver]]\nkind = "uninitialized"\nkernel = "leak"\nreason = "a test"\n')
    with tilecheck.simulate(waivers=waivers) as run:
        module.kernel("leak").launch(1, 32, [np.zeros(32, np.float32)])
    assert [finding.kind for finding in run.waived] == ["uninitialized"]


def test_structs_and_scalars_are_passed_as_bytes(module):
    class Pair(ctypes.Structure):
        _fields_ = (("a", ctypes.c_int16), ("b", ctypes.c_double))

    out = np.zeros(1)
    module.kernel("demo::sum<3>").launch(1, 1, [np.int8(-4), Pair(7, 0.5), out])
    assert out[0] == 3 - 4 + 7 + 0.5


def test_a_storage_is_given_back_when_its_array_dies(scale):
    gc.collect()
    before = len(tilecheck._lending._loans)
    scale(floats(8), floats(8))
    gc.collect()
    assert len(tilecheck._lending._loans) == before


def test_a_profile_sees_what_one_launch_leaves_in_l2(scale, tmp_path):
    x, y, z = (floats(1 << 16) for _ in range(3))
    trace = tmp_path / "two.trace"
    with tilecheck.simulate(profile=True, cache_control="none", record=trace) as run:
        scale(x, y)
        scale(y, z)
    first, second = (launch.metrics for launch in run.launches)
    assert first["dram__bytes_read.sum"] == pytest.approx(x.nbytes, rel=0.1)
    assert second["dram__bytes_read.sum"] < x.nbytes / 10
    assert first["gpu__time_duration.sum"] > 0
    command = [sys.executable, "-m", "tilecheck", "replay", trace, "--by", "tensor"]
    assert " y\n" in subprocess.run(command, capture_output=True, text=True, check=True).stdout


def test_a_block_that_raises_keeps_the_earlier_trace(scale, tmp_path):
    trace = tmp_path / "kept.trace"
    trace.write_text("earlier")
    with pytest.raises(ZeroDivisionError), tilecheck.simulate(record=trace):
        scale(floats(8), floats(8))
        raise ZeroDivisionError
    assert (trace.read_text(), os.listdir(tmp_path)) == ("earlier", [trace.name])  # noqa: PTH208


def ptx(body):
    return textwrap.dedent(f"""
        .version 8.0
        .target sm_90a
        .address_size 64
        .visible .entry k() {{ .reg .b64 %r; {body} ret; }}
    """)


def test_what_is_not_modelled_is_never_clean():
    with pytest.raises(tilecheck.UnsupportedError, match="tcgen05"):
        tilecheck.Module(ptx("tcgen05.fence::before_thread_sync;")).kernel("k").launch(1, 1)


def test_ctrl_c_stops_a_launch():
    endless = ptx("mov.b64 %r, 1; again: add.u64 %r, %r, 1; .reg .pred %p; ")
    endless = endless.replace("ret;", "setp.ne.u64 %p, %r, 0; @%p bra again; ret;")
    script = f"""
import signal, threading, tilecheck
signal.signal(signal.SIGINT, signal.default_int_handler)
kernel = tilecheck.Module({endless!r}).kernel("k")
try:
    with tilecheck.simulate(step_limit=0):
        threading.Timer(0.3, lambda: print(flush=True)).start()
        kernel.launch(1, 1)
except KeyboardInterrupt:
    tilecheck.Module({ptx("")!r}).kernel("k").launch(1, 1)
    print("alive")
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        child.send_signal(signal.SIGINT)
        assert child.stdout.read() == b"alive\n"


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"checks": "rase"}, "rase"),
        ({"device": "h1000"}, "h1000"),
        ({"seed": -1}, "seed"),
        ({"jobs": 0}, "jobs"),
        ({"sm_count": 1000}, "1000"),
        ({"waivers": "/no/such.toml"}, "such.toml"),
        ({"bounds": "none"}, "bounds"),
    ],
)
def test_a_wrong_option_is_named(options, complaint):
    with pytest.raises(ValueError, match=complaint), tilecheck.simulate(**options):
        pass


@pytest.mark.parametrize(
    ("args", "error", "complaint"),
    [
        ([], TypeError, "takes 6 arguments"),
        (["x", 1, None, 1, 1.0, 1], TypeError, "argument 1 cannot be a str"),
        ([None, 1.5, None, 1, 1.0, 1], TypeError, "argument 2 is 1.5"),
        ([None, 2**32, None, 1, 1.0, 1], OverflowError, "32 bits"),
        ([None, floats(1), None, 1, 1.0, 1], TypeError, "argument 2 has 8 bytes"),
    ],
)
def test_a_wrong_argument_is_named(module, args, error, complaint):
    with pytest.raises(error, match=complaint):
        module.kernel("scale").launch(1, 1, args)


def test_wrong_code_and_launches_are_explained(module):
    with pytest.raises(LookupError, match="take_tickets"):
        module.kernel("scales")
    with pytest.raises(tilecheck.KernelError, match="2000x1x1"):
        module.kernel("leak").launch(1, 2000, [None])
    with pytest.raises(tilecheck.Error, match="line"):
        tilecheck.Module(ptx("mov mov;")[:-4])
    with pytest.raises(ValueError, match="undefined"):
        tilecheck.Module.from_source("__global__ void k() { nothing; }")


def test_the_package_loads_no_library_that_would_shadow_a_driver(scale):
    scale(floats(8), floats(8))
    assert "/libcuda.so" not in Path("/proc/self/maps").read_text()
