"""The manifests, and the summary of the benchmark's CSV."""

import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from kernels.benchmark import manifest, results

ROOT = manifest.KERNELS.parent
GEMM = (manifest.KERNELS / "gemm/manifest.toml").read_text()
HEADER = ",".join(results.COLUMNS)
SOFTMAX = "1,GPU,softmax,rows=8192 columns=7168,bf16,default"


def benchmark(*arguments: str | Path) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-m", "kernels.benchmark", *arguments]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)


def summary_of(*lines: str) -> subprocess.CompletedProcess[str]:
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".csv") as file:
        print(*lines, sep="\n", file=file, flush=True)
        return benchmark("summary", file.name)


class Manifests(unittest.TestCase):
    def test_every_operator_has_one(self) -> None:
        operators = {path.parent.name for path in manifest.KERNELS.glob("*/reference.cpp")}
        self.assertEqual(set(manifest.load_all()), operators)

    def test_the_formula_for_bytes_counts_each_tensor_once(self) -> None:
        for case in (case for loaded in manifest.load_all().values() for case in loaded.examples):
            if case.variant != "partial":  # whose outputs are larger than the operator's own
                total = sum(tensor.bytes for tensor in case.tensors.values())
                self.assertEqual(case.bytes, total, case.operator)

    def test_a_mistake_is_named(self) -> None:
        for old, new, message in [
            ("version = 1", "version = 2", "version is 2"),
            ("flops =", "flop =", "key 'flop' is not one of"),
            ("2 * B * M", "2 * Q * M", "cannot use 'Q'"),
            ("2 * B * M", "exit(1) * M", r"cannot use 'exit\(1\)'"),
            ("2 * B * M", "2 * * M", "has no value"),
            ("M = 4096", "M = -4096", "sizes must be a table of whole numbers"),
            ('["bf16", "f16"]', '["bf16", "f8"]', "type 'f8' is not one of"),
            ('["bias", "residual"]', '["bias", "a"]', "optional tensor 'a'"),
            ('"plain", "annotated"]', '"plain", "other"]', "variant 'other'"),
            ('"plain", "annotated"]', '"epilogue"]', "take the same tensors"),
            ('peers = ["cublas"]', 'peers = ["blas"]', "peer 'blas'"),
            ('peer = "cublas"', 'peer = "copy"', "a target's peer 'copy'"),
            ("optional = true", 'optional = "yes"', "'optional' must be of type bool"),
            (", output = true", "", "needs an example, and an output"),
        ]:
            with self.subTest(new), self.assertRaisesRegex(ValueError, message):
                manifest.parse("gemm", GEMM.replace(old, new, 1))


class Summary(unittest.TestCase):
    def test_it_names_the_fastest_and_judges_the_target(self) -> None:
        rows = [
            f"{SOFTMAX},{runner},{us},1,999,2e8,1e9"
            for runner, us in [("default", 100), ("copy", 80), ("eager", 250)]
        ]
        text = summary_of("\ufeff" + HEADER + "\r", *rows).stdout
        self.assertIn("softmax  rows=8192 columns=7168  bf16  fastest: ours (default)", text)
        self.assertRegex(text, r"default +100.0 us +2.00 TB/s +10.0 TFLOP/s")
        self.assertRegex(text, r"copy .* ours is 0.80x, target 0.92x MISSED")
        self.assertRegex(text, r"eager .* ours is 2.50x\n")
        self.assertIn("0 of 1 targets met", text)

    def test_the_recorded_run_covers_every_target(self) -> None:
        recorded = benchmark("summary", "kernels/benchmark/measured.h100.csv")
        self.assertIn("12 of 12 targets met", recorded.stdout)

    def test_a_bad_file_is_refused_with_its_line(self) -> None:
        for lines, message in [
            ([], ":1: the comma-separated header lacks version"),
            ([HEADER], ": no results"),
            ([HEADER, f"{SOFTMAX},copy,0,1,1,1,1"], ":2: 'median_us' is '0', not a positive"),
            ([HEADER, f"{SOFTMAX},copy,1,1"], ":2: no value for 'max_us'"),
            ([HEADER, f"{SOFTMAX},copy,1,5,1,5,1,5,1,1"], ":2: more values than"),
            ([HEADER, f"2{SOFTMAX[1:]},copy,1,1,1,1,1"], ":2: version is 2"),
        ]:
            result = summary_of(*lines)
            self.assertEqual(result.returncode, 2)
            self.assertIn(message, result.stderr)

    def test_an_unknown_operator_is_refused(self) -> None:
        result = benchmark("run", "-o", "unused.csv", "gem")
        self.assertEqual(result.returncode, 2)
        self.assertIn("operator 'gem' is not one of: attention", result.stderr)


if __name__ == "__main__":
    unittest.main()
