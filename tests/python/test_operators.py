"""Our operators, against PyTorch's."""

import numpy as np
import pytest
import torch
from torch.nn import functional
from torch.testing import assert_close

import tilecheck
from tilecheck import operators

BF16 = {"rtol": 2e-2, "atol": 2e-2}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def normal(*shape, dtype=torch.bfloat16, scale=1.0):
    return (torch.randn(shape) * scale).to(dtype)


def weights(*shape):
    return normal(*shape, scale=shape[-1] ** -0.5)


def causal_attention(q, k, v):
    q, k, v = (tensor.transpose(1, 2) for tensor in (q, k, v))
    out = functional.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)
    return out.transpose(1, 2)


def test_numpy_arrays_give_numpy_arrays():
    a = np.arange(100, dtype=np.float32)
    assert (operators.vector_add(a, a) == 2 * a).all()


def test_row_operators():
    x, gains = normal(5, 300, dtype=torch.float32), normal(300, dtype=torch.float32)
    assert_close(operators.softmax(x), x.softmax(1))
    assert_close(
        operators.rms_norm(x, gains, epsilon=0.5), functional.rms_norm(x, [300], gains, 0.5)
    )
    assert_close(operators.row_reduce(x, "max", threads="serial"), x.amax(1))


def test_moe_skips_padding_and_takes_no_tokens():
    x, factors = normal(6, 256), torch.rand(3, 2)
    positions = torch.tensor([[0, 5], [-1, 2], [-1, -1]], dtype=torch.int32)
    expected = (x[positions].float() * (factors * (positions >= 0))[..., None]).sum(1)
    assert_close(operators.moe_reduce_fused(x, positions, factors), expected.bfloat16())
    assert operators.moe_reduce_fused(x, positions, sf=torch.ones(1)).dtype == torch.float8_e4m3fn
    with tilecheck.simulate() as run:
        assert operators.moe_reduce_fused(x, positions[:0]).shape == (0, 256)
    assert run.launches == []


@pytest.mark.parametrize("split", [None, "split_k"])
def test_gemm(split):
    a, b, bias = normal(70, 520), weights(40, 520), normal(40)
    expected = functional.gelu(a.float() @ b.float().T + bias).bfloat16()
    assert_close(operators.gemm(a, b, bias=bias, gelu=True, split=split), expected, **BF16)


def test_hc_prenorm_and_its_parts():
    a, b = normal(13, 512), weights(24, 512).float()
    d, squares = operators.hc_prenorm(a, b)
    assert_close(d, a.float() @ b.T, rtol=1e-4, atol=1e-4)
    assert_close(squares, a.float().square().sum(1))
    parts, _ = operators.hc_prenorm(a, b, mode="partial", num_splits=2)
    assert_close(parts.sum(0), d, rtol=1e-4, atol=1e-4)


def test_attention():
    q, k, v = normal(1, 70, 4, 32), normal(1, 70, 2, 32), normal(1, 70, 2, 32)
    assert_close(operators.attention(q, k, v), causal_attention(q, k, v), **BF16)


def test_small_model():
    x, b_up, b_down = normal(9, 64), normal(128), normal(64)
    w_up, w_down, lm_head = weights(128, 64), weights(64, 128), weights(50, 64)
    hidden = x + functional.linear(
        functional.gelu(functional.linear(x, w_up, b_up)), w_down, b_down
    )
    logits = operators.small_model(
        x, w_up=w_up, b_up=b_up, w_down=w_down, b_down=b_down, lm_head=lm_head
    )
    assert_close(logits, hidden.float() @ lm_head.float().T, rtol=4e-2, atol=4e-2)


def test_the_decoder_block_matches_pytorchs():
    width, heads, kv_heads, size = 128, 4, 2, 32
    x = normal(2, 37, width)
    block = {
        name: 1 + normal(width, scale=0.1) for name in ("attention_norm", "mlp_norm", "final_norm")
    }
    block |= {"w_q": weights(heads, size, width), "w_out": weights(width, heads * size)}
    block |= {name: weights(kv_heads, size, width) for name in ("w_k", "w_v")}
    block |= {
        "w_up": weights(256, width),
        "w_down": weights(width, 256),
        "lm_head": weights(90, width),
    }
    hidden, logits = operators.decoder(x, **block)

    exact = {name: tensor.float() for name, tensor in block.items()}

    def norm(tensor, name):
        return functional.rms_norm(tensor, [width], exact[name], 1e-6)

    normed = norm(x.float(), "attention_norm")
    q, k, v = (torch.einsum("btw,hsw->bths", normed, exact[w]) for w in ("w_q", "w_k", "w_v"))
    y = x + causal_attention(q, k, v).flatten(2) @ exact["w_out"].T
    expected = y + functional.gelu(norm(y, "mlp_norm") @ exact["w_up"].T) @ exact["w_down"].T
    assert_close(hidden.float(), expected, **BF16)
    assert_close(logits, norm(expected, "final_norm") @ exact["lm_head"].T, **BF16)


@pytest.mark.parametrize(
    ("weight", "complaint"),
    [(normal(9), "weight"), (normal(8, dtype=torch.float64), "weight.*float64"), (3, "weight")],
)
def test_a_wrong_argument_is_named_and_nothing_is_written(weight, complaint):
    out = torch.zeros(2, 8, dtype=torch.bfloat16)
    with pytest.raises((ValueError, TypeError), match=complaint):
        operators.rms_norm(normal(2, 8), weight, out=out)
    assert not out.any()
