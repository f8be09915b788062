"""What Triton asks of a GPU's driver."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import Any

from tilecheck import _native
from tilecheck._compilers import find_hook, replaced
from tilecheck._kernels import Kernel, Module
from tilecheck._streams import current_stream, simulated_torch
from tilecheck._triton.autotuning import count_instructions
from tilecheck._triton.launcher import Launcher

_ptx_being_loaded: ContextVar[str] = ContextVar("ptx")


def loading_ptx() -> AbstractContextManager[None]:
    """Triton hands its driver the cubin alone, and the simulator needs the PTX."""
    init_handles = find_hook("triton.compiler.compiler:CompiledKernel._init_handles")

    def init_with_ptx(kernel: Any) -> None:
        if kernel.module is not None:
            return
        _ptx_being_loaded.set(kernel.asm["ptx"])
        try:
            init_handles(kernel)
        finally:
            kernel._module_pid = None  # or it would ask whichever driver is active to unload it

    owner = find_hook("triton.compiler.compiler:CompiledKernel")
    return replaced(owner, "_init_handles", init_with_ptx)


class _DeviceIndex(int):
    """Device 0, but another key in Triton's caches, which may hold a real GPU's kernels."""

    def __hash__(self) -> int:
        return hash("tilecheck")


class _Utilities:
    def get_device_properties(self, device: int) -> dict[str, int]:
        properties = _native.device_properties()
        return {
            "max_shared_mem": properties["shared_bytes_per_block"],
            "max_num_regs": properties["registers_per_sm"],
            "multiprocessor_count": properties["sm_count"],
            "warpSize": 32,
        }

    def load_binary(
        self, name: str, cubin: bytes, shared: int, device: int
    ) -> tuple[Module, Kernel, int, int, int]:
        module = Module(_ptx_being_loaded.get(), cubin=cubin)
        registers, most_threads = module._native.resources(name)
        return module, module.kernel(name), registers, 0, most_threads

    def unload_module(self, module: object) -> None:
        """Only a real GPU's modules get here, and those are left loaded."""

    def set_printf_fifo_size(self, size: int) -> None:
        """The simulator drops no output."""


class _Clock:
    """What triton.testing.do_bench uses of torch.cuda. It times the simulator, not a GPU."""

    class Event:
        def __init__(self, enable_timing: bool = False) -> None:
            self._seconds = 0.0

        def record(self) -> None:
            self._seconds = time.perf_counter()

        def elapsed_time(self, end: "_Clock.Event") -> float:
            return (end._seconds - self._seconds) * 1000

    @staticmethod
    def synchronize() -> None:
        """A launch has ended by the time that it returns."""


class Driver:
    utils = _Utilities()
    launcher_cls = Launcher

    def is_active(self) -> bool:
        return True

    def get_current_device(self) -> int:
        return _DeviceIndex(0)

    def set_current_device(self, device: int) -> None:
        if device != 0:
            raise ValueError(f"the simulator has one device, and none is numbered {device}")

    def get_current_stream(self, device: int | None = None) -> int:
        return current_stream()

    def get_device_capability(self, device: int | None = None) -> tuple[int, int]:
        return divmod(_native.device_properties()["capability"], 10)

    def get_current_target(self) -> Any:
        target = find_hook("triton.backends.compiler:GPUTarget")
        return target("cuda", _native.device_properties()["capability"], 32)

    def get_active_torch_device(self) -> Any:
        import torch

        return torch.device("cuda", 0) if simulated_torch() else torch.device("cpu")

    def get_device_interface(self) -> Any:
        torch = simulated_torch()
        return torch.cuda if torch else _Clock

    def get_benchmarker(self) -> Callable[..., Any]:
        return count_instructions

    def get_empty_cache_for_benchmark(self) -> None:
        """No cache is timed, so none needs emptying."""

    def clear_cache(self, cache: None) -> None:
        """Likewise."""

    def map_python_to_cpp_type(self, name: str) -> Any:
        return find_hook("triton.backends.nvidia.driver:ty_to_cpp")(name)
