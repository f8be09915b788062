"""CPU tensors that a kernel is given only as `data_ptr()`s in a table, as a grouped GEMM's are."""

import ctypes
import gc
import sys
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass

from tilecheck._views import View, view_of

WORD = 8
HOST_ADDRESSES = range(1 << 32, 1 << 47)
# Indices are far more common than tables, and may be many.
WORDS_THAT_TELL = 16


@dataclass(frozen=True)
class Entry:
    name: str
    word: ctypes.c_uint64
    target: View
    """All of the storage that the word points into."""


def _words_of(view: View) -> range:
    if view.element_bytes != WORD or view.read_only:
        return range(0)
    words = view.span[::WORD]
    first = (ctypes.c_uint64.from_address(word).value for word in words[:WORDS_THAT_TELL])
    return words if any(value in HOST_ADDRESSES for value in first) else range(0)


def _live_storages() -> list[View]:
    if not (torch := sys.modules.get("torch")):
        return []
    views = [
        view_of("", thing)
        for thing in gc.get_objects()
        if type(thing) in (torch.Tensor, torch.nn.Parameter)
        and thing.is_cpu
        and thing.layout == torch.strided
        and torch._C._has_storage(thing)
    ]
    wholes = [View(v.storage.start, 1, [len(v.storage)], [1], v.storage, v.owner) for v in views]
    return sorted((whole for whole in wholes if whole.storage), key=lambda whole: whole.address)


def entries_of(views: Mapping[str, View]) -> Iterator[Entry]:
    tables = {name: words for name, view in views.items() if (words := _words_of(view))}
    storages = _live_storages() if tables else []
    starts = [storage.address for storage in storages]
    for name, words in tables.items():
        for index, word in enumerate(map(ctypes.c_uint64.from_address, words)):
            nearest = bisect_right(starts, word.value) - 1
            if nearest >= 0 and word.value in storages[nearest].storage:
                yield Entry(f"*{name}[{index}]", word, storages[nearest])


@contextmanager
def translated(entry: Entry, shift: int) -> Iterator[None]:
    """The word is a device address meanwhile. If the kernel overwrites it, that stays."""
    host = entry.word.value
    if host not in entry.target.storage:  # the table was passed twice
        yield
        return
    entry.word.value = host + shift
    try:
        yield
    finally:
        if entry.word.value == host + shift:
            entry.word.value = host
