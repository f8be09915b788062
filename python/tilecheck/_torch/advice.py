"""What a failed test is told, beyond its findings."""

from collections.abc import Iterable

from tilecheck._results import Finding

_NO_PTX = (
    "Build an extension with TORCH_CUDA_ARCH_LIST=9.0+PTX (or 9.0a+PTX), or let the tests build "
    "it. If the code was PyTorch's own, it is among the few parts that the host does not compute, "
    "such as those for sparse, nested and quantised tensors."
)
_ASYNCHRONOUS_ALLOCATOR = (
    "cudaMallocAsync and cudaFreeAsync are the making and the end of a tensor. Before a stream "
    "uses a tensor that another has made, it needs wait_stream(); and before the tensor ends, a "
    "wait in the other direction or record_stream()."
)

_unwritten_bytes = 0


def begin() -> None:
    global _unwritten_bytes
    _unwritten_bytes = 0


def note_unwritten_copy(size: int) -> None:
    global _unwritten_bytes
    _unwritten_bytes += size


def sections(findings: Iterable[Finding]) -> list[tuple[str, str]]:
    messages = " ".join(map(str, findings))
    notes = []
    if "there is no PTX" in messages:
        notes.append(_NO_PTX)
    if "cudaMallocAsync" in messages or "cudaFreeAsync" in messages:
        notes.append(_ASYNCHRONOUS_ALLOCATOR)
    if _unwritten_bytes and not messages:
        notes.append(
            f"{_unwritten_bytes} bytes that nothing had written were copied to the host, "
            "where they read as NaN or -1."
        )
    return [("tilecheck", note) for note in notes]
