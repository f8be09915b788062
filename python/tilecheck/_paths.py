"""Where the parts of tilecheck lie that are not Python."""

from pathlib import Path

from tilecheck import _native


def _beside_native(relative: str) -> Path:
    return (Path(_native.__file__).parent / relative).resolve()


def command() -> Path:
    return _beside_native(_native.command)


def stand_in_folder() -> Path:
    """It has libcuda.so.1 and the others, which share this process's device."""
    return _beside_native(_native.stand_in_folder)


def loader_auditors() -> list[Path]:
    """For LD_AUDIT, in the order that `tilecheck run` gives them."""
    return [stand_in_folder() / "libtilecheck_keep_ptx.so", _beside_native(_native.redirect)]
