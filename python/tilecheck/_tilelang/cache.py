"""What was compiled for the simulator, in a folder of its cache that TileLang never reads."""

import hashlib
import json
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import tilelang

from tilecheck._compilers import find_hook

_FORMAT = 1

# Bound now, because kernels.hooks makes TileLang believe that its cache is off.
is_enabled: Callable[[], bool] = find_hook("tilelang:env.is_cache_enabled")


def path_for(key: object, suffix: str) -> Path:
    text = json.dumps([_FORMAT, tilelang.__version__, key], sort_keys=True, default=str)
    name = hashlib.sha256(text.encode()).hexdigest()[:24]
    folder = tilelang.env.TILELANG_CACHE_DIR.split(os.pathsep)[0]
    return Path(folder, "tilecheck", name + suffix).absolute()


def save(path: Path, text: str) -> None:
    """Whole or not at all, since other processes may be reading. A failure only costs time."""
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, path.name)
            draft.write_text(text)
            draft.replace(path)


def remembered(key: object, compute: Callable[[], Any]) -> Any:
    """The value, as JSON gives it back. A damaged file is made again."""
    path = path_for(key, ".json")
    if is_enabled():
        with suppress(OSError, ValueError):
            return json.loads(path.read_text())
    text = json.dumps(compute())
    if is_enabled():
        save(path, text)
    return json.loads(text)
