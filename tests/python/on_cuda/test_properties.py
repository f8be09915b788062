"""Each property passes a sound kernel, and finds the fault that was planted for it."""

import functools

import hypothesis
import pytest
import torch
from hypothesis.errors import InvalidArgument

import tilecheck
from tilecheck import properties as p

# In the order of kernels.cu.
FAULTS = (
    "none drops_tail counts_repeats_once knows_one_sentinel reads_skipped_rows ignores_stride "
    "writes_padding trusts_workspace depends_on_batch reads_twice"
).split()

hypothesis.settings.register_profile("repeatable", derandomize=True, database=None)
hypothesis.settings.load_profile("repeatable")


def gather(launch, fault, c):
    tokens, width = c.batch("T", min=1, max=5), c.size("K", min=1, max=3)
    columns, rows = c.size("H", min=1, max=70), c.size("E", min=1, max=6)
    slots = c.routing("slots", (tokens, width), rows, sentinels=(-1, -2))
    x = c.input(
        "x",
        torch.float32,
        (rows, columns),
        strides="padded_rows",
        gathered_by=slots,
        read_budget=4 * columns * int((slots >= 0).sum()),
    )
    out = c.output("out", torch.float32, (tokens, columns), strides="padded_rows", alignment=4)
    workspace = c.workspace("workspace", 4)
    c.tolerance = p.Tolerance(atol=1e-5)
    pointers = x.data_ptr(), x.stride(0), slots, width, out.data_ptr(), out.stride(0), columns
    c.launch = lambda: (
        tokens and launch("gather", tokens, *pointers, workspace, FAULTS.index(fault))
    )
    c.reference = lambda: x[slots.clamp(0)].where(slots[..., None] >= 0, 0).sum(1)
    c.verify = lambda out: out.abs().max() <= 4 * width


kernels = {}


@pytest.fixture(autouse=True, scope="module")
def _lend_the_launcher(launch):
    kernels["launch"] = launch


test_sound_kernel = p.battery(lambda c: gather(kernels["launch"], "none", c), cases=8)


@pytest.mark.parametrize(
    ("fault", "make", "words"),
    [
        ("drops_tail", p.writes_every_output_and_nothing_else, r"out\[0, 32\] was never written"),
        ("writes_padding", p.writes_every_output_and_nothing_else, "of padding or unused elements"),
        ("knows_one_sentinel", p.ignores_padding, "and as the sentinel, out differs"),
        ("reads_skipped_rows", p.never_reads_skipped_rows, "no slot names rows 0 to 0 of x"),
        ("ignores_stride", p.ignores_layout, "with contiguous, aligned tensors"),
        ("trusts_workspace", p.ignores_workspace, "with a workspace of NaNs"),
        ("depends_on_batch", p.rows_ignore_their_batch, "with row 0 of the batch alone"),
        ("reads_twice", p.stays_within_traffic_budget, "read 8 bytes of x, and its budget is 4"),
        ("trusts_workspace", p.verifies, "`verify` returned false"),
    ],
)
def test_planted_fault(launch, fault, make, words):
    with pytest.raises(AssertionError, match=words):
        p.check(functools.partial(gather, launch, fault), make())


def test_a_failure_shrinks_and_shows_its_inputs(launch):
    with pytest.raises(AssertionError, match="differs in 1 of 1 elements") as raised:
        p.check(functools.partial(gather, launch, "counts_repeats_once"), p.matches_reference())
    assert "slots: torch.int32[1, 2]: [[0, 0]]" in raised.value.__notes__


def total(launch, c):
    count = c.batch("N", min=1, max=100)
    x = c.input("x", torch.float32, (count,))
    blocks = c.pick("blocks", (4, 1))
    c.tolerance = p.Tolerance(atol=1e-3)

    def run():
        result = x.new_zeros(())
        launch("total", blocks if count else 0, x, result, count)
        return result

    c.launch, c.reference = run, x.sum


def test_sums_by_atomics_are_not_deterministic(launch):
    with pytest.raises(tilecheck.KernelError, match="order-dependent"):
        p.check(functools.partial(total, launch), p.is_deterministic())


def test_an_empty_grid_is_found(launch):
    with pytest.raises(tilecheck.KernelError, match="invalid-launch"):
        p.check(functools.partial(total, launch), p.takes_an_empty_batch())


@pytest.mark.filterwarnings("ignore::tilecheck.KernelWarning")
def test_a_draw_that_changes_the_result(launch):
    with pytest.raises(AssertionError, match="with blocks = 1, result differs"):
        p.check(functools.partial(total, launch), p.agrees_across("blocks"))


def test_nothing_to_test_is_no_pass(launch):
    with pytest.raises(AssertionError, match="has nothing to test: it has no workspace"):
        p.check(functools.partial(total, launch), p.ignores_workspace(), cases=3)

    def without_a_kernel(c):
        c.launch = c.reference = c.input("x", torch.bfloat16, (3,)).neg

    with pytest.raises(AssertionError, match="no case of matches_reference launched a kernel"):
        p.check(without_a_kernel, p.matches_reference(), cases=3)


@pytest.mark.parametrize(
    ("describe", "words"),
    [
        (lambda c: None, "sets no `launch`"),
        (lambda c: c.size("N", min=5, max=7, multiple=4), "no multiple of 4"),
        (lambda c: (c.flag("a"), c.flag("a")), "draws a twice"),
        (lambda c: c.routing("r", (2,), 4, sentinels=(3,)), "sentinels that fit it and are no row"),
        (lambda c: c.input("x", torch.int8, (2,), stride="any"), "has no option stride"),
        (lambda c: c.input("x", torch.int8, (2,), gathered_by=torch.ones(2)), "from routing"),
    ],
)
def test_wrong_descriptions(describe, words):
    with pytest.raises(InvalidArgument, match=words):
        p.check(describe, p.repeats_exactly())


def test_sizes_aim_at_edges():
    drawn = set()
    hypothesis.given(p.sizes(max=100_000, tile=64))(lambda size: drawn.add(size))()
    assert {0, 1, 63, 64, 65, 100_000} <= drawn


@hypothesis.given(p.routing_tables((6, 3), 4, repeats="not_in_a_row"))
def test_routing_tables_keep_their_rule(table):
    for row in table.tolist():
        named = [slot for slot in row if slot != -1]
        assert len(set(named)) == len(named)
        assert set(named) <= set(range(4))


@pytest.mark.parametrize(
    ("tolerance", "passes"),
    [
        (p.Tolerance(), False),
        (p.Tolerance(ulps=0), False),
        (p.Tolerance(ulps=1), True),
        (p.Tolerance(rtol=2**-8), False),
        (p.Tolerance(rtol=2**-7), True),
        (p.Tolerance(calc_diff=1e-6), False),
        (p.Tolerance(calc_diff=1e-4), True),
    ],
)
def test_tolerances(launch, tolerance, passes):
    def describe(c):
        x = torch.ones(1, device=c.device)
        c.launch = lambda: (launch("scale", 1, x, x, 1 + 2**-7, 1), x.bfloat16())
        c.reference, c.tolerance = lambda: x, tolerance

    if passes:
        p.check(describe, p.matches_reference())
    else:
        with pytest.raises(AssertionError, match=r"result\[0\] is 1.0078125, and should be 1.0"):
            p.check(describe, p.matches_reference())
