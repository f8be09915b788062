"""Where PyTorch's CPU kernel of an operator is missing, or differs from its CUDA kernel."""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from tilecheck._results import UnsupportedError

aten = torch.ops.aten
Function = Callable[..., Any]

# A GPU adds their 16-bit products in float32. Most CPUs are also far quicker so.
SUMMED_IN_FLOAT32 = frozenset(
    "_addmm_activation _convolution addbmm addbmm_ addmm addmm_ addmv addmv_ baddbmm baddbmm_ bmm "
    "convolution convolution_backward dot mm vdot".split()
)


def wider(dtype: torch.dtype) -> torch.dtype:
    """One that holds every value of this type, and that every CPU kernel takes."""
    if dtype.is_floating_point and dtype.itemsize < 4 and not str(dtype).endswith("_x2"):
        return torch.float32
    if dtype in (torch.uint16, torch.uint32):
        return torch.int64
    return torch.complex64 if dtype == torch.complex32 else dtype


def _widened(tensor: Any) -> Any:
    return tensor.to(wider(tensor.dtype)) if isinstance(tensor, Tensor) else tensor


def _into(out: Tensor | None, result: Tensor) -> Tensor:
    return result if out is None else out.resize_(result.shape).copy_(result)


def _divide(overload: Any, /, **arguments: Any) -> Any:
    """A GPU multiplies by a number's reciprocal, and quantisers are tested to the last bit."""
    dividend, divisor = arguments["self"], arguments["other"]
    is_true_division = arguments.get("rounding_mode") is None
    if not (is_true_division and isinstance(dividend, Tensor) and isinstance(divisor, int | float)):
        return _divide_integers(overload, **arguments)
    reciprocal = torch.tensor(divisor, dtype=torch.float64, device="cpu").reciprocal().item()
    if overload._opname == "div_":
        return dividend.mul_(reciprocal)
    return torch.mul(dividend, reciprocal, out=arguments.get("out"))


def _divide_integers(overload: Any, /, **arguments: Any) -> Any:
    """A GPU gives some number for an integer over zero, which references go on to mask."""
    try:
        return overload(**arguments)
    except RuntimeError as error:
        if "ZeroDivisionError" not in str(error) or not isinstance(arguments["other"], Tensor):
            raise
    if overload._opname.endswith("_"):
        raise ZeroDivisionError(f"{overload} divides an integer by zero, in place")
    return overload(**arguments | {"other": arguments["other"] + (arguments["other"] == 0)})


def _copy(overload: Any, /, **arguments: Any) -> Any:
    """A GPU saturates a number that is too large for an integer, and has its own rule for NaN."""
    target, source = arguments["self"], arguments["src"]
    if target.dtype not in (torch.int32, torch.int64) or not source.is_floating_point():
        return overload(**arguments)
    limits = torch.iinfo(target.dtype)
    of_nan = limits.min if 8 in (source.dtype.itemsize, target.dtype.itemsize) else 0
    source = source.double()
    result = source.nan_to_num(of_nan).clamp(min=limits.min).to(target.dtype)
    return target.copy_(result.masked_fill(source >= limits.max, limits.max))


def _softmax(overload: Any, /, **arguments: Any) -> Any:
    if arguments["half_to_float"]:
        arguments |= {"self": arguments["self"].float(), "half_to_float": False}
    return overload(**arguments)


def _softmax_backward(overload: Any, /, **arguments: Any) -> Any:
    wanted, given = arguments["input_dtype"], arguments["grad_output"].dtype
    result = overload(**arguments | {"input_dtype": given})
    return result if overload._overloadname == "out" else result.to(wanted)


def _layer_norm(overload: Any, /, **arguments: Any) -> Any:
    """A GPU keeps the mean and the deviation in float32."""
    result, mean, scale = overload(**{name: _widened(value) for name, value in arguments.items()})
    return result.to(arguments["input"].dtype), mean, scale


def _norm_backward(overload: Any, /, **arguments: Any) -> Any:
    function = overload if _has_cpu_kernel(overload) else _decomposition(overload)
    results = function(*map(_widened, arguments.values()))
    dtype = arguments["input"].dtype
    return tuple(None if result is None else result.to(dtype) for result in results)


def _product(overload: Any, /, **arguments: Any) -> Any:
    """mm and its like. Only a GPU takes an `out_dtype`."""
    if "out_dtype" not in arguments:
        return overload(**arguments)
    dtype, out = arguments.pop("out_dtype"), arguments.pop("out", None)
    wide = {name: _widened(value) for name, value in arguments.items()}
    return _into(out, overload.overloadpacket.default(**wide).to(dtype))


def _scaled(matrix: Tensor, scale: Tensor) -> Tensor:
    """One scale for the matrix, for each row or column, or for each block of 128."""
    scale = scale.float()
    if scale.numel() == 1:
        return matrix.float() * scale.reshape(())
    for axis, size in enumerate(matrix.shape):
        if scale.dim() == matrix.dim() and scale.shape[axis] in (1, size):
            continue
        if scale.dim() != matrix.dim() or not 0 <= scale.shape[axis] - -(-size // 128) < 4:
            raise UnsupportedError(
                f"scales of shape {tuple(scale.shape)} for a matrix of {tuple(matrix.shape)}"
            )
        scale = scale.repeat_interleave(128, axis).narrow(axis, 0, size)
    return matrix.float() * scale


def _scaled_product(overload: Any, /, **arguments: Any) -> Any:
    result = _scaled(arguments["self"], arguments["scale_a"]) @ _scaled(
        arguments["mat2"], arguments["scale_b"]
    )
    if arguments.get("bias") is not None:
        result += arguments["bias"]
    dtype = arguments.get("out_dtype") or arguments["self"].dtype
    if dtype.itemsize == 1:
        if arguments.get("scale_result") is not None:
            result *= arguments["scale_result"]
        result.clamp_(torch.finfo(dtype).min, torch.finfo(dtype).max)
    return _into(arguments.get("out"), result.to(dtype))


def _histogram(overload: Any, /, **arguments: Any) -> Any:
    """Only a GPU counts integers, as routers do."""
    values = arguments["self"]
    if values.is_floating_point():
        return overload(**arguments)
    out = arguments.pop("out", None)
    return _into(out, aten.histc.default(**arguments | {"self": values.double()}).to(values.dtype))


_SUBSTITUTES: dict[str, Function] = {
    **dict.fromkeys(("div", "div_"), _divide),
    **dict.fromkeys(("floor_divide", "fmod", "remainder"), _divide_integers),
    **dict.fromkeys(("_softmax", "_log_softmax"), _softmax),
    **dict.fromkeys(("_softmax_backward_data", "_log_softmax_backward_data"), _softmax_backward),
    **dict.fromkeys(("native_layer_norm_backward", "_fused_rms_norm_backward"), _norm_backward),
    **dict.fromkeys(("mm", "bmm", "addmm", "baddbmm"), _product),
    "native_layer_norm": _layer_norm,
    "_scaled_mm": _scaled_product,
    "copy_": _copy,
    "histc": _histogram,
}


def _has_cpu_kernel(overload: Any) -> bool:
    return bool(torch._C._dispatch_has_computed_kernel_for_dispatch_key(overload.name(), "CPU"))


def _decomposition(overload: Any) -> Function:
    from torch._decomp import decomposition_table

    if overload not in decomposition_table:
        raise UnsupportedError(f"PyTorch can compute {overload.name()} only on a GPU")
    function: Function = decomposition_table[overload]
    return function


def _decomposed(overload: Any, /, **arguments: Any) -> Any:
    """A decomposition has its own names for the positional arguments."""
    names = [argument.name for argument in overload._schema.arguments if not argument.kwarg_only]
    positional = [arguments.pop(name) for name in names if name in arguments]
    return _decomposition(overload)(*positional, **arguments)


def function_for(family: str, overload: Any) -> Function:
    """What computes an overload on CPU tensors, from its arguments by name."""
    if family in _SUBSTITUTES:
        return functools.partial(_SUBSTITUTES[family], overload)
    if _has_cpu_kernel(overload):
        function: Function = overload
        return function
    return functools.partial(_decomposed, overload)
