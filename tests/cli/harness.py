"""What the end-to-end tests share. Meson names the programs in the environment."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

TILECHECK = str(Path(os.environ["TILECHECK"]).absolute())
SUBJECT = str(Path(os.environ["SUBJECT"]).absolute())
SOURCE = Path(__file__).resolve().with_name("subject.cu")
CONTROLLED = str(Path(os.environ["CONTROLLED"]).absolute())
CONTROLLED_SOURCE = SOURCE.with_name("controlled.cu")
# For Python programs that load the stand-ins, which a sanitizer must come before.
PYTHON = os.environ.get("PROGRAM_PYTHON", sys.executable)
LOAD_MODULE = [PYTHON, str(SOURCE.with_name("load_module.py"))]

Result = subprocess.CompletedProcess[str]


class CommandTest(unittest.TestCase):
    """Each test runs in a folder of its own."""

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def execute(self, *words: str | Path, status: int = 0, **options: Any) -> Result:
        result = subprocess.run(
            words,
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=120,
            check=False,
            **options,
        )
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result

    def tilecheck(self, *words: str | Path, status: int = 0, **options: Any) -> Result:
        return self.execute(TILECHECK, *words, status=status, **options)

    def report(self, *words: str | Path, status: int = 0) -> dict[str, Any]:
        """The JSON of `tilecheck run` with these words."""
        self.tilecheck("run", "--json", "report.json", *words, status=status)
        report: dict[str, Any] = json.loads((self.folder / "report.json").read_text())
        return report

    def assert_refused(self, *words: str | Path, saying: str) -> None:
        result = self.tilecheck(*words, status=2)
        self.assertIn(saying, result.stderr)
        self.assertEqual(result.stdout, "")


def line_of(comment: str, source: Path = SOURCE) -> int:
    lines = source.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(comment))


def kinds(report: dict[str, Any]) -> list[str]:
    return [finding["kind"] for finding in report["findings"]]
