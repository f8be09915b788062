from collections.abc import Sequence
from typing import TypedDict

version: str
command: str
stand_in_folder: str
redirect: str

class CudaError(RuntimeError): ...

class Settings:
    checks: str
    deterministic: bool
    strict_proxy_fences: bool
    waivers: str
    seed: int
    step_limit: int
    jobs: int
    device: str
    sm_count: int
    trace_folder: str

class _DeviceProperties(TypedDict):
    name: str
    capability: int
    sm_count: int
    shared_bytes_per_block: int
    registers_per_sm: int

def settings() -> Settings: ...
def configure(settings: Settings, /) -> None: ...
def device_properties() -> _DeviceProperties: ...
def device_attribute(attribute: int, /) -> int: ...
def begin_listening() -> None: ...
def end_listening() -> None: ...
def take_report(other_records: bytes, /) -> str: ...
def settle() -> str: ...
def stands_in_for_cuda() -> bool: ...

class Recording:
    def __init__(self, path: str, settings: Settings, /) -> None: ...
    def finish(self) -> None: ...

class TensorShape:
    def __init__(
        self, element_bytes: int, extents: Sequence[int], strides: Sequence[int], /
    ) -> None: ...

def import_array(array: object, /) -> tuple[int, int, list[int], list[int], bool, bool, object]: ...
def lend(host_address: int, size: int, /) -> int: ...
def take_back(address: int, /) -> None: ...
def mark_unwritten(address: int, size: int, /) -> None: ...
def hand_over(address: int, size: int, /) -> None: ...
def is_device_memory(address: int, /) -> bool: ...
def name_tensor(
    name: str, address: int, size: int, shape: TensorShape, read_only: bool, /
) -> None: ...
def forget_tensor(address: int, /) -> None: ...

class Parameter:
    offset: int
    bytes: int
    kind: str

class KernelInfo:
    symbol: str
    names: list[str]
    parameters: list[Parameter]

class LaunchOptions:
    def __init__(
        self,
        grid: Sequence[int],
        block: Sequence[int],
        cluster: Sequence[int],
        shared_bytes: int,
        cooperative: bool,
        programmatic: bool,
        stream: int,
        /,
    ) -> None: ...

class Module:
    def __init__(self, image: bytes, cubin: bytes, /) -> None: ...
    def kernels(self) -> list[KernelInfo]: ...
    def resources(self, symbol: str, /) -> list[int]: ...
    def launch(self, symbol: str, options: LaunchOptions, parameters: bytes, /) -> None: ...

class TensorMapFields:
    def __init__(
        self,
        element_type: int,
        sizes: Sequence[int],
        strides: Sequence[int],
        box: Sequence[int],
        steps: Sequence[int],
        lower_corner: Sequence[int],
        upper_corner: Sequence[int],
        interleave: int,
        swizzle: int,
        l2_promotion: int,
        fill: int,
        /,
    ) -> None: ...

def encode_tensor_map(address: int, fields: TensorMapFields, /) -> bytes: ...
