"""Runs Triton's kernels: its compiler is left as it is, and its driver is replaced by ours."""

from collections.abc import Iterator
from contextlib import contextmanager

import triton

from tilecheck._compilers import check_version, find_hook, replaced
from tilecheck._results import UnsupportedError
from tilecheck._triton import autotuning
from tilecheck._triton.driver import Driver, loading_ptx

TESTED_VERSIONS = ("3.6", "3.9")


@contextmanager
def hooks() -> Iterator[None]:
    check_version("Triton", triton.__version__, TESTED_VERSIONS)
    if find_hook("triton.knobs:runtime.interpret"):
        raise UnsupportedError(
            "TRITON_INTERPRET is set, so Triton would interpret its kernels, and none would be "
            "checked; unset it"
        )
    find_hook("triton.runtime.driver:driver._active")
    with (
        replaced(find_hook("triton.runtime.driver:driver"), "_active", Driver()),
        loading_ptx(),
        autotuning.hooks(),
    ):
        yield
