"""Time on the command line. tests/sim/timing tests the model, and the fit."""

import json
import unittest
from pathlib import Path
from xml.etree import ElementTree

from harness import SOURCE, SUBJECT, CommandTest

TIME = "gpu__time_duration.sum"
READS = "dram__bytes_read.sum"
MEASURED = SOURCE.parents[2] / "calibration/measured/h100.txt"


class Time(CommandTest):
    def metrics(self, *words: str) -> dict[str, float]:
        self.tilecheck("profile", "--json", "report.json", *words, SUBJECT, "clean")
        report = json.loads((self.folder / "report.json").read_text())
        metrics: dict[str, float] = report["launches"][0]["metrics"]
        return metrics

    def test_a_launch_has_a_time_a_bound_and_a_place_in_the_plot(self) -> None:
        program = ["--json", "report.json", SUBJECT, "clean", "clean"]
        result = self.tilecheck("profile", "--roofline", "plot.svg", *program)
        self.assertEqual(result.stdout, "")
        self.assertRegex(result.stderr, rf"{TIME} +us +\d\.\d\d\n")
        self.assertIn("bound by launch overhead", result.stderr)
        words = "".join(ElementTree.parse(self.folder / "plot.svg").getroot().itertext())
        self.assertRegex(words, r"gather.*, 2 times\s+[\d.]+ µs, bound by launch overhead")
        report = json.loads((self.folder / "report.json").read_text())
        self.assertEqual(report["launches"][0]["bound"], "launch overhead")

    def test_the_counters_do_not_depend_on_whether_time_is_asked_for(self) -> None:
        timed = self.metrics()
        del timed[TIME]
        self.assertEqual(timed, self.metrics("--metrics", READS))

    def test_time_follows_the_profile(self) -> None:
        times = []
        for cycles in (0, 19_800):
            (self.folder / "gpu.toml").write_text(f'base = "h100"\nlaunch.cycles = {cycles}.0')
            times.append(self.metrics("--device", "gpu.toml")[TIME])
        self.assertAlmostEqual(times[1] - times[0], 10_000, delta=1)

    def test_an_impossible_rate_is_refused(self) -> None:
        for value in ("0", "nan", '"fast"'):
            (self.folder / "gpu.toml").write_text(f'base = "h100"\n[sm]\nfp32_rate = {value}')
            cause = "gpu.toml:3: sm.fp32_rate: must be a number from"
            self.assert_refused("profile", "--device", "gpu.toml", "true", saying=cause)

    def test_calibrate_refuses_a_wrong_call_before_any_work(self) -> None:
        (self.folder / "old.toml").write_text("kept")
        cases: list[tuple[list[str | Path], str]] = [
            ([], "give --output"),
            (["-o", "no/folder.toml"], "no/folder.toml"),
            (["-o", "old.toml", "--measurements", "./old.toml"], "overwrite the measurements"),
            (["-o", "old.toml", "--measurements", "none.txt"], "cannot read none.txt"),
            (["-o", "old.toml", "--measurements", SOURCE], "subject.cu:1: these are not"),
            (["-o", "old.toml", "--measurements", MEASURED, "--device", "h1"], "h100, h200"),
        ]
        for flags, cause in cases:
            with self.subTest(flags=flags):
                self.assert_refused("calibrate", *flags, saying=cause)
        self.assertEqual((self.folder / "old.toml").read_text(), "kept")


if __name__ == "__main__":
    unittest.main()
