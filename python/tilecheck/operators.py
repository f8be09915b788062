"""tilecheck's own kernels, as functions on tensors. They run on the simulator.

Each returns new tensors of the library that made its first argument, PyTorch or NumPy, or fills
`out`. A wrong argument raises a ValueError that names it. docs/kernels.md has their contracts.
"""

from typing import Literal

from tilecheck._operator_calls import Tensor, call, empty

__all__ = [
    "attention",
    "decoder",
    "gemm",
    "hc_prenorm",
    "moe_reduce_fused",
    "rms_norm",
    "row_reduce",
    "small_model",
    "softmax",
    "vector_add",
]


def vector_add(a: Tensor, b: Tensor, *, out: Tensor | None = None) -> Tensor:
    out = empty(a, a.shape) if out is None else out
    call("vector_add", {"a": a, "b": b, "out": out})
    return out


def row_reduce(
    x: Tensor,
    reduction: Literal["sum", "max"] = "sum",
    *,
    threads: Literal["serial", "parallel"] = "parallel",
    out: Tensor | None = None,
) -> Tensor:
    """Of each row, in float32."""
    out = empty(x, x.shape[:1], "float32") if out is None else out
    call("row_reduce", {"x": x, "out": out}, reduction=reduction, threads=threads)
    return out


def softmax(x: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Of each row."""
    out = empty(x, x.shape) if out is None else out
    call("softmax", {"x": x, "out": out})
    return out


def rms_norm(
    x: Tensor, weight: Tensor, *, epsilon: float = 1e-6, out: Tensor | None = None
) -> Tensor:
    out = empty(x, x.shape) if out is None else out
    call("rms_norm", {"x": x, "weight": weight, "out": out}, epsilon=epsilon)
    return out


def moe_reduce_fused(
    x: Tensor,
    token_topk_to_pos: Tensor,
    topk_weights: Tensor | None = None,
    *,
    x_sf: Tensor | None = None,
    sf: Tensor | None = None,
    out: Tensor | None = None,
) -> Tensor:
    """Each token's weighted sum of rows of x. A position of -1 is skipped. `sf` makes it FP8."""
    if out is None:
        shape = (*token_topk_to_pos.shape[:1], *x.shape[1:])
        out = empty(x, shape, None if sf is None else "float8_e4m3fn")
    tensors = {"x": x, "token_topk_to_pos": token_topk_to_pos, "topk_weights": topk_weights}
    call("moe_reduce_fused", {**tensors, "x_sf": x_sf, "sf": sf, "out": out})
    return out


def gemm(
    a: Tensor,
    b: Tensor,
    *,
    bias: Tensor | None = None,
    gelu: bool = False,
    residual: Tensor | None = None,
    kernel: Literal[
        "automatic", "plain", "annotated", "hopper_small", "hopper_large"
    ] = "automatic",
    split: Literal["none", "split_k", "stream_k"] | None = None,
    deterministic: bool = True,
    out: Tensor | None = None,
) -> Tensor:
    """gelu(a @ b.mT + bias) + residual, with or without batches."""
    out = empty(a, (*a.shape[:-1], *b.shape[-2:-1])) if out is None else out
    tensors = {"a": a, "b": b, "bias": bias, "residual": residual, "out": out}
    call("gemm", tensors, gelu=gelu, kernel=kernel, split=split, deterministic=deterministic)
    return out


def hc_prenorm(
    a: Tensor,
    b: Tensor,
    *,
    mode: Literal["deterministic", "fast", "partial"] = "deterministic",
    num_splits: int | None = None,
) -> tuple[Tensor, Tensor]:
    """a @ b.T, and each row's sum of squares. In the partial mode, those of each split of K."""
    rows = ((num_splits or 0,) if mode == "partial" else ()) + tuple(a.shape[:1])
    d, sqr_sum = empty(a, (*rows, *b.shape[:1]), "float32"), empty(a, rows, "float32")
    call(
        "hc_prenorm", {"a": a, "b": b, "d": d, "sqr_sum": sqr_sum}, mode=mode, num_splits=num_splits
    )
    return d, sqr_sum


def attention(q: Tensor, k: Tensor, v: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Causal, on [batches, tokens, heads, size]."""
    out = empty(q, q.shape) if out is None else out
    call("attention", {"q": q, "k": k, "v": v, "out": out})
    return out


def small_model(
    x: Tensor, *, w_up: Tensor, b_up: Tensor, w_down: Tensor, b_down: Tensor, lm_head: Tensor
) -> Tensor:
    """The logits of linear, GELU, linear and residual."""
    logits = empty(x, (*x.shape[:-1], *lm_head.shape[:1]), "float32")
    layers = {"w_up": w_up, "b_up": b_up, "w_down": w_down, "b_down": b_down, "lm_head": lm_head}
    call("small_model", {"x": x, **layers, "logits": logits})
    return logits


def decoder(
    x: Tensor,
    *,
    attention_norm: Tensor,
    w_q: Tensor,
    w_k: Tensor,
    w_v: Tensor,
    w_out: Tensor,
    mlp_norm: Tensor,
    w_up: Tensor,
    w_down: Tensor,
    final_norm: Tensor,
    lm_head: Tensor,
    epsilon: float = 1e-6,
) -> tuple[Tensor, Tensor]:
    """The output of one block of a decoder, and the logits that follow from it."""
    hidden = empty(x, x.shape)
    logits = empty(x, (*x.shape[:-1], *lm_head.shape[:1]), "float32")
    tensors = {"x": x, "attention_norm": attention_norm, "w_q": w_q, "w_k": w_k, "w_v": w_v}
    tensors |= {"w_out": w_out, "mlp_norm": mlp_norm, "w_up": w_up, "w_down": w_down}
    tensors |= {"final_norm": final_norm, "lm_head": lm_head, "hidden": hidden, "logits": logits}
    call("decoder", tensors, epsilon=epsilon)
    return hidden, logits
