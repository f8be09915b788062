"""Forward and backward."""

import torch
from tile_kernels import torch as reference
from tile_kernels.modeling.mhc import ops

TOKENS, STREAMS, HIDDEN, MIXES = 45, 4, 1280, 24


def randn(*shape, dtype=torch.float32):
    return torch.randn(shape, dtype=dtype, device="cuda")


def per_token(*shape, dtype=torch.float32):
    return randn(1, TOKENS, *shape, dtype=dtype)


def outputs_and_gradients(function, arguments):
    leaves = [x.clone().requires_grad_() if torch.is_tensor(x) else x for x in arguments]
    outputs = function(*leaves)
    outputs = outputs if isinstance(outputs, tuple) else (outputs,)
    torch.manual_seed(1)
    torch.autograd.backward(outputs, [randn(*out.shape, dtype=out.dtype) for out in outputs])
    return [*outputs, *(leaf.grad for leaf in leaves if torch.is_tensor(leaf))]


def assert_matches(function, expected_function, *arguments):
    ours = outputs_and_gradients(function, arguments)
    theirs = outputs_and_gradients(expected_function, arguments)
    for value, expected in zip(ours, theirs, strict=True):
        rtol = 2**-7 if value.dtype == torch.bfloat16 else 1e-4
        torch.testing.assert_close(value, expected, atol=1e-4, rtol=rtol)


def test_expand_to_mhc():
    x = per_token(HIDDEN, dtype=torch.bfloat16)
    assert_matches(ops.expand_to_mhc, reference.expand_to_mhc_ref, x, STREAMS)


def test_head_compute_mix():
    arguments = (per_token(STREAMS), randn(1), randn(STREAMS), 0.01)
    assert_matches(ops.mhc_head_compute_mix, reference.mhc_head_compute_mix_ref, *arguments)


def test_pre_split_mixes():
    arguments = (per_token(MIXES), randn(3), randn(MIXES), STREAMS, 2.0, 0.01)
    assert_matches(ops.mhc_pre_split_mixes, reference.mhc_pre_split_mixes_ref, *arguments)


def test_sinkhorn_normalize():
    x = per_token(STREAMS, STREAMS)
    assert_matches(ops.sinkhorn_normalize, reference.sinkhorn_normalize_ref, x, 10, 1e-6)


def test_pre_apply_mix():
    arguments = (per_token(STREAMS, HIDDEN, dtype=torch.bfloat16), per_token(STREAMS, 1))
    assert_matches(ops.mhc_pre_apply_mix, reference.mhc_pre_apply_mix_ref, *arguments)


def post_arguments():
    x = per_token(HIDDEN, dtype=torch.bfloat16)
    residual = per_token(STREAMS, HIDDEN, dtype=torch.bfloat16)
    return x, residual, per_token(STREAMS, 1), per_token(STREAMS, STREAMS)


def test_post():
    assert_matches(ops.mhc_post, reference.mhc_post_ref, *post_arguments())


def norm_arguments():
    residual = per_token(STREAMS, HIDDEN, dtype=torch.bfloat16)
    return residual, randn(MIXES, STREAMS * HIDDEN) * 1e-4


def test_pre_norm_fn():
    def unfused(*arguments):
        return ops.mhc_pre_norm_fn(*arguments, fuse_grad_acc=False)

    arguments = (*norm_arguments(), 1 + randn(STREAMS * HIDDEN) * 0.1, 1e-6)
    ours = outputs_and_gradients(unfused, arguments)
    theirs = outputs_and_gradients(reference.mhc_pre_norm_fn_ref, arguments)
    # The products are TF32's, and these four differ greatly in size.
    for value, expected in zip(ours, theirs, strict=True):
        last_place = 2**-7 if value.dtype == torch.bfloat16 else 0
        atol = 1e-3 * float(expected.abs().max())
        torch.testing.assert_close(value, expected, atol=atol, rtol=last_place)


def test_pre_big_fuse():
    (residual, fn), scale, base = norm_arguments(), randn(3) * 0.1, randn(MIXES) * 0.1
    post, comb, layer_input = ops.mhc_pre_big_fuse(
        residual, fn, scale, base, 1e-6, 1e-6, 1e-6, 1.0, 10
    )
    mixes = reference.mhc_pre_norm_fn_ref(residual, fn, None, 1e-6)
    pre, expected_post, logits = reference.mhc_pre_split_mixes_ref(
        mixes, scale, base, STREAMS, 1.0, 1e-6
    )
    torch.testing.assert_close(post, expected_post)
    torch.testing.assert_close(comb, reference.sinkhorn_normalize_ref(logits, 10, 1e-6))
    torch.testing.assert_close(layer_input, reference.mhc_pre_apply_mix_ref(residual, pre))


def test_multilayer_recompute():
    """Its kernel reaches the tensors through tables of their addresses."""
    x, residual, post, comb = post_arguments()
    mixes = [per_token(STREAMS, 1), per_token(STREAMS, 1)]
    inputs, next_residual = [torch.empty_like(x), torch.empty_like(x)], torch.empty_like(residual)
    ops.mhc_multilayer_recompute(residual, mixes, [x], [post], [comb], inputs, [next_residual])
    torch.testing.assert_close(next_residual, reference.mhc_post_ref(x, residual, post, comb))
    for value, source, mix in zip(inputs, (residual, next_residual), mixes, strict=True):
        torch.testing.assert_close(value, reference.mhc_pre_apply_mix_ref(source, mix))
