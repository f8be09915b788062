"""What kernels ask of some bytes of the simulated device, through <tilecheck/control_abi.h>."""

import ctypes
from typing import Any, NamedTuple


class Traffic(NamedTuple):
    bytes_read: int
    bytes_written: int


class _RawTraffic(ctypes.Structure):
    _fields_ = (
        ("size", ctypes.c_size_t),
        ("bytes_read", ctypes.c_uint64),
        ("bytes_written", ctypes.c_uint64),
    )


_Visitor = ctypes.CFUNCTYPE(None, ctypes.POINTER(_RawTraffic), ctypes.c_void_p)


class Watch:
    """Counts from now on."""

    def __init__(self, address: int, size: int) -> None:
        self._driver = ctypes.CDLL("libcuda.so.1")
        self._range = ctypes.c_void_p(address), ctypes.c_uint64(size)
        self._driver.tilecheck_watch(*self._range)

    def traffic(self) -> Traffic:
        found = []

        def visit(raw: Any, _: object) -> None:
            found.append(Traffic(raw.contents.bytes_read, raw.contents.bytes_written))

        self._driver.tilecheck_visit_traffic(None, *self._range, _Visitor(visit), None)
        return found[0]
