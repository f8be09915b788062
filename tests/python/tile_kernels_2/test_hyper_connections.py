"""tile-kernels 2: mHC, forward and backward. Run with `pytest --tilecheck`."""

import pytest
import torch
from tile_kernels import get_num_sms, mhc
from tile_kernels import torch as reference

TOKENS, STREAMS, HIDDEN, MIXES = 45, 4, 1280, 24


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def randn(*shape, dtype=torch.float32):
    return torch.randn(shape, dtype=dtype, device="cuda")


def residual():
    return randn(TOKENS, STREAMS, HIDDEN, dtype=torch.bfloat16)


def differentiate(function, *inputs):
    """Gives the outputs, random gradients for them, and so the inputs' gradients."""
    leaves = [x.clone().requires_grad_() for x in inputs]
    outputs = function(*leaves)
    outputs = outputs if isinstance(outputs, tuple) else (outputs,)
    seeds = [randn(*out.shape, dtype=out.dtype) for out in outputs]
    gradients = torch.autograd.grad(outputs, leaves, seeds)
    return [out.detach() for out in outputs], seeds, gradients


def empty_like(tensors):
    return [torch.empty(x.shape, dtype=x.dtype, device="cuda") for x in tensors]


def assert_close(tensors, expected):
    for ours, theirs in zip(tensors, expected, strict=True):
        rtol = 2**-7 if ours.dtype == torch.bfloat16 else 1e-4
        torch.testing.assert_close(ours, theirs.view_as(ours), atol=1e-4, rtol=rtol)


def test_expand():
    x = randn(TOKENS, HIDDEN, dtype=torch.bfloat16)
    outputs, seeds, gradients = differentiate(lambda x: reference.expand_to_mhc_ref(x, STREAMS), x)
    out, x_grad = empty_like([*outputs, x])
    mhc.expand_to_mhc_fwd(x, out)
    mhc.expand_to_mhc_bwd(*seeds, x_grad)
    assert_close([out, x_grad], [*outputs, *gradients])


def test_head_compute_mix():
    inputs = randn(TOKENS, STREAMS), randn(1), randn(STREAMS)
    outputs, seeds, gradients = differentiate(
        lambda *x: reference.mhc_head_compute_mix_ref(*x, 0.01), *inputs
    )
    out, mix_grad = empty_like([inputs[0]] * 2)
    partials = [torch.empty(get_num_sms(), size, device="cuda") for size in (1, STREAMS)]
    mhc.mhc_head_compute_mix_fwd(*inputs, out, 0.01)
    mhc.mhc_head_compute_mix_bwd(*seeds, *inputs, mix_grad, *partials, get_num_sms())
    assert_close([out, mix_grad, *(part.sum(0) for part in partials)], [*outputs, *gradients])


def split_mixes(mixes, scale, base):
    parts = reference.mhc_pre_split_mixes_ref(mixes[None], scale, base, STREAMS, 2.0, 0.01)
    return tuple(part[0].flatten(1) for part in parts)


def test_pre_split_mixes():
    mixes, scale, base = inputs = randn(TOKENS, MIXES), randn(3), randn(MIXES)
    outputs, seeds, gradients = differentiate(split_mixes, *inputs)
    parts, ours = empty_like(outputs), empty_like(inputs)
    mhc.mhc_pre_split_mixes_fwd(*inputs, *parts, 2.0, 0.01)
    mhc.mhc_pre_split_mixes_bwd(*seeds, mixes, parts[1], scale, base, *ours, 2.0)
    assert_close([*parts, *ours], [*outputs, *gradients])


def test_sinkhorn():
    x = randn(TOKENS, STREAMS, STREAMS)
    outputs, seeds, gradients = differentiate(reference.sinkhorn_normalize_ref, x)
    out, x_grad = empty_like([x, x])
    mhc.mhc_sinkhorn_fwd(x, out, 10, 1e-6)
    mhc.mhc_sinkhorn_bwd(*seeds, x, x_grad, 10, 1e-6)
    assert_close([out, x_grad], [*outputs, *gradients])


def apply_mix(x, mix):
    return reference.mhc_pre_apply_mix_ref(x, mix[..., None])


def test_pre_apply_mix():
    inputs = residual(), randn(TOKENS, STREAMS)
    outputs, seeds, gradients = differentiate(apply_mix, *inputs)
    (out,), x_grad = empty_like(outputs), torch.zeros_like(inputs[0])
    mhc.mhc_pre_apply_mix_fwd(*inputs, out)
    mix_grad = mhc.mhc_pre_apply_mix_bwd(*seeds, *inputs, x_grad)
    assert_close([out, x_grad, mix_grad], [*outputs, *gradients])


def post_inputs():
    x = randn(1, TOKENS, HIDDEN, dtype=torch.bfloat16)
    return x, residual()[None], randn(1, TOKENS, STREAMS, 1), randn(1, TOKENS, STREAMS, STREAMS)


def test_post():
    inputs = post_inputs()
    outputs, seeds, gradients = differentiate(reference.mhc_post_ref, *inputs)
    ours = [mhc.mhc_post_fwd(*inputs), *mhc.mhc_post_bwd(*inputs, *seeds)]
    assert_close(ours, [*outputs, *gradients])


def test_fn_normw_merge():
    inputs = randn(MIXES, HIDDEN), randn(HIDDEN)
    outputs, seeds, gradients = differentiate(torch.mul, *inputs)
    (out,), ours = empty_like(outputs), [torch.zeros_like(x) for x in inputs]
    mhc.mhc_fn_normw_merge_fwd(*inputs, out)
    mhc.mhc_fn_normw_merge_bwd(*inputs, *seeds, *ours)
    assert_close([out, *ours], [*outputs, *gradients])


def test_reduce_partials_and_rmsnorm():
    x, fn, size = residual()[None], randn(MIXES, STREAMS * HIDDEN) * 0.01, STREAMS * HIDDEN
    partials = reference.mhc_pre_norm_fn_partials_ref(x, fn, 4)
    sums = [part.sum(0) for part in partials]
    outputs, seeds, gradients = differentiate(
        lambda products, squares: products[:, 0] * (squares / size + 1e-6).rsqrt(), *sums
    )
    our_sums, (out,), ours = empty_like(sums), empty_like(outputs), empty_like(sums)
    mhc.mhc_reduce_partials_and_rmsnorm_fwd(*partials, *our_sums, out, size, 1e-6, 4)
    mhc.mhc_reduce_partials_and_rmsnorm_bwd(*seeds, *our_sums, *ours, size, 1e-6)
    assert_close([out, *ours], [reference.mhc_pre_norm_fn_ref(x, fn, None, 1e-6), *gradients])


def test_pre_big_fuse():
    x, fn = residual(), randn(MIXES, STREAMS * HIDDEN) * 0.01
    scale, base = randn(3), randn(MIXES)
    pre, post, logits = split_mixes(
        reference.mhc_pre_norm_fn_ref(x[None], fn, None, 1e-6)[0], scale, base
    )
    comb = reference.sinkhorn_normalize_ref(logits.view(TOKENS, STREAMS, STREAMS)).flatten(1)
    expected = [post, comb, apply_mix(x, pre)]
    partials = [part.squeeze(2) for part in reference.mhc_pre_norm_fn_partials_ref(x[None], fn, 4)]
    ours = empty_like(expected)
    mhc.mhc_pre_big_fuse_fwd(*partials, scale, base, x, *ours, 1e-6, 0.01, 1e-6, 2.0, 10, 4)
    assert_close(ours, expected)


def test_multilayer_recompute():
    x, first, post, comb = post_inputs()
    mixes = [randn(1, TOKENS, STREAMS, 1) for _ in range(2)]
    *inputs, second = empty_like([x, x, first])
    mhc.mhc_multilayer_recompute(first, mixes, [x], [post], [comb], inputs, [second])
    expected = map(reference.mhc_pre_apply_mix_ref, (first, second), mixes)
    assert_close([second, *inputs], [reference.mhc_post_ref(x, first, post, comb), *expected])
