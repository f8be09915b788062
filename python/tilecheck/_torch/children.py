"""The processes that a test starts. Each has a device of its own, and the test has its findings."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tilecheck import _native
from tilecheck._runs import simulate

from . import stand_ins

_REPORT = "TILECHECK_REPORT"
_REPORT_PREFIX = "tilecheck-pytest-"
_open_blocks: list[object] = []


def leave_the_parents_test() -> None:
    """For a process that runs tests itself, as xdist's workers do, before it has a device."""
    if Path(os.environ.get(_REPORT, "")).name.startswith(_REPORT_PREFIX):
        del os.environ[_REPORT]


@contextmanager
def reporting() -> Iterator[Callable[[], bytes]]:
    """Gives a function that takes the records which children have written since its last call."""
    if _REPORT in os.environ:  # they report to `tilecheck run`, and have its settings
        yield bytes
        return
    settings = _native.settings()
    path = [str(Path(__file__).with_name("for_children")), os.environ.get("PYTHONPATH")]
    with tempfile.NamedTemporaryFile(prefix=_REPORT_PREFIX, buffering=0) as report:

        def take() -> bytes:
            records = report.read()
            whole = records.rfind(b"\n") + 1
            report.seek(whole - len(records), os.SEEK_CUR)
            return records[:whole]

        os.environ.update(
            PYTHONPATH=os.pathsep.join(filter(None, path)),
            TILECHECK_CHECK=settings.checks,
            TILECHECK_DETERMINISTIC=str(int(settings.deterministic)),
            TILECHECK_DEVICE=settings.device,
            TILECHECK_JOBS=str(settings.jobs),
            TILECHECK_REPORT=report.name,
            TILECHECK_SEED=str(settings.seed),
            TILECHECK_SM_COUNT=str(settings.sm_count),
            TILECHECK_WAIVERS=settings.waivers,
        )
        try:
            yield take
        finally:
            os.environ.pop(_REPORT, None)


def join_the_test() -> None:
    """In a child. Its block of simulate() never ends, so it is the test that raises."""
    stand_ins.load()
    stand_ins.serve_pytorch()
    _open_blocks.append(block := simulate())
    block.__enter__()
