"""Whether an output is close enough to what it should be."""

from dataclasses import dataclass

import torch
from torch import Tensor

_INTEGERS = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}


@dataclass(frozen=True, kw_only=True)
class Tolerance:
    """Each element meets `ulps`, or `rtol` and `atol`; or the whole meets `calc_diff`.

    With none of them, an output must be equal byte for byte.
    """

    ulps: int | None = None  # 0 lets NaNs differ in payload, and zeros in sign
    rtol: float = 0  # |actual - expected| <= atol + rtol * |expected|
    atol: float = 0
    calc_diff: float = 0  # 1 - 2 sum(xy) / sum(x^2 + y^2)


def bits_of(tensor: Tensor) -> Tensor:
    """A view. Every operator takes integers, and compares them exactly."""
    return tensor.view(_INTEGERS[tensor.dtype.itemsize])


def _rank_of(tensor: Tensor) -> Tensor:
    """Neighbouring numbers differ by 1."""
    if not tensor.is_floating_point():
        return tensor.long()
    bits = bits_of(tensor)
    magnitude = (bits & torch.iinfo(bits.dtype).max).long()
    return magnitude.where(bits >= 0, -magnitude)


def _wrong_elements(actual: Tensor, expected: Tensor, used: Tensor, tolerance: Tolerance) -> Tensor:
    rounded = expected.to(actual.dtype)
    is_right = (bits_of(actual) == bits_of(rounded)) | ~used
    if tolerance == Tolerance():
        return ~is_right
    x, y = actual.double(), expected.double()
    is_right |= (x == y) | (x.isnan() & y.isnan())
    is_finite = x.isfinite() & y.isfinite()
    is_right |= is_finite & ((x - y).abs() <= tolerance.atol + tolerance.rtol * y.abs())
    if tolerance.ulps is not None:
        distance = (_rank_of(actual) - _rank_of(rounded)).abs()
        is_right |= is_finite & (distance >= 0) & (distance <= tolerance.ulps)
    if tolerance.calc_diff:
        x, y = x[used & is_finite], y[used & is_finite]
        if (x - y).square().sum() <= tolerance.calc_diff * (x.square() + y.square()).sum():
            is_right |= is_finite
    return ~is_right


def require_close(
    subject: str, name: str, actual: Tensor, expected: Tensor, used: Tensor, tolerance: Tolerance
) -> None:
    if actual.shape != expected.shape:
        raise AssertionError(
            f"{subject} has the shape {tuple(actual.shape)}, and not {tuple(expected.shape)}"
        )
    wrong = _wrong_elements(actual, expected, used, tolerance).nonzero()
    if len(wrong) == 0:
        return
    lines = [f"{subject} differs in {len(wrong)} of {actual.numel()} elements:"]
    for index in wrong[:4].tolist():
        found, wanted = actual[tuple(index)].item(), expected[tuple(index)].item()
        lines.append(f"  {name}{index} is {found}, and should be {wanted}")
    raise AssertionError("\n".join(lines))
