"""PyTorch's streams, where its CUDA build runs on the simulator."""

import sys
from typing import Any

from tilecheck import _native


def simulated_torch() -> Any:
    """The module `torch` if its device "cuda" is the simulator, or else None."""
    torch = sys.modules.get("torch")
    return torch if torch and _native.stands_in_for_cuda() and torch.cuda.is_available() else None


def current_stream() -> int:
    torch = simulated_torch()
    return int(torch.cuda.current_stream().cuda_stream) if torch else 0
