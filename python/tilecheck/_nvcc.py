"""Compiling CUDA source for the simulator."""

import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from tilecheck._results import Error


def find_nvcc() -> str:
    """On PATH, in a toolkit, or where NVIDIA's wheels put it."""
    roots = [os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH"), "/usr/local/cuda"]
    roots += [f"{folder}/nvidia/cu13" for folder in sys.path if folder]
    folders = [*os.get_exec_path(), *(f"{root}/bin" for root in roots if root)]
    if nvcc := shutil.which("nvcc", path=os.pathsep.join(folders)):
        return nvcc
    raise Error("compiling CUDA source needs nvcc: pip install 'tilecheck[cuda]'")


def compile_to_fatbin(source: Path, options: Sequence[str]) -> bytes:
    # nvcc hands file names to a shell, so the user's goes into an #include instead.
    if '"' in str(source) or "\n" in str(source):
        raise ValueError("nvcc cannot compile a file whose path holds a quote or a newline")
    with TemporaryDirectory(prefix="tilecheck-") as folder:
        unit, fatbin = Path(folder, "unit.cu"), Path(folder, "unit.fatbin")
        unit.write_bytes(b'#include "' + bytes(source) + b'"\n')
        command = [find_nvcc(), "-fatbin", "-std=c++20", "-lineinfo", "--expt-relaxed-constexpr"]
        command += ["-gencode=arch=compute_90a,code=[sm_90a,compute_90a]", *options]
        nvcc = subprocess.run(
            [*command, unit, "-o", fatbin],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            check=False,
        )
        if nvcc.returncode != 0:
            raise ValueError(f"nvcc failed:\n{nvcc.stdout.strip()}")
        return fatbin.read_bytes()
