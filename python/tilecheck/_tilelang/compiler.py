"""From a TileLang function to its launcher and PTX, by TileLang's own passes and CUDA compiler."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from tilecheck._compilers import find_hook
from tilecheck._results import UnsupportedError
from tilecheck._tilelang import cache, device
from tilecheck._tilelang.interpreter import Node
from tilecheck._tilelang.patching import find_recent
from tilecheck._tilelang.source_lines import GENERATED_NAME, GeneratedSource, Line, point_at_python

_tvm = find_hook("tilelang:tvm")
_nvcc = find_hook("tilelang.contrib:nvcc")
_lower = find_hook("tilelang:lower")
_tir = find_recent("tvm:tirx") or find_hook("tvm:tir")
_has_lines = find_recent("tilelang:PassConfigKey.TL_EMIT_LINE_DIRECTIVES") is not None

_EVERY_LINE = 2
# With any of these, lowering prints or writes something, so it cannot be skipped.
_OPTIONS_WITH_OUTPUT = ("dump_ir", "visualization_enable", "ast_print")


@dataclass(frozen=True)
class Compiled:
    host: Node
    device: Node
    cuda: str
    ptx: str


def compile_function(function: Node, target: Any, options: Mapping[str, Any]) -> Compiled:
    """`options` are TileLang's pass_configs."""
    architecture = str(target.attrs["arch"]).removeprefix("sm_")
    if "cutedsl" in target.keys:
        raise UnsupportedError("tilecheck cannot run TileLang's cutedsl backend")
    if int(architecture.rstrip("af")) > device.capability():
        raise UnsupportedError(
            f"{function.attrs['global_symbol']} is compiled for sm_{architecture}, and the "
            f"simulated GPU is {device.architecture()}"
        )
    lines, scope_lines = _python_lines(function)
    host, kernels, marked = _lowered(function, target, options, lines)
    source = GeneratedSource.from_directives(marked, scope_lines)
    ptx = _ptx(source.text, architecture, options)
    saved_as = cache.path_for(source.text, f"-{function.attrs['global_symbol']}.cu")
    cache.save(saved_as, source.text)
    ptx = point_at_python(ptx, source, saved_as)
    return Compiled(_tvm.ir.load_json(host), _tvm.ir.load_json(kernels), source.text, ptx)


def _python_lines(function: Node) -> tuple[list[Line], set[Line]]:
    """Of all statements, and of the function and its T.Kernel blocks."""
    lines: list[Line] = []
    scope_lines: set[Line] = set()

    def visit(node: Node) -> None:
        if (span := getattr(node, "span", None)) is not None and span.source_name is not None:
            lines.append(Line(str(span.source_name.name), span.line))
            if type(node).__name__ in ("PrimFunc", "SBlock", "SBlockRealize"):
                scope_lines.add(lines[-1])

    visit(function)
    _tir.stmt_functor.post_order_visit(function.body, visit)
    return lines, scope_lines


def _lowered(
    function: Node, target: Any, options: Mapping[str, Any], lines: list[Line]
) -> list[str]:
    """The host's IR, the device's IR, and the CUDA with its #line directives."""
    # A user's callback that edits the CUDA expects it as it is on a GPU.
    is_edited = _tvm.get_global_func("tilelang_callback_cuda_postproc", allow_missing=True)
    config = {name: value for name, value in options.items() if name != "tl.cuda_compiler"}
    if _has_lines:
        config["tl.emit_line_directives"] = 0 if is_edited else _EVERY_LINE

    def lower() -> list[str]:
        instruments = []
        if options.get("tl.enable_dump_ir"):
            folder = options.get("tl.dump_ir_path", "./dump_ir")
            instruments.append(_tvm.ir.instrument.DumpIR(dump_dir=folder))
        passes = _tvm.transform.PassContext(opt_level=3, config=config, instruments=instruments)
        with passes, target:
            artifact = _lower(function, target=target)
        modules = (artifact.host_mod, artifact.device_mod)
        return [*map(_tvm.ir.save_json, modules), str(artifact.kernel_source)]

    has_output = any(part in name for name in options for part in _OPTIONS_WITH_OUTPUT)
    if is_edited or has_output:
        return lower()
    key = [function.script(show_meta=True), lines, str(target), config]
    return list(cache.remembered(key, lower))


def _ptx(cuda: str, architecture: str, options: Mapping[str, Any]) -> str:
    named = f'#line 1 "{GENERATED_NAME}"\n{cuda}'
    flags = _nvcc.default_compile_options(options.get("tl.device_compile_flags"))
    if options.get("tl.enable_fast_math"):
        flags.append("--use_fast_math")
    nvcc = Path(_nvcc.CUDA_HOME or "/nowhere", "bin/nvcc")
    if nvcc.exists() and options.get("tl.cuda_compiler") != "nvrtc":
        stamp = [nvcc.resolve(), nvcc.stat().st_size, nvcc.stat().st_mtime]
        build = partial(_nvcc.compile_cuda, named, "ptx", f"sm_{architecture}", flags)
    else:
        nvrtc = _nvrtc()
        stamp = nvrtc.get_nvrtc_version()
        roots = [nvcc.parents[1], *(Path(folder, "nvidia/cu13") for folder in sys.path if folder)]
        folders = [root / part for root in roots for part in ("include", "include/cccl")]
        flags += [f"-I{folder}" for folder in folders if folder.is_dir()]
        flags.append(f"-D__CUDACC_VER_MAJOR__={stamp[0]}")
        number = int(architecture.rstrip("af"))
        build = partial(nvrtc.compile_cuda, named, "ptx", number, flags, verbose=True)
    key = [cuda, architecture, flags, stamp]
    return str(cache.remembered(key, lambda: build().rstrip(b"\0").decode(errors="replace")))


def _nvrtc() -> Any:
    """TileLang's other compiler, which comes with PyTorch's CUDA build."""
    try:
        from tilelang.contrib import nvrtc

        nvrtc.get_nvrtc_version()
    except (ImportError, RuntimeError) as missing:
        raise UnsupportedError(
            "TileLang needs nvcc or NVRTC to compile a kernel: pip install 'tilecheck[cuda]'"
        ) from missing
    return nvrtc
