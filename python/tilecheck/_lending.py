"""Gives tensors their device addresses, names and bounds for a launch. Nothing is copied."""

import math
import weakref
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from tilecheck import _native, _pointer_tables
from tilecheck._runs import current_bounds, device_call, settle
from tilecheck._views import View, view_of

# Compilers choose their accesses by the host's address, so the device's agrees with it this far.
ALIGNMENT = 16


@dataclass(frozen=True)
class _Loan:
    host: range
    address: int

    @classmethod
    def of(cls, storage: range) -> "_Loan":
        start = storage.start - storage.start % ALIGNMENT
        return cls(storage, _native.lend(start, storage.stop - start) + storage.start - start)

    def take_back(self) -> None:
        _native.take_back(self.address - self.address % ALIGNMENT)


# By their owners' ids. A storage keeps its address, so that L2 can keep it for the next launch.
_loans: dict[int, tuple[_Loan, "weakref.finalize[[int], object]"]] = {}


def _end_loan(key: int) -> None:
    _loans.pop(key)[0].take_back()


def _lasting_loan(view: View) -> _Loan:
    key = id(view.owner)
    if key in _loans and _loans[key][0].host != view.storage:  # it was resized
        _loans[key][1]()
    if key not in _loans:
        finalizer = weakref.finalize(view.owner, _end_loan, key)
        finalizer.atexit = False
        _loans[key] = _Loan.of(view.storage), finalizer
    return _loans[key][0]


def _sharing_memory(views: Mapping[str, View]) -> Iterator[tuple[range, list[str]]]:
    storage, names = range(0), list[str]()
    for name in sorted(views, key=lambda name: views[name].storage.start):
        own = views[name].storage
        if names and own.start >= storage.stop:
            yield storage, names
            names = []
        storage = range(storage.start, max(storage.stop, own.stop)) if names else own
        names.append(name)
    if names:
        yield storage, names


def _shifts(views: Mapping[str, View], undo: ExitStack) -> Iterator[tuple[str, int]]:
    """From each view's host address to its device address."""
    for storage, names in _sharing_memory(views):
        first = views[names[0]]
        if first.storage == storage and type(first.owner).__weakrefoffset__ != 0:
            loan = _lasting_loan(first)
        else:
            loan = _Loan.of(storage)
            undo.callback(loan.take_back)
        yield from ((name, loan.address - storage.start) for name in names)


def _name(views: Mapping[str, View], shifts: Mapping[str, int], undo: ExitStack) -> None:
    by_storage = current_bounds() == "storage"
    starting_at: dict[int, list[tuple[str, View, range]]] = {}
    for name, view in views.items():
        reach = view.storage if by_storage else view.span
        starting_at.setdefault(reach.start + shifts.get(name, 0), []).append((name, view, reach))
    for address, aliases in starting_at.items():
        name, view, reach = max(aliases, key=lambda alias: len(alias[2]))
        size = view.element_bytes
        # Elements can be counted only if all that start here agree on them.
        has_shape = (
            len(reach) == len(view.span)
            and all(stride >= 0 and stride % size == 0 for stride in view.strides)
            and all((one.shape, one.strides) == (view.shape, view.strides) for _, one, _ in aliases)
            and not (by_storage and len(reach) != size * math.prod(view.shape))
        )
        shape = (view.shape, [stride // size for stride in view.strides]) if has_shape else ((), ())
        read_only = all(one.read_only for _, one, _ in aliases)
        _native.name_tensor(name, address, len(reach), _native.TensorShape(size, *shape), read_only)
        undo.callback(_native.forget_tensor, address)


@contextmanager
def lend(tensors: Mapping[str, object]) -> Iterator[dict[str, int]]:
    """Gives each one's device address. Host tensors hold the results once this ends."""
    views = {name: view_of(name, tensor) for name, tensor in tensors.items()}
    stored = {name: view for name, view in views.items() if view.storage}
    on_device = [name for name, view in stored.items() if _native.is_device_memory(view.address)]
    on_host = {name: view for name, view in stored.items() if name not in on_device}
    for name, view in on_host.items():
        if not view.on_host:
            raise ValueError(f"{name} is on a real GPU; the simulator takes tensors on the CPU")
        if any(not views[other].on_host for other in on_device):
            raise ValueError(f"{name} is on the CPU, and other tensors of the launch are not")
    with device_call(), ExitStack() as undo:
        entries = list(_pointer_tables.entries_of(on_host))
        on_host |= {entry.name: entry.target for entry in entries}
        shifts = dict(_shifts(on_host, undo))
        _name(stored | on_host, shifts, undo)
        for entry in entries:
            undo.enter_context(_pointer_tables.translated(entry, shifts[entry.name]))
        for name, shift in shifts.items():
            storage = on_host[name].storage
            undo.callback(_native.hand_over, storage.start + shift, len(storage))
        if on_host or not _native.stands_in_for_cuda():
            undo.callback(settle)
        yield {
            name: view.address + shifts.get(name, 0) if view.storage else 0
            for name, view in views.items()
        }
