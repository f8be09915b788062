"""Kernels in the manner of Triton's tutorials. Matrices are dense and row-major."""

# mypy: allow-untyped-decorators

import triton
import triton.language as tl
from triton.language import constexpr, tensor, tensor_descriptor
from triton.language.extra import libdevice


@triton.jit
def matmul(
    a: tensor,
    b: tensor,
    c: tensor,
    m: tensor,
    n: tensor,
    k: tensor,
    TILE_M: constexpr,
    TILE_N: constexpr,
    TILE_K: constexpr,
    PRECISION: constexpr,
) -> None:
    """c = a @ b.T"""
    rows = tl.program_id(0) * TILE_M + tl.arange(0, TILE_M)[:, None]
    columns = tl.program_id(1) * TILE_N + tl.arange(0, TILE_N)[None, :]
    sums = tl.zeros((TILE_M, TILE_N), tl.float32)
    for start in range(0, k, TILE_K):
        inner = start + tl.arange(0, TILE_K)
        left = tl.load(a + rows * k + inner[None, :], (rows < m) & (inner[None, :] < k), 0.0)
        right = tl.load(b + columns * k + inner[:, None], (columns < n) & (inner[:, None] < k), 0.0)
        sums = tl.dot(left, right, sums, input_precision=PRECISION)
    tl.store(c + rows * n + columns, sums, (rows < m) & (columns < n))


@triton.jit
def tma_matmul(
    a: tensor_descriptor,
    b: tensor_descriptor,
    c: tensor_descriptor,
    m: tensor,
    n: tensor,
    k: tensor,
    SPECIALISE: constexpr,
) -> None:
    """c = a @ b, by persistent blocks."""
    tile_m: constexpr = c.block_shape[0]
    tile_n: constexpr = c.block_shape[1]
    tile_k: constexpr = a.block_shape[1]
    across = tl.cdiv(n, tile_n)
    tiles = tl.cdiv(m, tile_m) * across
    for tile in tl.range(tl.program_id(0), tiles, tl.num_programs(0), warp_specialize=SPECIALISE):
        row = tile // across * tile_m
        column = tile % across * tile_n
        sums = tl.zeros((tile_m, tile_n), tl.float32)
        for step in range(tl.cdiv(k, tile_k)):
            sums = tl.dot(a.load([row, step * tile_k]), b.load([step * tile_k, column]), sums)
        c.store([row, column], sums.to(c.dtype))


@triton.jit
def device_tma_matmul(
    a: tensor, b: tensor, c: tensor, m: tensor, n: tensor, k: tensor, SPECIALISE: constexpr
) -> None:
    """As tma_matmul, with tensor maps that the kernel writes itself."""
    left = tl.make_tensor_descriptor(a, [m, k], [k, 1], [128, 32])
    right = tl.make_tensor_descriptor(b, [k, n], [n, 1], [32, 64])
    result = tl.make_tensor_descriptor(c, [m, n], [n, 1], [128, 64])
    tma_matmul(left, right, result, m, n, k, SPECIALISE)


@triton.jit
def attention(
    q: tensor,
    k: tensor,
    v: tensor,
    out: tensor,
    length: tensor,
    scale: tensor,
    TILE: constexpr,
    WIDTH: constexpr,
    CAUSAL: constexpr,
) -> None:
    """Attention with a running softmax, on arrays of heads x length x WIDTH."""
    features = tl.program_id(1) * length * WIDTH + tl.arange(0, WIDTH)[None, :]
    rows = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    queries = tl.load(q + rows * WIDTH + features, rows < length, 0.0)
    peak = tl.full((TILE,), float("-inf"), tl.float32)
    total = tl.zeros((TILE,), tl.float32)
    sums = tl.zeros((TILE, WIDTH), tl.float32)
    end = (tl.program_id(0) + 1) * TILE if CAUSAL else length
    for start in range(0, end, TILE):
        others = start + tl.arange(0, TILE)
        offsets = others[:, None] * WIDTH + features
        keys = tl.load(k + offsets, others[:, None] < length, 0.0)
        values = tl.load(v + offsets, others[:, None] < length, 0.0)
        visible = others[None, :] <= rows if CAUSAL else others[None, :] < length
        scores = tl.where(visible, tl.dot(queries, keys.T) * scale, float("-inf"))
        new_peak = tl.maximum(peak, tl.max(scores, 1))
        weights = tl.exp2(scores - new_peak[:, None])
        decay = tl.exp2(peak - new_peak)
        total = total * decay + tl.sum(weights, 1)
        sums = tl.dot(weights.to(values.dtype), values, sums * decay[:, None])
        peak = new_peak
    tl.store(out + rows * WIDTH + features, sums / total[:, None], rows < length)


@triton.jit
def row_of(width: tensor, BLOCK: constexpr) -> tuple[tensor, tensor]:
    """The offsets of this block's row, and which of them are inside it."""
    columns = tl.arange(0, BLOCK)
    return tl.program_id(0) * width + columns, columns < width


@triton.jit
def softmax(x: tensor, y: tensor, width: tensor, BLOCK: constexpr) -> None:
    offsets, inside = row_of(width, BLOCK)
    tl.store(y + offsets, tl.softmax(tl.load(x + offsets, inside, float("-inf")), 0), inside)


@triton.jit
def layer_norm(x: tensor, gain: tensor, y: tensor, width: tensor, BLOCK: constexpr) -> None:
    offsets, inside = row_of(width, BLOCK)
    row = tl.load(x + offsets, inside, 0.0).to(tl.float32)
    centred = tl.where(inside, row - tl.sum(row) / width, 0.0)
    deviation = tl.sqrt(tl.sum(centred * centred) / width + 1e-5)
    gains = tl.load(gain + tl.arange(0, BLOCK), inside)
    tl.store(y + offsets, centred / deviation * gains + 0.25, inside)


@triton.jit
def rms_norm(x: tensor, y: tensor, width: tensor, BLOCK: constexpr) -> None:
    offsets, inside = row_of(width, BLOCK)
    row = tl.load(x + offsets, inside, 0.0).to(tl.float32)
    tl.store(y + offsets, row * tl.rsqrt(tl.sum(row * row) / width + 1e-6), inside)


@triton.jit
def cumulative_sum(x: tensor, y: tensor, width: tensor, BLOCK: constexpr) -> None:
    offsets, inside = row_of(width, BLOCK)
    tl.store(y + offsets, tl.cumsum(tl.load(x + offsets, inside, 0.0), 0), inside)


@triton.jit
def compose(
    decay: tensor, value: tensor, next_decay: tensor, next_value: tensor
) -> tuple[tensor, tensor]:
    return decay * next_decay, value * next_decay + next_value


@triton.jit
def recurrence(x: tensor, y: tensor, width: tensor, BLOCK: constexpr) -> None:
    """y[i] = sigmoid(x[i]) y[i - 1] + x[i]"""
    offsets, inside = row_of(width, BLOCK)
    row = tl.load(x + offsets, inside, 0.0)
    _, states = tl.associative_scan((tl.sigmoid(row), row), 0, compose)
    tl.store(y + offsets, states, inside)


@triton.jit
def sort(x: tensor, y: tensor, width: tensor, BLOCK: constexpr) -> None:
    offsets, inside = row_of(width, BLOCK)
    tl.store(y + offsets, tl.sort(tl.load(x + offsets, inside, float("inf"))), inside)


@triton.jit
def gelu_dropout(x: tensor, y: tensor, width: tensor, BLOCK: constexpr) -> None:
    offsets, inside = row_of(width, BLOCK)
    row = tl.load(x + offsets, inside)
    gelu = 0.5 * row * (1 + libdevice.erf(row * 0.70710678))
    tl.store(y + offsets, tl.where(tl.rand(7, offsets) > 0.2, gelu / 0.8, 0.0), inside)
