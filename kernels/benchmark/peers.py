"""What a user would run instead: each operator in plain PyTorch. Outputs are in manifest order."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

Outputs = tuple[Tensor, ...]
EPSILON = 1e-6


def vector_add(a: Tensor, b: Tensor) -> Outputs:
    return (a + b,)


def row_reduce(x: Tensor, reduction: str = "sum") -> Outputs:
    return (x.sum(1, dtype=torch.float32) if reduction == "sum" else x.amax(1).float(),)


def softmax(x: Tensor) -> Outputs:
    return (x.softmax(1),)


def rms_norm(x: Tensor, weight: Tensor) -> Outputs:
    return (functional.rms_norm(x, weight.shape, weight, EPSILON),)


def moe_reduce_fused(x: Tensor, token_topk_to_pos: Tensor, topk_weights: Tensor) -> Outputs:
    weights = torch.where(token_topk_to_pos >= 0, topk_weights, 0.0)
    rows = x[token_topk_to_pos.clamp(min=0)]
    return ((rows * weights.unsqueeze(2)).sum(1).to(x.dtype),)


def gemm(
    a: Tensor,
    b: Tensor,
    bias: Tensor | None = None,
    residual: Tensor | None = None,
    gelu: bool = False,
) -> Outputs:
    if len(a) == 1:
        out = functional.linear(a[0], b[0], bias).unsqueeze(0)
    else:
        out = a @ b.mT if bias is None else a @ b.mT + bias
    out = functional.gelu(out) if gelu else out
    return (out if residual is None else out + residual,)


def hc_prenorm(a: Tensor, b: Tensor) -> Outputs:
    wide = a.float()
    return wide @ b.T, wide.square().sum(1)


def attention(q: Tensor, k: Tensor, v: Tensor) -> Outputs:
    by_head = (tensor.transpose(1, 2) for tensor in (q, k, v))
    grouped = q.shape[2] != k.shape[2]
    out = functional.scaled_dot_product_attention(*by_head, is_causal=True, enable_gqa=grouped)
    return (out.transpose(1, 2),)


def logits_of(hidden: Tensor, lm_head: Tensor) -> Tensor:
    logits = torch.mm(hidden.flatten(0, -2), lm_head.T, out_dtype=torch.float32)
    return logits.unflatten(0, hidden.shape[:-1])


def small_model(x: Tensor, **w: Tensor) -> Outputs:
    inner = functional.gelu(functional.linear(x, w["w_up"], w["b_up"]))
    return (logits_of(x + functional.linear(inner, w["w_down"], w["b_down"]), w["lm_head"]),)


def decoder(x: Tensor, **w: Tensor) -> Outputs:
    (normed,) = rms_norm(x, w["attention_norm"])
    q, k, v = (
        (normed @ w[name].flatten(0, 1).T).unflatten(2, w[name].shape[:2])
        for name in ("w_q", "w_k", "w_v")
    )
    y = x + attention(q, k, v)[0].flatten(2) @ w["w_out"].T
    hidden = y + functional.gelu(rms_norm(y, w["mlp_norm"])[0] @ w["w_up"].T) @ w["w_down"].T
    return hidden, logits_of(rms_norm(hidden, w["final_norm"])[0], w["lm_head"])


EAGER: dict[str, Callable[..., Outputs]] = {
    function.__name__: function
    for function in (
        vector_add,
        row_reduce,
        softmax,
        rms_norm,
        moe_reduce_fused,
        gemm,
        hc_prenorm,
        attention,
        small_model,
        decoder,
    )
}

# The options that change what is computed, and not only how.
MEANINGFUL_OPTIONS = ("gelu", "reduction")
