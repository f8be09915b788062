"""Hooks the kernel compilers for as long as a block is open, whenever they are imported."""

import importlib
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from types import ModuleType
from typing import Any

from wrapt import register_post_import_hook

from tilecheck._results import UnsupportedError, UntestedVersionWarning

# For each there is a module tilecheck._NAME, with a context manager `hooks`.
COMPILERS = ("triton", "tilelang")

_undo: ExitStack | None = None


def _hook(compiler: ModuleType) -> None:
    if _undo is not None:
        _undo.enter_context(importlib.import_module(f"tilecheck._{compiler.__name__}").hooks())


for _name in COMPILERS:
    if _name not in sys.modules:
        register_post_import_hook(_hook, _name)


@contextmanager
def hooked() -> Iterator[None]:
    global _undo
    if _undo is not None:
        yield
        return
    try:
        with ExitStack() as _undo:
            for compiler in filter(None, [sys.modules.get(name) for name in COMPILERS]):
                _hook(compiler)
            yield
    finally:
        _undo = None


def check_version(name: str, version: str, tested: Sequence[str]) -> None:
    """Each of `tested` stands for the versions that start with it."""
    release = version.partition("+")[0] + "."
    if not any(release.startswith(known + ".") for known in tested):
        message = f"tilecheck is tested with {name} {', '.join(tested)}, and this is {version}"
        warnings.warn(message, UntestedVersionWarning, stacklevel=2)


def find_hook(path: str) -> Any:
    """The object at "package.module:name.name", which tilecheck cannot do without."""
    module, _, names = path.partition(":")
    try:
        found = importlib.import_module(module)
        for name in names.split("."):
            found = getattr(found, name)
    except (ImportError, AttributeError) as missing:
        raise UnsupportedError(
            f"this version of {module.partition('.')[0]} has no {module}.{names}, through which "
            "tilecheck runs its kernels; install a tested version"
        ) from missing
    return found


@contextmanager
def replaced(owner: object, name: str, value: object) -> Iterator[None]:
    """Sets an attribute that `owner` itself has, and puts the old one back."""
    before = vars(owner)[name]
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, before)
