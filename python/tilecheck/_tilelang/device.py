"""What TileLang asks about the GPU, answered for the simulated one."""

from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

from tilecheck import _native
from tilecheck._compilers import find_hook
from tilecheck._streams import simulated_torch
from tilecheck._tilelang.patching import overridden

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


def _target() -> Any:
    return find_hook("tvm.target:Target")({"kind": "cuda", "arch": architecture()})


def _attribute(attr: int, device_id: int = 0) -> int:
    return _native.device_attribute(attr)


def _properties(device_id: int = 0) -> SimpleNamespace:
    fields = {name: _attribute(attribute) for name, attribute in _PROPERTIES.items()}
    return SimpleNamespace(name=_native.device_properties()["name"], **fields)


@contextmanager
def _detecting_our_target() -> Iterator[None]:
    register = find_hook("tilelang.backend.target:register_target_detector")
    before = find_hook("tilelang.backend.target:_TARGET_DETECTORS")["cuda"].detect
    register("cuda", _target, override=True)
    try:
        yield
    finally:
        register("cuda", before, override=True)


@contextmanager
def hooks() -> Iterator[None]:
    driver = "tilelang.carver.arch.driver.cuda_driver"
    with (
        _detecting_our_target(),
        overridden("tilelang.cuda.target:_detect_torch_cuda_arch", architecture),
        overridden(f"{driver}:get_cuda_device_properties", _properties),
        overridden(f"{driver}:get_device_attribute", _attribute),
        # The profiler must not make its inputs on a real GPU.
        overridden("tilelang.utils.device:IS_CUDA", simulated_torch() is not None),
    ):
        yield
