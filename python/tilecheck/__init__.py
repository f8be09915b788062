"""Runs Triton, TileLang and CUDA kernels on a simulated GPU, and reports their faults."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tilecheck._kernels import Kernel, Module
    from tilecheck._native import version as __version__
    from tilecheck._results import (
        Error,
        Finding,
        KernelError,
        KernelWarning,
        Launch,
        Location,
        UnsupportedError,
        UntestedVersionWarning,
    )
    from tilecheck._runs import Run, simulate
    from tilecheck._tensor_maps import TensorMap

__all__ = [
    "Error",
    "Finding",
    "Kernel",
    "KernelError",
    "KernelWarning",
    "Launch",
    "Location",
    "Module",
    "Run",
    "TensorMap",
    "UnsupportedError",
    "UntestedVersionWarning",
    "__version__",
    "simulate",
]

# pytest imports this package for its plugin in every run, so nothing is loaded until it is used.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name == "__version__":
            return importlib.import_module("tilecheck._native").version
        for part in ("_results", "_runs", "_tensor_maps", "_kernels") if name in __all__ else ():
            if name in vars(module := importlib.import_module(f"tilecheck.{part}")):
                return globals().setdefault(name, vars(module)[name])
        raise AttributeError(f"module 'tilecheck' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
