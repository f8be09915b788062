"""A user's tests, some with faults. test_pytest_plugin.py runs them."""

import os
import subprocess
import sys
import unittest
from pathlib import Path

os.environ["PYTORCH_CUDA_ALLOC_CONF"] = "expandable_segments:True"

import pytest
import torch

import tilecheck

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
module = tilecheck.Module.from_source(Path(__file__).parent.parent / "on_cuda/kernels.cu")


def doubled(count=8):
    x, y = torch.ones(8, device="cuda"), torch.empty(8, device="cuda")
    module.kernel("scale").launch(1, 32, [x, y, 2.0, count])
    return y


def test_sound():
    assert doubled().sum().item() == 16


def test_overrun_with_a_right_result():
    assert doubled(9).sum().item() == 16


def test_trap():
    x = doubled()
    module.kernel("trap").launch(1, 1)
    torch.cuda.synchronize()
    assert x.sum().item() == 16


def test_after_a_trap():
    assert doubled().sum().item() == 16


def test_unwritten_tail():
    assert doubled(7).cpu().tolist() == [2] * 7 + [0]


def test_skip_after_a_fault():
    doubled(9)
    pytest.skip()


@pytest.fixture
def faulty():
    return doubled(9)


def test_fault_in_a_fixture(faulty):
    assert faulty.is_cuda


@pytest.mark.tilecheck(checks="none")
def test_unchecked():
    assert doubled(7).sum().item() == 14


@pytest.mark.tilecheck(seed=-1)
def test_wrong_mark():
    assert doubled().is_cuda


def test_warning():
    x, total = doubled(), torch.zeros(1, device="cuda")
    module.kernel("total").launch(2, 4, [x, total, 8])
    assert total.item() == 16


def test_fault_in_a_child():
    program = "import faults; print(faults.doubled(9).sum().item())"
    command = [sys.executable, "-c", program]
    assert subprocess.check_output(command, cwd=Path(__file__).parent, text=True) == "16.0\n"


class TestUnittest(unittest.TestCase):
    def test_overrun_and_a_wrong_result(self):
        self.assertEqual(doubled(9).sum().item(), 0)
