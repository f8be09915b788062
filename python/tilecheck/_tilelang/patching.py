"""Replaces parts of TileLang for the length of a block.

A `recent` part came with one of the tested versions, and nothing is lost where it is absent.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from importlib import import_module
from typing import Any

from tilecheck._compilers import find_hook, replaced
from tilecheck._results import UnsupportedError


def find_recent(path: str) -> Any:
    """As find_hook, but None where it is absent."""
    try:
        return find_hook(path)
    except UnsupportedError:
        return None


def wrapped(
    path: str, wrapper: Callable[..., Any], *, recent: bool = False
) -> AbstractContextManager[None]:
    """Calls of the function or method at `path` go to wrapper(original, *arguments)."""
    original = find_recent(path)

    def call(*args: Any, **kwargs: Any) -> Any:
        return wrapper(original, *args, **kwargs)

    return overridden(path, call, recent=recent)


def overridden(path: str, value: object, *, recent: bool = False) -> AbstractContextManager[None]:
    if recent and find_recent(path) is None:
        return nullcontext()
    find_hook(path)
    module, _, names = path.partition(":")
    owner, _, name = names.rpartition(".")
    return replaced(find_hook(f"{module}:{owner}") if owner else import_module(module), name, value)
