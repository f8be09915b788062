#!/usr/bin/env python3
"""Writes the parts of a stand-in library that follow from the CUDA toolkit that it replaces."""

import argparse
import ctypes
import re
import subprocess
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

PER_THREAD = "-DCUDA_API_PER_THREAD_DEFAULT_STREAM"
DECLARATION = re.compile(r"\b(?:CUresult|cudaError_t)\s+(cu\w+)\s*\(([^()]*)\)\s*;")


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def declarations(compiler: list[str], header: Path, *flags: str) -> list[tuple[str, str]]:
    """Each function's symbol and parameter list, as a C program sees them."""
    return DECLARATION.findall(output_of(*compiler, "-E", "-P", "-x", "c", *flags, header))


def exports_of(library: Path) -> set[str]:
    symbols = (
        line.split() for line in output_of("nm", "-D", "--defined-only", library).splitlines()
    )
    return {name.partition("@")[0] for _, kind, name in symbols if kind in "TW"}


def stubs(names: Iterable[str]) -> Iterator[str]:
    """Every export, as a weak definition that reports itself. Real definitions replace them."""
    yield '#include "sim/runtime/exports.h"'
    for name in sorted(names):
        yield (
            f'extern "C" __attribute__((weak)) int {name}() '
            f'{{ return tilecheck::runtime::unsupported_export("{name}"); }}'
        )


def per_thread_variants(compiler: list[str], header: Path) -> Iterator[str]:
    """Each _ptsz and _ptds call, as its plain twin with another meaning for the null stream."""
    yield f"#include <{header.name}>"
    yield '#include "sim/runtime/core/per_thread_stream.h"'
    yield '#pragma GCC diagnostic ignored "-Wdeprecated-declarations"'
    status = "CUresult" if header.name == "cuda.h" else "cudaError_t"
    plain = {name for name, _ in declarations(compiler, header)}
    for name, parameters in dict(declarations(compiler, header, PER_THREAD)).items():
        if name[-5:] in ("_ptsz", "_ptds") and name[:-5] in plain:
            arguments = ", ".join(re.findall(r"(\w+)\s*(?:,|$)", parameters))
            yield f'extern "C" {status} {name}({parameters}) {{'
            yield "  const tilecheck::runtime::PerThreadDefaultStream scope;"
            yield f"  return {name[:-5]}({arguments});\n}}"


def entry_points(typedefs: Path, exports: set[str]) -> Iterator[str]:
    """cuGetProcAddress's table. A call's versions and its _vN symbols pair off, newest first."""
    versions: defaultdict[tuple[str, str], set[int]] = defaultdict(set)
    pattern = r"\*\s*PFN_(cu[A-Za-z0-9]+)_v(\d+)(_ptsz|_ptds|)\)"
    for name, version, suffix in re.findall(pattern, typedefs.read_text()):
        versions[name, suffix].add(int(version))
    yield "std::span<const tilecheck::runtime::EntryPoint> tilecheck::runtime::entry_points() {"
    yield "  static constexpr EntryPoint table[] = {"
    for (name, suffix), since in sorted(versions.items()):
        symbols = [name + revision + suffix for revision in ("_v5", "_v4", "_v3", "_v2", "")]
        present = [symbol for symbol in symbols if symbol in exports]
        for version, symbol in zip(sorted(since, reverse=True), present, strict=False):
            yield f'    {{"{name}", {version}, {"true" if suffix else "false"}, {symbol}}},'
    yield "  };\n  return table;\n}"


def error_texts(runtime: Path, driver_header: Path | None) -> Iterator[str]:
    """The real runtime words its errors even with no GPU. The driver's names are in its header."""
    library = ctypes.CDLL(str(runtime))
    library.cudaGetErrorName.restype = library.cudaGetErrorString.restype = ctypes.c_char_p
    if driver_header:
        found = re.findall(
            r"\b(CUDA_SUCCESS|CUDA_ERROR_\w+)\s*=\s*(\d+)", driver_header.read_text()
        )
        names = {int(code): name for name, code in found}
    else:
        names = {code: library.cudaGetErrorName(code).decode() for code in range(10001)}
    yield "std::span<const tilecheck::runtime::ErrorText> tilecheck::runtime::error_texts() {"
    yield "  static constexpr ErrorText table[] = {"
    for code, name in names.items():
        if " " not in name:
            text = library.cudaGetErrorString(code).decode()
            yield f'    {{{code}, "{name}", R"text({text})text"}},'
    yield "  };\n  return table;\n}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", help="cuda, cudart, cublas or cublasLt")
    parser.add_argument("toolkit", type=Path)
    parser.add_argument("--exports", type=Path, required=True)
    parser.add_argument("--per-thread", type=Path)
    parser.add_argument("--compiler", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    include = arguments.toolkit / "include"
    runtime = arguments.toolkit / "lib64/libcudart.so.13"

    if arguments.library == "cuda":
        # The driver is not part of a toolkit, but its header declares every version of every call.
        header = include / "cuda.h"
        exports = {
            name
            for flag in (
                "-D__CUDA_API_VERSION_INTERNAL",
                PER_THREAD,
                "-U__CUDA_API_VERSION_INTERNAL",
            )
            for name, _ in declarations(arguments.compiler, header, flag)
        } | {"cuProfilerStart", "cuProfilerStop"}
        tables = [*entry_points(include / "cudaTypedefs.h", exports), *error_texts(runtime, header)]
    else:
        header = include / "cuda_runtime_api.h"
        exports = exports_of(runtime.with_name(f"lib{arguments.library}.so.13"))
        tables = [*error_texts(runtime, None)] if arguments.library == "cudart" else []

    arguments.exports.write_text("\n".join([*stubs(exports), *tables, ""]))
    if arguments.per_thread:
        variants = per_thread_variants(arguments.compiler, header)
        arguments.per_thread.write_text("\n".join([*variants, ""]))


if __name__ == "__main__":
    main()
