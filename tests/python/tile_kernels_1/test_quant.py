import pytest
import torch
from tile_kernels import quant
from tile_kernels import torch as reference
from tile_kernels.testing.numeric import assert_equal

PACKED = {"use_tma_aligned_col_major_sf": True, "round_sf": True, "use_packed_ue8m0": True}
FORMATS = pytest.mark.parametrize(("fmt", "layout"), [("e4m3", {}), ("e2m1", PACKED)])


def randn(*shape, dtype=torch.bfloat16):
    return torch.randn(shape, dtype=dtype, device="cuda")


def assert_all_equal(tensors, expected):
    for ours, theirs in zip(tensors, expected, strict=True):
        assert_equal(ours, theirs, check_stride=1 not in ours.shape)


@FORMATS
def test_per_token_cast(fmt, layout):
    x = randn(67, 1024)[:, :512]
    expected = reference.cast(x.contiguous(), fmt, (1, 128), **layout)
    assert_all_equal(quant.per_token_cast(x, fmt, 128, **layout), expected)


def test_per_token_cast_of_a_quantised_input():
    x = reference.cast(randn(67, 512), "e4m3", (32, 32), round_sf=True)
    options = {"x_block_size": (32, 32), "round_sf": True}
    expected = reference.cast(x, "e4m3", (1, 128), **options)
    assert_all_equal(quant.per_token_cast(x, "e4m3", 128, **options), expected)


def test_per_token_cast_in_two_steps():
    x = randn(67, 512)
    sf = quant.per_token_cast_with_sf_only(x, "e4m3", 128)
    assert_equal(sf, reference.cast(x, "e4m3", (1, 128))[1])
    cast = quant.per_token_cast_with_precomputed_sf(x, "e4m3", 128, sf)
    assert_equal(cast, reference.cast(x, "e4m3", (1, 128), sf=sf))


@FORMATS
def test_per_token_cast_back(fmt, layout):
    x = reference.cast(randn(67, 512), fmt, (1, 128), **layout)
    expected = reference.cast_back(x, "bf16", (1, 128))
    assert_equal(quant.per_token_cast_back(x, "bf16", 128), expected)


def test_cast_back():
    x = reference.cast(randn(200, 576), "e4m3", (128, 128))
    assert_equal(quant.cast_back(x, "fp32", (128, 128)), reference.cast_back(x, "fp32", (128, 128)))


def test_e5m6_there_and_back():
    x = randn(67, 576)
    cast = quant.per_token_cast(x, "e5m6", 576, round_sf=True)
    assert_all_equal(cast, reference.cast_to_e5m6(x, 576, round_sf=True))
    back = quant.cast_back(cast, "bf16", (1, 576), x_special_fmt="e5m6")
    assert_equal(back, reference.cast_back_from_e5m6(cast, "bf16", (1, 576)))


@FORMATS
def test_per_block_cast(fmt, layout):
    x = randn(200, 512)
    expected = reference.cast(x, fmt, (128, 128), **layout)
    assert_all_equal(quant.per_block_cast(x, fmt, (128, 128), **layout), expected)


def test_per_block_cast_in_two_steps():
    x = randn(67, 576)
    sf = quant.per_block_cast_with_sf_only(x, "e4m3", (32, 32))
    assert_equal(sf, reference.cast(x, "e4m3", (32, 32))[1])
    cast = quant.per_block_cast_with_precomputed_sf(x, "e4m3", (32, 32), sf)
    assert_equal(cast, reference.cast(x, "e4m3", (32, 32), sf=sf))


def test_per_block_cast_lossless():
    fp4 = reference.cast(randn(200, 512), "e2m1", (1, 32), round_sf=True)
    fp8 = quant.per_block_cast_lossless(fp4, "e4m3", (1, 32), (128, 128), round_sf=True)
    expected = reference.cast_back(fp4, "fp32", (1, 32))
    assert_equal(reference.cast_back(fp8, "fp32", (128, 128)), expected)


def test_per_channel_cast():
    x = randn(256, 576)
    assert_all_equal(quant.per_channel_cast(x, "e4m3", 128), reference.cast(x, "e4m3", (128, 1)))


def test_per_channel_cast_fused(routing):
    x = reference.cast(randn(67, 512), "e4m3", (1, 128))
    pos_to_token = routing[1]
    expected = reference.per_channel_cast_fused(x, 128, 128, True, pos_to_token)
    assert_all_equal(
        quant.per_channel_cast_fused(x, "e4m3", 128, True, 128, pos_to_token), expected
    )


def test_per_channel_cast_and_transpose():
    x = randn(256, 576)
    cast, sf = reference.cast(x, "e4m3", (32, 1))
    assert_all_equal(quant.per_channel_cast_and_transpose(x, "e4m3", 32), (cast.T.contiguous(), sf))


def test_swiglu_forward_and_per_token_cast(routing):
    pos_to_expert, _, pos_to_token_topk, _ = routing
    x, weights = randn(len(pos_to_expert), 1024), randn(67, 6, dtype=torch.float32)
    used = pos_to_expert >= 0
    x[~used] = 0
    clamped, expected_clamped = torch.zeros(2, 3, dtype=torch.int64, device="cuda")
    cast = quant.swiglu_forward_and_per_token_cast(
        *(x, "e4m3", 128, pos_to_token_topk, weights, pos_to_expert),
        round_sf=True,
        swiglu_clamp_value=0.5,
        clamped_count=clamped,
    )
    activated = reference.swiglu_forward(x, pos_to_token_topk, weights, 0.5, expected_clamped)
    expected = reference.cast(activated, "e4m3", (1, 128), round_sf=True)
    assert_all_equal([part[used] for part in cast], [part[used] for part in expected])
    assert_equal(clamped, expected_clamped)


@pytest.mark.parametrize("transposed", [True, False])
def test_swiglu_forward_and_per_channel_cast_and_transpose(transposed):
    x = randn(128, 1024)
    cast, sf = reference.cast(reference.swiglu_forward(x).bfloat16(), "e4m3", (32, 1))
    ours = quant.swiglu_forward_and_per_channel_cast_and_transpose(
        x, "e4m3", 32, without_transpose=not transposed
    )
    assert_all_equal(ours, (cast.T.contiguous() if transposed else cast, sf))


def test_swiglu_backward_and_per_token_cast(routing):
    _, _, pos_to_token_topk, token_topk_to_pos = routing
    rows = len(pos_to_token_topk)
    x = reference.cast(randn(rows, 1024), "e4m3", (1, 128))
    weights = randn(67, 6, dtype=torch.float32).abs()
    arguments = (x, randn(rows, 512), weights, pos_to_token_topk, token_topk_to_pos, 128)
    out, cast, x_grad, weight_grad = quant.swiglu_backward_and_per_token_cast(*arguments, True)
    expected_out, expected_x_grad, expected_weight_grad = reference.swiglu_backward(*arguments)
    assert_all_equal((out, x_grad), (expected_out.bfloat16(), expected_x_grad.bfloat16()))
    assert_all_equal(cast, reference.cast(expected_x_grad, "e4m3", (1, 128), round_sf=True))
    torch.testing.assert_close(weight_grad, expected_weight_grad, atol=1e-4, rtol=1e-4)
