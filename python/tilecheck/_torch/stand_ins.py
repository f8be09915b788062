"""Makes a Python process load the stand-ins for CUDA's libraries, and PyTorch fit for them."""

import ctypes
import importlib.abc
import importlib.util
import os
import runpy
import sys
from pathlib import Path
from types import ModuleType

from wrapt import register_post_import_hook

from tilecheck import _paths
from tilecheck._results import UnsupportedError

_STAND_INS = "TILECHECK_STAND_INS"
_ALLOCATOR = "cudaMallocAsync"
_TOO_LATE = (
    "PyTorch was imported before tilecheck could give it the simulator; "
    "run the tests with `python -m pytest --tilecheck`"
)
_REMEDY = (
    "Install its usual build, which needs no GPU: pip install --force-reinstall torch. "
    "Or drop --tilecheck, and give CPU tensors to kernels inside `with tilecheck.simulate():`."
)


def serves_pytorch() -> bool:
    """Whether device="cuda" is the simulator."""
    return f"{__package__}.overrides" in sys.modules


def require_suitable_pytorch() -> None:
    """Without importing it. Tests need not use PyTorch, but would all skip on a CPU-only one."""
    spec = importlib.util.find_spec("torch")
    if spec is None or spec.origin is None:
        return
    version = runpy.run_path(str(Path(spec.origin).with_name("version.py")))
    name, cuda = f"PyTorch {version['__version__']}", version.get("cuda")
    if cuda is None:
        raise UnsupportedError(f"{name} was built without CUDA. {_REMEDY}")
    if not cuda.startswith(("12.", "13.")):
        raise UnsupportedError(f"{name} was built for CUDA {cuda}. {_REMEDY}")
    if tuple(map(int, version["__version__"].split(".")[:2])) < (2, 8):
        raise UnsupportedError(f"{name} is older than 2.8. {_REMEDY}")


def set_environment() -> bool:
    """As `tilecheck run` does, for this process's children. False if it was started so itself."""
    # Findings then name the lines of an extension. It changes no instruction.
    flags = os.environ.get("NVCC_APPEND_FLAGS", "").split()
    if "-lineinfo" not in flags:
        os.environ["NVCC_APPEND_FLAGS"] = " ".join([*flags, "-lineinfo"])
    _choose_allocator()
    if _STAND_INS in os.environ:
        return False
    auditors = [*map(str, _paths.loader_auditors()), *filter(None, [os.environ.get("LD_AUDIT")])]
    os.environ["LD_AUDIT"] = ":".join(auditors)
    os.environ[_STAND_INS] = str(_paths.stand_in_folder())
    return True


def load() -> None:
    """A library that is loaded answers to its name, even in a process that has no auditors."""
    if (
        "torch" in sys.modules
        and "libtilecheck_redirect" not in Path("/proc/self/maps").read_text()
    ):
        raise UnsupportedError(_TOO_LATE)
    for library in sorted(_paths.stand_in_folder().glob("libcu*.so.*[0-9]"), reverse=True):
        ctypes.CDLL(str(library))


def _choose_allocator() -> None:
    """This one makes an exact, fresh allocation for each tensor. PyTorch asks as it is loaded."""
    for name in ("PYTORCH_ALLOC_CONF", "PYTORCH_CUDA_ALLOC_CONF"):
        os.environ[name] = f"backend:{_ALLOCATOR}"


class _BeforePyTorch(importlib.abc.MetaPathFinder):
    """Finds nothing. Test suites choose an allocator of their own, just before the import."""

    def find_spec(self, fullname: str, path: object, target: object = None) -> None:
        if fullname == "torch":
            _choose_allocator()


def _after_pytorch(torch: ModuleType) -> None:
    if torch.cuda.get_allocator_backend() != _ALLOCATOR:
        raise UnsupportedError(_TOO_LATE)
    from . import overrides

    overrides.install()


def serve_pytorch() -> None:
    """Now if it has been imported, or else when it is."""
    sys.meta_path.insert(0, _BeforePyTorch())
    register_post_import_hook(_after_pytorch, "torch")
