"""Recording a block. The command replays it, since the model of time has a process of its own."""

import csv
import io
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from tilecheck import _native, _paths
from tilecheck._results import Error, Launch


class Trace:
    """Points `settings` at itself. An earlier file is replaced only by `finish`."""

    def __init__(self, path: str | os.PathLike[str] | None, settings: _native.Settings) -> None:
        if settings.trace_folder:
            raise ValueError("an enclosing block or command already profiles or records")
        self._folder = TemporaryDirectory(prefix="tilecheck-")
        self._path = Path(path or Path(self._folder.name, "block.trace")).absolute()
        settings.trace_folder = self._folder.name
        self._recording = _native.Recording(str(self._path), settings)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        del self._recording
        self._folder.cleanup()

    def finish(self) -> None:
        self._recording.finish()

    def add_metrics(self, launches: Sequence[Launch], cache_control: str) -> None:
        if not launches:
            return
        options = f"--csv --page raw --print-units base --cache-control {cache_control}".split()
        replay = subprocess.run(
            [_paths.command(), "replay", self._path, *options],
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
        if replay.returncode != 0:
            raise Error(replay.stderr.strip())
        _units, *rows = csv.DictReader(io.StringIO(replay.stdout))
        if len(rows) != len(launches):
            raise Error(f"only {len(rows)} of {len(launches)} launches ran to their end")
        for launch, row in zip(launches, rows, strict=True):
            launch.metrics.update(
                (name, float(value.replace(",", ""))) for name, value in row.items() if "__" in name
            )
