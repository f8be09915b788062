"""What TileLang asks about the GPU, answered for the simulated one."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from types import SimpleNamespace
from typing import Any

import torch

from tilecheck import _native
from tilecheck._compilers import find_hook
from tilecheck._streams import simulated_torch
from tilecheck._tilelang.patching import find_recent, overridden

# The fields of torch.cuda.get_device_properties, and their CUdevice_attribute.
_PROPERTIES = {
    "major": 75,
    "minor": 76,
    "multi_processor_count": 16,
    "max_threads_per_multi_processor": 39,
    "regs_per_multiprocessor": 82,
    "shared_memory_per_block": 8,
    "shared_memory_per_block_optin": 97,
    "shared_memory_per_multiprocessor": 81,
    "warp_size": 10,
    "L2_cache_size": 38,
}


def capability() -> int:
    return _native.device_properties()["capability"]


def architecture() -> str:
    return f"sm_{capability()}{'a' if capability() >= 90 else ''}"


def target() -> Any:
    return find_hook("tvm.target:Target")({"kind": "cuda", "arch": architecture()})


def _attribute(attr: int, device_id: int = 0) -> int:
    return _native.device_attribute(attr)


def _properties(device_id: int = 0) -> SimpleNamespace:
    fields = {name: _attribute(attribute) for name, attribute in _PROPERTIES.items()}
    return SimpleNamespace(name=_native.device_properties()["name"], **fields)


class _Overlay:
    """An object with some of its attributes replaced, for the eyes of one module."""

    def __init__(self, original: object, **attributes: object) -> None:
        vars(self).update(attributes, _original=original)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._original, name)


_TORCH_WITH_DEVICE = _Overlay(
    torch,
    cuda=_Overlay(
        torch.cuda,
        is_available=lambda: True,
        get_device_capability=lambda _device=0: divmod(capability(), 10),
        get_device_properties=_properties,
        synchronize=lambda _device=0: None,
    ),
)


@contextmanager
def _detecting_our_target() -> Iterator[None]:
    if find_recent("tilelang.utils.target:check_cuda_availability"):  # as in 0.1.9
        with (
            overridden("tilelang.utils.target:torch", _TORCH_WITH_DEVICE),
            overridden("tilelang.utils.target:check_cuda_availability", lambda: True),
        ):
            yield
        return
    register = find_hook("tilelang.backend.target:register_target_detector")
    before = find_hook("tilelang.backend.target:_TARGET_DETECTORS")["cuda"].detect
    register("cuda", target, override=True)
    try:
        with overridden("tilelang.cuda.target:_detect_torch_cuda_arch", architecture):
            yield
    finally:
        register("cuda", before, override=True)


@contextmanager
def hooks() -> Iterator[None]:
    driver = "tilelang.carver.arch.driver.cuda_driver"
    has_cuda = simulated_torch() is not None
    with (
        _detecting_our_target(),
        overridden(f"{driver}:get_cuda_device_properties", _properties),
        overridden(f"{driver}:get_device_attribute", _attribute),
        # The profiler must not make its inputs on a real GPU, nor wait for one.
        overridden("tilelang.utils.device:IS_CUDA", has_cuda),
        nullcontext() if has_cuda else overridden("tilelang.profiler:torch", _TORCH_WITH_DEVICE),
    ):
        yield
