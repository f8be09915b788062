"""Time on the command line. tests/sim/timing tests the model, and the fit."""

import json
import os
import unittest
from pathlib import Path
from xml.etree import ElementTree

from harness import SOURCE, SUBJECT, CommandTest

TIME = "gpu__time_duration.sum"
READS = "dram__bytes_read.sum"
MEASURED = SOURCE.parents[2] / "calibration/measured/h100.txt"

FAKE_NVCC = 'while [ "$1" != -o ]; do shift; done; cp probes "$2"'
FAKE_PROBES = """echo >>runs; time=$(echo 9000 4000 3000 | cut -d' ' -f"$(wc -l <runs)")
printf 'device name GPU\\nprobe %s - - launch.cycles: empty\\n' "$time" >"$1"
"""
FAKE_NCU = f"""while [ "$1" != --log-file ]; do shift; done
printf '%s\\n' '"{READS}","dram__bytes_write.sum","{TIME}"' '"byte","byte","ns"' \\
    '"2,304","0","2,112"' >"$2"
"""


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

    def measure_with(self, ncu: str) -> tuple[str, list[str]]:
        """Calibrates against stand-ins for nvcc, the probes that it builds, and ncu."""
        for name, script in {"nvcc": FAKE_NVCC, "probes": FAKE_PROBES, "ncu": ncu}.items():
            (self.folder / name).write_text(f"#!/bin/sh\ncd '{self.folder}'\n{script}")
            (self.folder / name).chmod(0o755)
        path = {"PATH": f"{self.folder}:{os.environ['PATH']}"}
        result = self.tilecheck("calibrate", "--save-measurements", "m", env=os.environ | path)
        return result.stderr, (self.folder / "m").read_text().splitlines()[1:]

    def test_calibrate_takes_the_counters_from_ncu(self) -> None:
        said, lines = self.measure_with(FAKE_NCU)
        self.assertEqual(said, "")
        self.assertEqual(lines, ["device name GPU", "probe 2112 2304 0 launch.cycles: empty"])

    def test_calibrate_without_counters_takes_the_median_time_by_events(self) -> None:
        said, lines = self.measure_with("echo ERR_NVGPUCTRPERM; exit 1")
        self.assertIn("Times are by CUDA events", said)
        self.assertEqual(lines, ["device name GPU", "probe 4000 - - launch.cycles: empty"])


if __name__ == "__main__":
    unittest.main()
