"""Replaces parts of TileLang for the length of a block."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from importlib import import_module
from typing import Any

from tilecheck._compilers import find_hook, replaced


def wrapped(path: str, wrapper: Callable[..., Any]) -> AbstractContextManager[None]:
    """Calls of the function or method at `path` go to wrapper(original, *arguments)."""
    original = find_hook(path)

    def call(*args: Any, **kwargs: Any) -> Any:
        return wrapper(original, *args, **kwargs)

    return overridden(path, call)


def overridden(path: str, value: object) -> AbstractContextManager[None]:
    find_hook(path)
    module, _, names = path.partition(":")
    owner, _, name = names.rpartition(".")
    return replaced(find_hook(f"{module}:{owner}") if owner else import_module(module), name, value)
