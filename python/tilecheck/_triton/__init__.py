"""Runs Triton's kernels: its compiler is left as it is, and its driver is replaced by ours."""

from collections.abc import Iterator
from contextlib import contextmanager

import triton

from tilecheck._compilers import check_version, find_hook, replaced
from tilecheck._results import UnsupportedError
from tilecheck._triton import autotuning
from tilecheck._triton.driver import Driver, loading_ptx

TESTED_VERSIONS = ("3.4", "3.6", "3.9")


@contextmanager
def hooks() -> Iterator[None]:
    check_version("Triton", triton.__version__, TESTED_VERSIONS)
    if find_hook("triton.knobs:runtime.interpret"):
        raise UnsupportedError(
            "TRITON_INTERPRET is set, so Triton would interpret its kernels, and none would be "
            "checked; unset it"
        )
    drivers = find_hook("triton.runtime.driver:driver")
    # Later versions make `active` a property, which would look for a GPU.
    active = "active" if "active" in vars(drivers) else "_active"
    find_hook(f"triton.runtime.driver:driver.{active}")
    with (
        replaced(drivers, active, Driver()),
        loading_ptx(),
        autotuning.hooks(),
    ):
        yield
