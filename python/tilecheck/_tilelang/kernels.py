"""Gives TileLang's JITKernel an adapter for the simulator.

TileLang and its users keep kernels for as long as they like, so the choice is made at each call: a
GPU's kernel that is called inside a block is compiled again for the simulator, and the reverse.
"""

import functools
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tilelang
import torch

from tilecheck._compilers import find_hook
from tilecheck._results import Error, KernelWarning
from tilecheck._streams import simulated_torch
from tilecheck._tilelang import device
from tilecheck._tilelang.compiler import compile_function
from tilecheck._tilelang.interpreter import Node
from tilecheck._tilelang.patching import find_recent, overridden, wrapped
from tilecheck._tilelang.program import Program

_JITKernel = find_hook("tilelang.jit.kernel:JITKernel")
_Artifact = find_hook("tilelang.engine.param:CompiledArtifact")
_parameters_of = find_hook("tilelang.engine.lower:extrac_params")
_declare_outputs = find_recent("tilelang.jit.abi:prepare_tvm_ffi_callee_allocated_outputs")
_BaseAdapter: Any = find_hook("tilelang.jit.adapter:BaseKernelAdapter")

_open_blocks = 0


class _Adapter(_BaseAdapter):  # type: ignore[misc]
    def __init__(self, kernel: Any, function: Node, out_idx: Any) -> None:
        self.prim_func = function
        # TVM's name for a CUDA target with no GPU to ask.
        self.target = device.target() if kernel.target.attrs["arch"] == "sm_50" else kernel.target
        self._kernel = kernel
        self.params = _parameters_of(function)
        self.result_idx = self._legalize_result_idx(out_idx)
        if _declare_outputs is not None:
            function, _ = _declare_outputs(
                function, self.result_idx or None, supports_callee_allocated_outputs=True
            )
        self._compiled = compile_function(function, self.target, _options_of(kernel))
        self._program = Program(function, self.result_idx, self._compiled)
        self.kernel_global_source = self._compiled.cuda
        self.func = self._convert_torch_func()

    def artifact(self) -> Any:
        compiled = self._compiled
        return _Artifact(compiled.host, compiled.device, self.params, compiled.cuda)

    def get_kernel_source(self, kernel_only: bool = True) -> str:
        return self._compiled.cuda + ("" if kernel_only else "\n\n" + self.get_host_source())

    def get_host_source(self) -> str:
        return str(self._compiled.host.script())

    def _convert_torch_func(self) -> Callable[..., Any]:
        def call(*inputs: Any, stream: int | None = None, **options: Any) -> Any:
            if not _open_blocks and not simulated_torch():
                given = {} if stream is None else {"stream": stream}
                return self._for_gpu(*inputs, **given, **options)
            if unknown := options.keys() - {"skip_tensor_validation"}:
                raise TypeError(f"a TileLang kernel takes no keyword argument {min(unknown)!r}")
            return self._program(inputs, stream)

        return call

    @functools.cached_property
    def _for_gpu(self) -> Any:
        kernel = self._kernel
        if not torch.cuda.is_available():
            raise Error(
                f"there is no GPU, so {self.prim_func.attrs['global_symbol']} can be called only "
                "inside `with tilecheck.simulate()`"
            )
        target = "auto" if self.target.attrs["arch"] == device.architecture() else self.target
        return find_hook("tilelang.cache:cached")(
            self.prim_func, self.result_idx or None, target=target, **_arguments_of(kernel)
        )


def _options_of(kernel: Any) -> dict[str, Any]:
    flags = kernel.pass_configs.get("tl.device_compile_flags") or []
    flags = [*([flags] if isinstance(flags, str) else flags), *(kernel.compile_flags or ())]
    options = {**kernel.pass_configs, "tl.device_compile_flags": list(map(str, flags))}
    return options | ({"tl.cuda_compiler": "nvrtc"} if kernel.execution_backend == "nvrtc" else {})


def _arguments_of(kernel: Any) -> dict[str, Any]:
    names = ("execution_backend", "verbose", "pass_configs", "compile_flags")
    return {name: getattr(kernel, name) for name in names}


def _create_adapter(original: Callable[..., Any], kernel: Any, function: Node, out_idx: Any) -> Any:
    if kernel.target.kind.name != "cuda":
        warnings.warn(
            f"{function.attrs['global_symbol']} is compiled for TileLang's target "
            f"{kernel.target.kind.name!r}, so tilecheck neither runs nor checks it",
            KernelWarning,
            stacklevel=2,
        )
        return original(kernel, function, out_idx)
    adapter = _Adapter(kernel, function, out_idx)
    kernel.artifact = adapter.artifact()
    return adapter


def _on_simulator(method: Callable[..., Any], kernel: Any, *args: Any, **kwargs: Any) -> Any:
    if kernel.target.kind.name == "cuda" and not isinstance(kernel.adapter, _Adapter):
        if "_simulated" not in vars(kernel):
            kernel._simulated = _JITKernel(
                kernel.prim_func, kernel.out_idx or None, **_arguments_of(kernel)
            )
        kernel = kernel._simulated
    return method(kernel, *args, **kwargs)


def _compile_in_threads(_original: object, *arguments: Any, **options: Any) -> Any:
    """Other processes would not be hooked."""
    return tilelang.par_compile(*arguments, **options, executor="thread")


def _note_line(original: Callable[..., None], statement: Node, span: Node) -> None:
    """A statement in one of TileLang's own macros then gets the line of the user's call."""
    if not span.source_name.name.startswith(f"{Path(tilelang.__file__).parent}/"):
        original(statement, span)


@contextmanager
def hooks() -> Iterator[None]:
    global _open_blocks
    kernel = "tilelang.jit.kernel:JITKernel"
    with (
        wrapped(f"{kernel}._compile_and_create_adapter", _create_adapter),
        wrapped(f"{kernel}.__call__", _on_simulator),
        wrapped(f"{kernel}.get_profiler", _on_simulator),
        wrapped("tilelang.jit:_par_compile_process", _compile_in_threads, recent=True),
        wrapped("tilelang.ir:set_stmt_span", _note_line, recent=True),
        # So its caches of kernels and of tuning results are neither read nor written.
        overridden("tilelang.env:Environment.is_cache_enabled", lambda _environment: False),
    ):
        _open_blocks += 1
        try:
            yield
        finally:
            _open_blocks -= 1
