#!/usr/bin/env python3
"""Writes a stand-in for a library of CUDA 12, as jumps into the stand-in for CUDA 13's.

A call goes to its namesake, unless RENAMED lists it, or the newer library exports `cuda12_NAME`.
"""

import argparse
import subprocess
from collections.abc import Iterator
from pathlib import Path

ADAPTER = "cuda12_"
# CUDA 13 dropped these names, and kept each call as it was under another.
RENAMED = {
    "cudaEventElapsedTime_v2": "cudaEventElapsedTime",
    "cudaGraphAddDependencies_v2": "cudaGraphAddDependencies",
    "cudaGraphAddNode_v2": "cudaGraphAddNode",
    "cudaGraphGetEdges_v2": "cudaGraphGetEdges",
    "cudaGraphNodeGetDependencies_v2": "cudaGraphNodeGetDependencies",
    "cudaGraphNodeGetDependentNodes_v2": "cudaGraphNodeGetDependentNodes",
    "cudaGraphRemoveDependencies_v2": "cudaGraphRemoveDependencies",
    "cudaMemAdvise_v2": "cudaMemAdvise",
    "cudaMemPrefetchAsync_v2": "cudaMemPrefetchAsync",
    "cudaSignalExternalSemaphoresAsync_v2": "cudaSignalExternalSemaphoresAsync",
    "cudaStreamGetCaptureInfo_v3": "cudaStreamGetCaptureInfo",
    "cudaStreamUpdateCaptureDependencies_v2": "cudaStreamUpdateCaptureDependencies",
    "cudaThreadExit": "cudaDeviceReset",
    "cudaThreadGetCacheConfig": "cudaDeviceGetCacheConfig",
    "cudaThreadGetLimit": "cudaDeviceGetLimit",
    "cudaThreadSetCacheConfig": "cudaDeviceSetCacheConfig",
    "cudaThreadSetLimit": "cudaDeviceSetLimit",
    "cudaThreadSynchronize": "cudaDeviceSynchronize",
    "cudaWaitExternalSemaphoresAsync_v2": "cudaWaitExternalSemaphoresAsync",
}
JUMPS = {"x86_64": "jmp {}@PLT", "aarch64": "b {}"}


def exports_of(library: Path) -> set[str]:
    listing = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    symbols = (line.split() for line in listing.splitlines())
    return {name.partition("@")[0] for _, kind, name in symbols if kind in "TW"}


def targets(newer: set[str]) -> dict[str, str]:
    """Where each of CUDA 12's names leads."""
    same = {name: name for name in newer if not name.startswith(ADAPTER)}
    renamed = {
        old + suffix: new + suffix
        for old, new in RENAMED.items()
        for suffix in ("", "_ptsz")
        if new + suffix in newer
    }
    adapted = {name.removeprefix(ADAPTER): name for name in newer if name.startswith(ADAPTER)}
    return same | renamed | adapted


def assembly(jumps: dict[str, str], version: str, jump: str) -> Iterator[str]:
    yield ".text"
    for target in sorted(set(jumps.values())):
        yield f".symver newer_{target}, {target}@{version}"
    for name, target in sorted(jumps.items()):
        yield f".globl {name}; .type {name}, %function; {name}: {jump.format('newer_' + target)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("processor", choices=JUMPS)
    parser.add_argument("newer", type=Path, help="the stand-in for CUDA 13's library")
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    jumps = targets(exports_of(arguments.newer))
    lines = assembly(jumps, arguments.newer.name, JUMPS[arguments.processor])
    arguments.output.write_text('asm(R"(\n' + "\n".join(lines) + '\n)");\n')


if __name__ == "__main__":
    main()
