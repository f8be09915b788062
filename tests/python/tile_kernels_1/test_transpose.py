import pytest
import torch
from tile_kernels.testing.numeric import assert_equal
from tile_kernels.transpose import batched_transpose, transpose


def test_transpose_of_a_view():
    x = torch.randn(192, 256, dtype=torch.bfloat16, device="cuda")[:, 128:]
    assert_equal(transpose(x), x.T.contiguous())


@pytest.mark.parametrize("dtype", [torch.float8_e4m3fn, torch.float32])
def test_batched_transpose(dtype):
    x = torch.randn(3, 128, 192, device="cuda").to(dtype)
    assert_equal(batched_transpose(x), x.transpose(1, 2).contiguous())
