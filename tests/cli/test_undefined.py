"""Undefined values as the host meets them, and products that `tilecheck profile` leaves out."""

import json
import os
import unittest
from pathlib import Path

from harness import PYTHON, SOURCE, CommandTest

PROGRAM = [PYTHON, str(SOURCE.with_name("undefined_subject.py"))]
NINE_IN_BOTH_HALVES = "0x48804880\n"


class Undefined(CommandTest):
    def assert_found(self, scenario, saying):
        (finding,) = self.report(*PROGRAM, scenario, status=66)["findings"]
        self.assertEqual(finding["kind"], "uninitialized")
        self.assertRegex(finding["message"], saying)

    def test_taint_survives_a_copy_on_the_device(self):
        self.assert_found(
            "copied_on_the_device",
            "the host is given 64 bytes .* the first at offset 64 of allocation 1 .* "
            "which ld.u32 read at offset 64 of allocation 2",
        )

    def test_bytes_that_are_not_tainted_are_quiet(self):
        for scenario in ["half_filled", "overwritten", "defined_columns"]:
            self.assertEqual(self.report(*PROGRAM, scenario)["findings"], [])

    def test_the_check_can_be_left_out(self):
        self.report("--check", "out-of-bounds", *PROGRAM, "copied_on_the_device")

    def test_managed_memory_is_judged_once_when_the_host_waits(self):
        self.assert_found("managed", "managed or pinned memory is left with 8 bytes")

    def test_a_graph_copies_like_a_stream(self):
        self.assert_found("graph", "the host is given 4 bytes")

    def test_the_device_heap_starts_unwritten(self):
        self.assert_found("heap", "given 128 bytes .*the device heap")

    def test_printf_is_a_use(self):
        self.assert_found("printed", "printf prints an undefined value")

    def test_cublas_spoils_one_row(self):
        if not Path(os.environ["CUDA_ROOT"], "lib64/libcublas.so.13").exists():
            self.skipTest("cuBLAS is not installed")
        self.assert_found(
            "library", "given 16 bytes .* offset 12 .* cublasSgemm_v2 read at offset 60"
        )


class Arithmetic(CommandTest):
    def profile(self, *words):
        result = self.tilecheck("profile", "--json", "report.json", *words)
        return result, json.loads((self.folder / "report.json").read_text())["launches"]

    def test_a_product_that_steers_nothing_is_skipped_and_the_traffic_is_the_same(self):
        skipped, (launch,) = self.profile(*PROGRAM, "product")
        self.assertEqual(skipped.stdout, "0x0\n")
        self.assertIn("the outputs of multiply were not computed", skipped.stderr)
        self.assertFalse(launch["outputs_computed"])

        whole, (computed,) = self.profile("--arithmetic", "all", *PROGRAM, "product")
        self.assertEqual(whole.stdout, NINE_IN_BOTH_HALVES)
        self.assertNotIn("not computed", whole.stderr)
        self.assertTrue(computed["outputs_computed"])
        self.assertEqual(launch["metrics"], computed["metrics"])

    def test_the_program_runs_again_if_a_later_launch_needs_the_product(self):
        for checks in ["all", "none"]:
            result, launches = self.profile("--check", checks, *PROGRAM, "steering_product")
            self.assertEqual(result.stdout, NINE_IN_BOTH_HALVES)
            self.assertRegex(result.stderr, "in decide, .* runs again with arithmetic")
            self.assertEqual([launch["outputs_computed"] for launch in launches], [True, True])
            self.assertEqual(result.stderr.count("dram__bytes_read.sum"), 2)


if __name__ == "__main__":
    unittest.main()
