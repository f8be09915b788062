"""tile-kernels 2: its routing and quantisation. Run with `pytest --tilecheck`."""

import pytest
import torch
from tile_kernels import moe, quant
from tile_kernels import torch as reference
from tile_kernels.testing.numeric import assert_equal

PACKED = {"use_tma_aligned_col_major_sf": True, "round_sf": True, "use_packed_ue8m0": True}
FORMATS = pytest.mark.parametrize(("fmt", "layout"), [("e4m3", {}), ("e2m1", PACKED)])


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def randn(*shape, dtype=torch.bfloat16):
    return torch.randn(shape, dtype=dtype, device="cuda")


def assert_all_equal(tensors, expected):
    for ours, theirs in zip(tensors, expected, strict=True):
        assert_equal(ours, theirs, check_stride=1 not in ours.shape)


def test_normalize_weight():
    weights = randn(67, 6, dtype=torch.float32).abs()
    # The reference's torch.sum adds in another order on the host than on a GPU.
    expected = reference.normalize_weight(weights)
    torch.testing.assert_close(moe.normalize_weight(weights), expected, rtol=1e-6, atol=0)


def test_topk_gate():
    scores = randn(67, 72, dtype=torch.float32)
    assert_equal(moe.topk_gate(scores, 6), reference.stable_topk(scores, 6))


def test_moe_topk_gate_forward_and_backward():
    logits, bias = randn(67, 256, dtype=torch.float32), randn(256, dtype=torch.float32)
    arguments = (logits, 6, False, 0, 1.5, 0, "sqrtsoftplus")
    scores = torch.empty_like(logits)
    indices, weights = moe.moe_topk_gate_forward(*arguments, bias=bias, scores=scores)
    expected = reference.moe_topk_gate_forward(*arguments, bias=bias)
    torch.testing.assert_close((indices, weights), expected)
    arguments = (scores, indices, weights, torch.randn_like(weights), 1.5, "sqrtsoftplus")
    expected = reference.moe_topk_gate_backward(*arguments)
    torch.testing.assert_close(moe.moe_topk_gate_backward(*arguments), expected)


def test_cast():
    x = randn(67, 100, dtype=torch.float32)
    assert_equal(quant.cast(x, torch.bfloat16), x.bfloat16())


@FORMATS
def test_per_token_cast_there_and_back(fmt, layout):
    x = randn(67, 512)
    cast = quant.per_token_cast(x, fmt, 128, **layout)
    assert_all_equal(cast, reference.cast(x, fmt, (1, 128), **layout))
    expected = reference.cast_back(cast, "bf16", (1, 128))
    assert_equal(quant.per_token_cast_back(cast, "bf16", 128), expected)


def test_per_token_cast_and_cast_back():
    x = randn(67, 512)
    expected = reference.cast_back(reference.cast(x, "e4m3", (1, 128)), "bf16", (1, 128))
    quant.per_token_cast_and_cast_back(x, "e4m3", 128)
    assert_equal(x, expected)


@pytest.mark.parametrize(("name", "block"), [("token", 128), ("block", (32, 32))])
def test_a_cast_in_two_steps(name, block):
    x, shape = randn(128, 512), block if name == "block" else (1, block)
    sf = getattr(quant, f"per_{name}_cast_with_sf_only")(x, "e4m3", block)
    assert_equal(sf, reference.cast(x, "e4m3", shape)[1])
    cast = getattr(quant, f"per_{name}_cast_with_precomputed_sf")(x, "e4m3", block, sf)
    assert_equal(cast, reference.cast(x, "e4m3", shape, sf=sf))


def test_per_block_cast_there_and_back():
    x = randn(256, 512)
    cast = quant.per_block_cast(x, "e4m3", (128, 128))
    assert_all_equal(cast, reference.cast(x, "e4m3", (128, 128)))
    expected = reference.cast_back(cast, "fp32", (128, 128))
    assert_equal(quant.cast_back(cast, "fp32", (128, 128)), expected)


def test_per_block_cast_lossless():
    fp4 = reference.cast(randn(256, 512), "e2m1", (1, 32), round_sf=True)
    fp8 = quant.per_block_cast_lossless(fp4, "e4m3", (1, 32), (128, 128), round_sf=True)
    expected = reference.cast_back(fp4, "fp32", (1, 32))
    assert_equal(reference.cast_back(fp8, "fp32", (128, 128)), expected)


def test_per_channel_cast():
    x = randn(256, 512)
    assert_all_equal(quant.per_channel_cast(x, "e4m3", 128), reference.cast(x, "e4m3", (128, 1)))


def test_batched_transpose_weight_sf():
    scales = [2.0 ** randn(*shape, dtype=torch.float32).round() for shape in ((8, 12), (2, 4, 8))]
    ours = quant.batched_transpose_weight_sf(scales, 32, [True, False], [None, None])
    theirs = reference.batched_transpose_weight_sf(scales, 32, [True, False])
    torch.testing.assert_close(ours, theirs, rtol=0, atol=0)


def test_swiglu_forward():
    x = randn(128, 1024)
    activated = reference.swiglu_forward(x)
    torch.testing.assert_close(quant.swiglu_forward(x, "bf16"), activated.bfloat16())
    cast = quant.swiglu_forward_and_per_token_cast(x, "e4m3", 128, round_sf=True)
    assert_all_equal(cast, reference.cast(activated, "e4m3", (1, 128), round_sf=True))


def test_swiglu_backward():
    x, gradient = randn(128, 1024), randn(128, 512)
    expected, _ = reference.swiglu_backward(x, gradient)
    torch.testing.assert_close(quant.swiglu_backward(x, gradient, "bf16")[0], expected.bfloat16())
    x = reference.cast(x, "e4m3", (1, 128), round_sf=True)
    expected, _ = reference.swiglu_backward(reference.cast_back(x, "fp32", (1, 128)), gradient)
    _, cast = quant.swiglu_backward_and_per_token_cast(x, gradient, "e4m3", 128, round_sf=True)
    assert_all_equal(cast, reference.cast(expected, "e4m3", (1, 128), round_sf=True))


def test_norm_forward_and_backward():
    x, weight, residual = randn(67, 1024), randn(1024), randn(67, 1024)
    expected = reference.norm_forward_ref(x, weight, 1e-6, residual)
    ours = quant.norm_forward(x, weight, 1e-6, residual, with_rstd=True)
    torch.testing.assert_close(tuple(ours), expected)
    arguments = (randn(67, 1024), expected[2], weight, expected[1])
    expected = [gradient.bfloat16() for gradient in reference.norm_backward_ref(*arguments)]
    torch.testing.assert_close(list(quant.norm_backward(*arguments)), expected)


def test_norm_forward_and_per_token_cast():
    x, weight = randn(67, 1024), randn(1024)
    cast, normed, *_ = quant.norm_forward_and_per_token_cast(
        x, weight, 1e-6, "e4m3", 32, round_sf=True, with_out_bf16=True
    )
    torch.testing.assert_close(normed, reference.norm_forward_ref(x, weight, 1e-6)[0])
    assert_all_equal(cast, reference.cast(normed, "e4m3", (1, 32), round_sf=True))
