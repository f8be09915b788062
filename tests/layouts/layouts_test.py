"""The tests of the layouts that run a program. Usage: layouts_test.py BUILD [TEST...]"""

import csv
import json
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

HERE = Path(__file__).resolve().parent
BUILD = Path(sys.argv.pop(1))
CONFLICTS = "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum"


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, check=False)


def layout(words: str) -> subprocess.CompletedProcess[str]:
    return run(BUILD / "cli/tilecheck", "layout", *words.split())


def layout_json(words: str) -> Any:
    return json.loads(layout(f"{words} --format json").stdout)


class Command(unittest.TestCase):
    def test_shared(self) -> None:
        swizzled = layout_json("shared --shape 128x32 --dtype f16")
        self.assertEqual(swizzled["offsets"][2][::8], [72, 64, 88, 80])
        self.assertEqual(swizzled["conflicts"]["ldmatrix"], {"ways": 1, "extra_passes": 0})
        self.assertRegex(layout("shared --shape 8x64 --swizzle none").stdout, "ldmatrix.*8-way, 56")
        padded = layout_json("shared --shape 32x32 --dtype f32 --pad 1")
        self.assertEqual(padded["offsets"][1][0], 33)
        self.assertIsNone(padded["conflicts"]["ldmatrix"])

    def test_the_printed_expressions_give_the_tables(self) -> None:
        for mma, rows, columns in [("wgmma", 128, 128), ("wgmma", 64, 24), ("mma", 96, 48)]:
            words = f"fragment --mma {mma} --shape {rows}x{columns}"
            tables, text = layout_json(words), layout(words).stdout
            self.assertIn(f"Shape: [{rows}, {columns}] -> [{rows * columns // 128}]", text)
            self.assertIn("Replicate: 1", text)
            for name in ("thread", "index"):
                formula = re.findall(rf"{name.title()}: \[?([^]\n]+)", text)[0]
                grid = f"[[{formula} for _j in range({columns})] for _i in range({rows})]"
                self.assertEqual(eval(grid), tables[name])

    def test_raster(self) -> None:
        order = layout_json("raster --grid 2x3 --panel 2")["order"]
        self.assertEqual(order, [[0, 0], [0, 1], [1, 0], [1, 1], [1, 2], [0, 2]])
        self.assertIn("2:  5  4", layout("raster --grid 2x3 --panel 2").stdout)

    def test_a_picture_has_a_cell_for_each_element(self) -> None:
        for words in (
            "shared --shape 64x8",
            "fragment --shape 64x8",
            "raster --grid 8x64 --panel 3",
        ):
            picture = ElementTree.fromstring(layout(f"{words} --format svg").stdout)
            self.assertEqual(len(picture.findall("{*}rect[@x]")), 64 * 8)

    def test_wrong_calls(self) -> None:
        for words, reason in {
            "": "expected shared, fragment or raster",
            "tile": "not 'tile'",
            "shared": "--shape is needed",
            "shared --shape 8": "two positive numbers",
            "shared --shape 0x8": "two positive numbers",
            "shared --shape 99999999999x99999999999": "at most 1048576",
            "shared --shape 8x8 --dtype f17": "--dtype: expected one of f16",
            "shared --shape 8x8 --swizzle 128": "must divide a row",
            "shared --shape 8x64 --swizzle 128 --pad 8": "exclude each other",
            "fragment --shape 32x8": "multiple of 64x8",
            "raster --grid 2x2": "--panel is needed",
            "raster --grid 2x2 --panel 0": "--panel",
        }.items():
            result = layout(words)
            self.assertEqual((result.returncode, result.stdout), (2, ""), words)
            self.assertIn(reason, result.stderr)


class Annotations(unittest.TestCase):
    def test_the_compiler_gives_each_reason(self) -> None:
        source = HERE / "bad_annotations.cpp"
        flags = ["-std=c++20", "-fsyntax-only", "-DBAD_ANNOTATIONS", f"-I{HERE.parents[1]}"]
        errors = run("g++", *flags, source).stderr
        reasons = re.findall(r"^// (.*)", source.read_text(), re.MULTILINE)[1:]
        self.assertEqual(len(reasons), 6)
        for reason in reasons:
            self.assertIn(reason, errors)


class BankConflicts(unittest.TestCase):
    def test_the_prediction_is_the_simulators_count_and_the_gpus(self) -> None:
        with tempfile.NamedTemporaryFile("r") as log:
            flags = ["--csv", "--page=raw", f"--metrics={CONFLICTS}", f"--log-file={log.name}"]
            program = BUILD / "tests/layouts/bank_conflicts"
            result = run(BUILD / "cli/tilecheck", "profile", *flags, "--", program)
            self.assertEqual(result.returncode, 0, result.stderr)
            _units, *launches = csv.DictReader(Path(log.name).read_text().splitlines())
        with (HERE / "bank_conflicts.h100.csv").open() as file:
            measured = [row["Metric Value"] for row in csv.DictReader(file)]
        predicted = [f"{int(count):,}" for count in result.stdout.split()]
        self.assertEqual(predicted, [launch[CONFLICTS] for launch in launches])
        self.assertEqual(predicted, measured)


if __name__ == "__main__":
    unittest.main()
