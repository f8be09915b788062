"""The simulator and a real driver in one process. Meson does not run this: it needs a GPU."""

import pytest
import torch
import triton
import triton.language as tl

import tilecheck

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="it needs a GPU")


@triton.autotune([triton.Config({}, num_warps=4), triton.Config({}, num_warps=8)], key=["count"])
@triton.jit
def sigmoid(x, y, count):
    offsets = tl.program_id(0) * 256 + tl.arange(0, 256)
    tl.store(y + offsets, tl.sigmoid(tl.load(x + offsets, offsets < count)), offsets < count)


def sigmoid_of(x, extra=0):
    y = torch.empty_like(x)
    sigmoid[(triton.cdiv(len(x), 256),)](x, y, len(x) + extra)
    return y.cpu()


def test_one_kernel_goes_from_the_gpu_to_the_simulator_and_back():
    x = torch.randn(1000)
    before = sigmoid_of(x.cuda())
    with tilecheck.simulate() as run:
        simulated = sigmoid_of(x)
    assert run.launches
    assert torch.equal(simulated, before)
    assert torch.equal(sigmoid_of(x.cuda()), before)


def test_a_simulated_fault_leaves_the_gpu_alone():
    x = torch.randn(1000)
    with pytest.raises(tilecheck.KernelError, match="out-of-bounds"), tilecheck.simulate():
        sigmoid_of(x, extra=1)
    torch.testing.assert_close(sigmoid_of(x.cuda()), x.sigmoid())


def test_the_simulator_refuses_a_gpus_tensor():
    x = torch.randn(1000, device="cuda")
    with pytest.raises(ValueError, match="x is on a real GPU"), tilecheck.simulate():
        sigmoid_of(x)
