"""Remembers which files clang-tidy passed, so that a repeated run checks only what changed."""

import hashlib
import os
import subprocess
from functools import cache
from pathlib import Path

from scripts.lint.sources import ROOT, clang_flags, text_of, with_includes

FOLDER = Path(os.environ.get("TILECHECK_LINT_CACHE") or ROOT / ".tools/lint_passes")


@cache
def rules() -> str:
    version = subprocess.check_output(["clang-tidy-22", "--version"], text=True)
    return version + text_of(ROOT / ".clang-tidy")


@cache
def marker(path: Path) -> Path:
    """Named for all that decides the outcome, and the same in every clone."""
    parts = [rules(), *clang_flags(path)]
    for file in sorted(with_includes(path)):
        parts += [str(file), text_of(file)]
    key = "\0".join(parts).replace(str(ROOT), "")
    return FOLDER / hashlib.sha256(key.encode()).hexdigest()


def has_passed(path: Path) -> bool:
    return marker(path).exists()


def note_pass(path: Path) -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    marker(path).touch()
