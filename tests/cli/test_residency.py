"""Metrics by tensor and by line, and what `tilecheck profile` says about residency."""

import csv
import json
import os
import unittest
from pathlib import Path
from typing import Any

from harness import SOURCE, CommandTest

REUSE = str(Path(os.environ["REUSE"]).absolute())
MIB = 1 << 20
READS = "dram__bytes_read.sum"
WRITES = "dram__bytes_write.sum"
HOSTILE = "=<img src=x onerror=\"document.title='run'\">&'"
# Either tensor fits in its L2, and both together do not.
SMALL_DEVICE = """base = "h100"
gpc_sms = [2]
[l2]
bytes = 1_310_720
partitions = 1
persisting_bytes = 0
max_persisting_bytes = 1_048_576
[nsight]
dirty_bytes = 0
"""


class TrafficTest(CommandTest):
    def profile(self, flags: str, *actions: str) -> str:
        (self.folder / "small.toml").write_text(SMALL_DEVICE)
        common = ["--device", "small.toml", "--check", "none", "--cache-control", "none"]
        return self.tilecheck("profile", *common, *flags.split(), REUSE, *actions).stderr

    def load(self, name: str) -> Any:
        return json.loads((self.folder / name).read_text())


class Splits(TrafficTest):
    def test_both_splits_add_up_to_the_launch(self) -> None:
        self.profile("--json out.json", "write", "thrice")
        for launch in self.load("out.json")["launches"]:
            for name in (name for name in launch["metrics"] if name.endswith(".sum")):
                for split in ("tensors", "lines"):
                    total = sum(share["metrics"][name] for share in launch[split])
                    self.assertAlmostEqual(total, launch["metrics"][name], delta=3, msg=name)

    def test_a_write_back_goes_to_the_tensor_that_was_written(self) -> None:
        self.profile("--json out.json", "write", "others", "read")
        first, second, _ = self.load("out.json")["launches"]
        tensors = {share["name"]: share["metrics"] for share in second["tensors"]}
        self.assertEqual((tensors["x"][READS], tensors["allocation 2"][WRITES]), (0, 0))
        self.assertGreater(tensors["x"][WRITES], 0)
        lines = {share["name"]: share["metrics"] for share in second["lines"]}
        self.assertEqual(lines["(earlier launches and copies)"][WRITES], tensors["x"][WRITES])
        place = first["lines"][0]["locations"][0]
        source = SOURCE.with_name("reuse.cu").read_text().splitlines()
        self.assertIn("// the store", source[place["line"] - 1])

    def test_a_line_of_the_toolkit_gives_way_to_its_caller(self) -> None:
        self.assertRegex(
            self.profile(f"--by line --metrics {READS}", "read"), r"1.05  reuse.cu:\d+\n"
        )

    def test_a_name_stays_text_in_csv(self) -> None:
        flags = "--by tensor --csv --page raw --print-units base --log-file out.csv"
        self.profile(flags, f"name={HOSTILE}", "read")
        rows = csv.DictReader((self.folder / "out.csv").read_text().splitlines())
        self.assertEqual({row["Tensor"]: row[READS] for row in rows}["'" + HOSTILE], "1,048,576")

    def test_a_persisting_window_outlasts_other_reads(self) -> None:
        for first, least, most in [("", 0.7, 1), ("window", 0, 0.1)]:
            self.profile("--json out.json", first, "read", "others", "read")
            again = self.load("out.json")["launches"][2]["metrics"][READS]
            self.assertTrue(least <= again / MIB <= most, (first, again))


class Residency(TrafficTest):
    def launches(self, *actions: str) -> list[dict[str, Any]]:
        """Each launch's tensors, by name."""
        self.profile("--residency-json out.json --json metrics.json", *actions)
        launches = self.load("out.json")["processes"][0]["launches"]
        return [{tensor["name"]: tensor for tensor in launch["tensors"]} for launch in launches]

    def test_tensors_that_evict_each_other(self) -> None:
        (tensors,) = self.launches("thrice")
        x = tensors["x"]
        self.assertRegex(x["sentence"], r"^x is read 3.0 times from DRAM: .*allocation 2.* evict")
        self.assertEqual((x["distinct_read"], x["misses"]["first_touch"]), (MIB, MIB))
        self.assertAlmostEqual(x["misses"]["capacity"] / MIB, 2, delta=0.05)
        self.assertEqual(x["hits"] + sum(x["misses"].values()), 3 * MIB)
        self.assertEqual(max(x["evicted_by"], key=x["evicted_by"].get), "allocation 2")
        for point in x["miss_curve"]:
            if not 1.7 < point["l2_bytes"] / MIB < 2.3:
                self.assertEqual(
                    point["dram_read"], MIB if point["l2_bytes"] > 2 * MIB else 3 * MIB
                )
        misses = sum(sum(tensor["misses"].values()) for tensor in tensors.values())
        self.assertEqual(misses, self.load("metrics.json")["launches"][0]["metrics"][READS])

    def test_a_consumer_finds_what_its_producer_left(self) -> None:
        producer, consumer = (tensors["x"] for tensors in self.launches("write", "back"))
        self.assertEqual(producer["left"]["dirty"] + producer["dram_written"], MIB)
        self.assertEqual(consumer["found"], producer["left"])
        self.assertAlmostEqual(consumer["found"]["resident"] / MIB, 1, delta=0.04)
        self.assertEqual(consumer["sentence"], "x is read from L2, where earlier work left it.")

    def test_an_upload_makes_the_next_read_a_first_touch(self) -> None:
        x = self.launches("read", "upload", "read")[1]["x"]
        self.assertEqual((x["misses"]["first_touch"], x["found"]["resident"]), (MIB, 0))

    def test_watching_changes_no_counter(self) -> None:
        plain, watched = (self.profile(flag, "write", "thrice") for flag in ("", "--residency"))
        self.assertTrue(watched.startswith(plain))
        self.assertRegex(watched, r"First touch +Capacity +Conflict")

    def test_the_timeline_has_slices_and_counters(self) -> None:
        self.profile("--timeline out.json", "write", "others")
        events = self.load("out.json")["traceEvents"]
        first, second = (event for event in events if event["ph"] == "X")
        self.assertEqual((first["name"], second["name"]), ("fill", "sum"))
        self.assertAlmostEqual(first["ts"] + first["dur"], second["ts"])
        resident = [event["args"]["resident"] for event in events if event["name"] == "x"]
        self.assertLess(resident[0], 0.1 * max(resident))
        self.assertLess(resident[-1], 0.8 * max(resident))

    def test_a_name_stays_text_on_the_page(self) -> None:
        self.profile("--html out.html", f"name={HOSTILE}\udcff", "thrice")
        page = (self.folder / "out.html").read_text()
        self.assertNotIn("<img", page)
        self.assertIn("&#60;img", page)


if __name__ == "__main__":
    unittest.main()
