"""Joining files and remembering passes must never hide a fault from clang-tidy."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOURCE = """\
#include "common.h"

namespace {{
constexpr int limit = 1;
}}  // namespace

int {function}() {{ return limit; }}
"""


class Lint(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(dir=ROOT / "build/tests")))
        self.write("common.h", "#pragma once\n")
        for name in ("first", "second"):
            self.write(f"{name}.cpp", SOURCE.format(function=name))
        self.assertIn("2 of them new", self.lint(status=0))

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def lint(self, status):
        result = subprocess.run(
            [sys.executable, "-m", "scripts.lint", *self.folder.glob("*.cpp")],
            cwd=ROOT,
            env=os.environ | {"TILECHECK_LINT_CACHE": str(self.folder / "passes")},
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result.stdout

    def test_a_pass_is_remembered_until_a_header_changes(self):
        self.assertIn("0 of them new", self.lint(status=0))
        self.write("common.h", "#pragma once\nint BadName();\n")
        for _ in range(2):
            self.assertRegex(self.lint(status=1), r"common.h:2:5: .*BadName")

    def test_a_fault_is_reported_in_its_own_file(self):
        self.write("third.cpp", SOURCE.format(function="third"))
        self.write("fourth.cpp", SOURCE.format(function="Fourth"))
        self.assertRegex(self.lint(status=1), r"fourth.cpp:7:5: .*Fourth")
        self.assertIn("1 of them new", self.lint(status=1))

    def test_files_that_clash_are_checked_apart(self):
        self.write("third.cpp", "int twice() { return 1; }\n")
        self.write("fourth.cpp", "int twice() { return 2; }\n")
        self.lint(status=0)


if __name__ == "__main__":
    unittest.main()
