"""The calls of sim/runtime/core/host_operators.h."""

import ctypes
import gc
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from types import FrameType

import torch

from .operand import Operand, RawOperand

# A state is 0 for a defined element. Otherwise it has a grade above an origin.
ORIGIN_MASK = (1 << 28) - 1
TAINTED = 2 << 28  # lower states are copies of what was never written
COMPUTED = 3 << 28

_driver = ctypes.CDLL("libcuda.so.1")
_NOT_THE_PROGRAM = (f"{Path(torch.__file__).parent}/", f"{Path(__file__).parent.parent}/")


class _Caller(ctypes.Structure):
    _fields_ = (("name", ctypes.c_char_p), ("file", ctypes.c_char_p), ("line", ctypes.c_uint32))


def _caller(name: str) -> _Caller:
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_code.co_filename.startswith(_NOT_THE_PROGRAM):
        frame = frame.f_back
    if frame is None:
        return _Caller(name.encode(), None, 0)
    file = frame.f_code.co_filename.encode(errors="surrogateescape")
    return _Caller(name.encode(), file, frame.f_lineno or 0)


def _check(status: int) -> None:
    if status != 0:
        text = ctypes.c_char_p()
        _driver.cuGetErrorString(status, ctypes.byref(text))
        raise torch.AcceleratorError(f"CUDA error: {(text.value or b'unknown error').decode()}")


def host_framework() -> None:
    _check(_driver.tilecheck_host_framework())


def raise_pending_trap() -> None:
    _check(_driver.tilecheck_operator_may_run())


def _current_stream() -> ctypes.c_void_p:
    return ctypes.c_void_p(torch._C._cuda_getCurrentRawStream(0))


def synchronize_stream() -> None:
    _check(_driver.cuStreamSynchronize(_current_stream()))


class HostViews:
    """CPU tensors on the device's memory, with no copy. Those of one storage still share it."""

    def __init__(self, operator_name: str) -> None:
        self._name = operator_name.encode()
        self._storages: dict[tuple[int, int], torch.UntypedStorage] = {}

    def of(self, operand: Operand) -> torch.Tensor:
        view = torch.empty(0, dtype=operand.dtype, device="cpu")
        if operand.is_empty:
            return view.as_strided(operand.shape, operand.strides)
        key = (operand.storage, operand.storage_bytes)
        if key not in self._storages:
            self._storages[key] = self._map(*key)
        view.set_(self._storages[key], operand.offset, operand.shape, operand.strides)
        if operand.is_conjugated or operand.is_negated:
            torch._C._set_conj(view, operand.is_conjugated)
            torch._C._set_neg(view, operand.is_negated)
        return view

    def _map(self, address: int, size: int) -> torch.UntypedStorage:
        host = ctypes.c_void_p()
        _check(
            _driver.tilecheck_host_storage(
                self._name, ctypes.c_uint64(address), ctypes.c_uint64(size), ctypes.byref(host)
            )
        )
        storage: torch.UntypedStorage = torch._C._construct_storage_from_data_pointer(
            host.value or 0, torch.device("cpu"), size
        )
        return storage


_replays: list[Callable[[], None]] = []
_replay_error = ctypes.create_string_buffer(1024)


@ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_uint64)  # type: ignore[untyped-decorator]
def _replay(key: int) -> int | None:
    # The collector could free a tensor, in the middle of the graph's launch.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        _replays[key]()
    except BaseException as error:  # it cannot pass through the simulator
        _replay_error.value = repr(error).encode()[: len(_replay_error) - 1]
        return ctypes.addressof(_replay_error)
    finally:
        if was_collecting:
            gc.enable()
    return None


def submit(
    name: str,
    reads: Sequence[Operand],
    writes: Sequence[Operand],
    replay: Callable[[], None] | None = None,
) -> None:
    """Puts an operator on the current stream. In a capture, `replay` computes it at each launch."""
    read = [operand.raw() for operand in reads if not operand.is_empty]
    every = read + [operand.raw() for operand in writes if not operand.is_empty]
    key = len(_replays)
    if replay is not None:
        _replays.append(replay)
    _check(
        _driver.tilecheck_submit_operator(
            _current_stream(),
            name.encode(),
            (RawOperand * len(every))(*every),
            ctypes.c_size_t(len(read)),
            ctypes.c_size_t(len(every)),
            None if replay is None else _replay,
            ctypes.c_uint64(key),
        )
    )


def is_defined(operand: Operand) -> bool:
    defined = ctypes.c_bool(True)
    if not operand.is_empty:
        _check(_driver.tilecheck_is_defined(ctypes.byref(operand.raw()), ctypes.byref(defined)))
    return defined.value


def read_states(name: str, operand: Operand) -> torch.Tensor:
    """Each element's state, in the operand's shape."""
    runs = operand.runs
    states = torch.zeros(runs.elements, dtype=torch.int32, device="cpu")
    _check(
        _driver.tilecheck_read_states(
            ctypes.byref(_caller(name)),
            ctypes.byref(operand.raw()),
            ctypes.c_void_p(states.data_ptr()),
        )
    )
    return states.as_strided(operand.shape, runs.packed_strides)


def write_states(operand: Operand, states: torch.Tensor | None) -> None:
    """`states` is broadcast to the operand's shape. None defines all of it."""
    if operand.is_empty:
        return
    pointer = None
    if states is not None:
        runs = operand.runs
        packed = torch.zeros(runs.elements, dtype=torch.int32, device="cpu")
        packed.as_strided(operand.shape, runs.packed_strides).copy_(states)
        pointer = ctypes.c_void_p(packed.data_ptr())
    _check(_driver.tilecheck_write_states(ctypes.byref(operand.raw()), pointer))


def report_use(name: str, state: int, what: str) -> None:
    _check(_driver.tilecheck_report_state(ctypes.byref(_caller(name)), state, what.encode()))


def poison_undefined(operand: Operand) -> int:
    """Makes undefined elements NaN, -1 or true, and counts their bytes."""
    count = ctypes.c_uint64()
    bits = ctypes.c_uint8(1 if operand.dtype == torch.bool else 0xFF)
    _check(
        _driver.tilecheck_poison_undefined(ctypes.byref(operand.raw()), bits, ctypes.byref(count))
    )
    return count.value
