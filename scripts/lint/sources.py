"""Where the C++ files are, how each is parsed, and what it includes."""

import json
import os
import re
import shlex
import subprocess
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
SOURCES = {".cpp", ".cu"}
HEADERS = {".h", ".cuh"}
INCLUDE_FOLDERS = [
    ROOT,
    BUILD,
    ROOT / "sim/runtime/include",
    ROOT / "properties/include",
    BUILD / "layouts/include",
]
CUDA_GAPS = ROOT / "scripts/lint/cuda_gaps.h"

INCLUDE = re.compile(r'^#\s*include\s*["<](.+?)[">].*\n', re.M)


@cache
def text_of(path: Path) -> str:
    return path.read_text()


@cache
def direct_includes(path: Path) -> list[Path]:
    """Those of the project, and those that the build writes."""
    folders = [path.parent, BUILD / path.parent.relative_to(ROOT), *INCLUDE_FOLDERS]
    candidates = (folder / name for name in INCLUDE.findall(text_of(path)) for folder in folders)
    found = (Path(os.path.normpath(each)) for each in candidates if each.is_file())
    return [each for each in found if each.is_relative_to(ROOT)]


def with_includes(path: Path) -> set[Path]:
    seen = {path}
    pending = [path]
    while pending:
        new = set(direct_includes(pending.pop())) - seen
        seen |= new
        pending += new
    return seen


def is_cuda(path: Path) -> bool:
    return path.suffix in (".cu", ".cuh")


@cache
def cuda_root() -> Path:
    steps = subprocess.check_output(
        ["nvcc", "--dryrun", "-E", "-x", "cu", os.devnull], stderr=subprocess.STDOUT, text=True
    )
    return Path(steps.split("#$ TOP=")[1].splitlines()[0]).resolve()


def parsing_flags(command: str) -> list[str]:
    """Keeps the flags of g++ or nvcc that decide how a file parses."""
    words = shlex.split(re.sub(r" -isystem[ =]", " -isystem", command))
    return [word for word in words if word.startswith(("-I", "-D", "-isystem", "-m"))]


@cache
def build_flags() -> dict[Path, list[str]]:
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    return {(BUILD / entry["file"]).resolve(): parsing_flags(entry["command"]) for entry in entries}


def needs_cutlass(path: Path) -> bool:
    names = (name for file in with_includes(path) for name in INCLUDE.findall(text_of(file)))
    return any(name.startswith(("cutlass/", "cute/")) for name in names)


def can_be_parsed(path: Path) -> bool:
    """False if it needs CUDA 12's or PyTorch's headers, or CUTLASS before that is installed."""
    folders = ("tests/sim/runtime/cuda12", "tests/python/suites/extension")
    if any(path.is_relative_to(ROOT / folder) for folder in folders):
        return False
    return path in build_flags() or not needs_cutlass(path)


def clang_flags(path: Path) -> list[str]:
    """Their relative paths start at build/."""
    cuda = cuda_root()
    language = ["-xc++"]
    if is_cuda(path):
        language = ["-xcuda", f"--cuda-path={cuda}", "--cuda-gpu-arch=sm_90a", "--cuda-host-only"]
        language += ["-D_CG_CLUSTER_INTRINSICS_AVAILABLE", f"--include={CUDA_GAPS}"]
        if needs_cutlass(path):  # It offers Hopper's kernels only to a recent nvcc.
            language += ["-D__CUDACC_VER_MAJOR__=13", "-D__CUDACC_VER_MINOR__=0"]
    return [
        *language,
        "-std=c++20",
        "-w",
        f"-iquote{path.parent}",
        *build_flags().get(path, []),
        *(f"-I{folder}" for folder in INCLUDE_FOLDERS),
        f"-isystem{cuda}/include",
        f"-isystem{cuda}/include/cccl",
    ]
