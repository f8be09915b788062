"""torch.empty is undefined until it is written, and PyTorch's operators pass that on."""

import pytest
import torch
import torch.nn.functional as F


@pytest.fixture
def half():
    """Rows 0 and 1 are written, and rows 2 and 3 are not."""
    x = torch.empty(4, 8, device="cuda")
    x[:2] = 1
    return x


def rows(*numbers):
    return torch.tensor(numbers, device="cuda")


def written_rows():
    return torch.arange(4, device="cuda")[:, None] < 2


@pytest.mark.parametrize(
    "function",
    [
        lambda x: (x + 1)[:2],
        lambda x: x.sum(1)[:2],
        lambda x: x.t().contiguous().half()[:, :2],
        lambda x: x[rows(1, 0)],
        lambda x: torch.cat([x, x])[4:6],
        lambda x: x.where(written_rows(), 0),
        lambda x: x.masked_fill_(~written_rows(), 0),
        lambda x: x.index_put_((rows(2, 3),), x[:2].clone()),
        lambda x: (x > 0) & written_rows(),
        lambda x: (x @ x[:2].t()).softmax(1)[:2],
        lambda x: x.normal_(),
        lambda x: torch.add(x[:2], 1, out=x[2:]),
        lambda x: torch.addmm(x[2:, :2], x[:2], x[:2].t(), beta=0),
    ],
)
def test_what_does_not_depend_on_it_is_defined(half, function):
    assert function(half).sum().isfinite().item()


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x.sum().item(),
        lambda x: x[3, 0].item(),
        lambda x: (x * 0).cpu(),
        lambda x: x.amax(0).cpu(),
        lambda x: x.argmin(0).cpu(),
        lambda x: F.relu(x[rows(0, 2)]).cpu(),
        lambda x: torch.equal(x, torch.zeros_like(x)),
        lambda x: torch.testing.assert_close(x[2:], torch.zeros_like(x[2:])),
        lambda x: x.nonzero(),
        lambda x: x[0][torch.empty(1, dtype=torch.long, device="cuda")],
    ],
)
def test_what_depends_on_it_is_reported_where_it_does_harm(half, function, finds):
    with finds("uninitialized", "| lambda x"):
        function(half)


def test_the_host_may_copy_it_and_gets_poison(half):
    for copy in half, half.double(), torch.cat([half, half])[:4], half.t().contiguous().t():
        assert copy.cpu().isnan().all(1).tolist() == [False, False, True, True]


def test_printing_it_is_no_fault(half):
    assert repr(half[1:3, 0] + 1) == "tensor([2., nan], device='cuda:0')"


def test_bytes_of_an_element_stay_apart():
    packed = torch.empty(2, 2, dtype=torch.int32, device="cuda")
    packed.view(torch.uint8)[:, ::4] = 7
    assert packed.t().contiguous().view(torch.uint8)[:, ::4].sum().item() == 28


def test_a_kernel_that_adds_to_it_is_named(launch, finds):
    x, y = torch.ones(8, device="cuda"), torch.empty(8, device="cuda")
    with finds("uninitialized", "// adds"):
        launch("add_to", 1, x, y, 8)
        torch.testing.assert_close(y.t().bfloat16(), x.bfloat16())


def test_a_kernel_sees_what_pytorch_left_undefined(launch, finds, half):
    y = torch.empty(32, device="cuda")
    launch("scale", 1, half + 1, y, 2.0, 32)
    assert y[:16].tolist() == [4] * 16
    with finds("uninitialized", "aten::add"):
        y.cpu()


@pytest.mark.tilecheck(checks="race,out-of-bounds")
def test_the_check_can_be_turned_off(half):
    assert half.sum().item() == 16
