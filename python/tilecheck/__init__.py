"""Runs Triton, TileLang and CUDA kernels on a simulated GPU, and reports their faults."""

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
