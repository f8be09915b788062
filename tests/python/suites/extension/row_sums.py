"""The extension's own tests, as they would be written for a GPU."""

from pathlib import Path

import pytest
import torch
from torch.testing import assert_close
from torch.utils.cpp_extension import load

if not torch.cuda.is_available():
    pytest.skip("needs a GPU", allow_module_level=True)
HERE = Path(__file__).parent
extension = load("rows", [str(HERE / "bindings.cpp"), str(HERE / "row_sums.cu")])


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_sums(dtype):
    x = torch.randn(100, 5, dtype=dtype, device="cuda").t()
    assert_close(extension.row_sums(x), x.sum(1))


def test_as_an_operator():
    x = torch.randn(100, 5, device="cuda").t()
    assert_close(torch.ops.rows.sums(x), x.sum(1))


def test_on_a_side_stream():
    with torch.cuda.stream(torch.cuda.Stream()):
        x = torch.randn(3, 70, device="cuda")
        assert_close(extension.row_sums(x), x.sum(1))


def test_in_a_graph():
    x, graph = torch.zeros(3, 70, device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        sums = extension.row_sums(x * 2)
    x.normal_()
    graph.replay()
    assert_close(sums, x.sum(1) * 2)


def test_refuses_the_cpu():
    with pytest.raises(RuntimeError, match="on a GPU"):
        extension.row_sums(torch.ones(2, 2))


def test_cublas():
    x = torch.randn(4, 6, device="cuda")
    assert_close(extension.gram(x), x @ x.t())
