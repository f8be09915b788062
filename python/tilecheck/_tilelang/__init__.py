"""Runs TileLang's kernels: its passes and its CUDA are left as they are, but only PTX is built."""

from collections.abc import Iterator
from contextlib import contextmanager

import tilelang

from tilecheck._compilers import check_version

TESTED_VERSIONS = ("0.1.9", "0.1.12", "0.1.15", "0.1.16")


@contextmanager
def hooks() -> Iterator[None]:
    check_version("TileLang", tilelang.__version__, TESTED_VERSIONS)
    # These look for what they need as they are imported, and the warning should come first.
    from tilecheck._tilelang import device, kernels, tuning

    with device.hooks(), kernels.hooks(), tuning.hooks():
        yield
