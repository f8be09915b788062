"""Puts the host's kernels into the dispatcher, and mends the few calls that go around it."""

import functools
import warnings
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_map_only

from . import compiling, device, kernels

# They launch nothing: they make views, allocate, or choose.
_LEFT_ALONE = frozenset(
    "_efficientzerotensor _fused_sdp_choice _nested_view_from_buffer _reshape_alias "
    "_use_cudnn_ctc_loss _use_miopen_ctc_loss as_strided empty empty_strided is_set_to "
    "record_stream resize_ set_ unfold view view_as_complex view_as_real".split()
)
# They serve every device, and on this one would choose cuDNN or launch a kernel themselves.
_COMPUTED_WHOLE = ("convolution", "_convolution")
_RECURRENT = ("lstm.input", "lstm.data", "gru.input", "gru.data", "lstm_cell", "gru_cell")


@functools.cache
def install() -> torch.library.Library:
    """The result holds the overrides, for the rest of the process."""
    device.host_framework()
    library = torch.library.Library("aten", "IMPL")

    def override(name: str, kernel: Callable[..., Any], *keys: str) -> None:
        for key in keys:
            library.impl(name, kernel, key, allow_override=True)

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Warning only once for all operators")
        for name in (*_operators_with_cuda_kernels(), *_COMPUTED_WHOLE):
            override(name, functools.partial(kernels.run_on_host, f"aten::{name}"), "CUDA")
        override("copy_", kernels.copy, "CUDA")
        override("scaled_dot_product_attention", _attention, "CUDA", "AutogradCUDA")
        for name in _RECURRENT:
            override(name, functools.partial(_by_way_of_the_cpu, name), "CUDA", "AutogradCUDA")
    compiling.hide_from_dynamo(kernels.run_on_host, kernels.copy, _attention, _by_way_of_the_cpu)
    compiling.adapt_inductor()

    torch._tensor_str._tensor_str = functools.partial(_text_of, torch._tensor_str._tensor_str)
    for name in ("_prepare_profiler", "_enable_profiler"):
        start = getattr(torch.autograd.profiler, name)
        setattr(torch.autograd.profiler, name, functools.partial(_without_cupti, start))
    torch.backends.cudnn.enabled = False
    # NVML would count the machine's real GPUs.
    torch.cuda._device_count_nvml = lambda: -1
    # Tests keep a stream busy to expose a race. Here races are found by order, not by time.
    torch._C._cuda_sleep = lambda cycles: None
    return library


def _operators_with_cuda_kernels() -> list[str]:
    names = torch._C._dispatch_get_registrations_for_dispatch_key("CUDA")
    own = (name.removeprefix("aten::") for name in names if name.startswith("aten::"))
    return [name for name in own if name.partition(".")[0] not in _LEFT_ALONE]


def _attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None = None,
    dropout: float = 0.0,
    is_causal: bool = False,
    **options: Any,
) -> Tensor:
    """PyTorch's plain backend, whichever was asked for: the others exist only as GPU kernels."""
    if mask is not None and mask.dtype == torch.bool:
        mask = torch.zeros_like(mask, dtype=query.dtype).masked_fill(~mask, -torch.inf)
    plain = torch.ops.aten._scaled_dot_product_attention_math
    result: Tensor = plain(query, key, value, mask, dropout, is_causal, **options)[0]
    return result


def _by_way_of_the_cpu(name: str, /, *arguments: Any) -> Any:
    """Autograd follows both copies."""
    family, _, overload = name.partition(".")
    function = getattr(getattr(torch.ops.aten, family), overload or "default")
    return tree_map_only(
        Tensor, Tensor.cuda, function(*tree_map_only(Tensor, Tensor.cpu, arguments))
    )


def _text_of(original: Callable[[Tensor, int], str], tensor: Tensor, indent: int) -> str:
    is_plain = type(tensor) in (Tensor, torch.nn.Parameter) and torch._C._has_storage(tensor)
    if is_plain and tensor.is_cuda and tensor.data_ptr() != 0:
        tensor = kernels.for_printing(tensor)
    return original(tensor, indent)


def _without_cupti(
    start: Callable[..., Any], config: Any, activities: Any, *rest: Any, **named: Any
) -> Any:
    """It is a closed library, and crashes on the stand-in."""
    cuda = torch.profiler.ProfilerActivity.CUDA
    if cuda in activities:
        warnings.warn("on tilecheck's simulator, torch.profiler records no kernels", stacklevel=1)
    return start(
        config, {*activities, torch.profiler.ProfilerActivity.CPU} - {cuda}, *rest, **named
    )
