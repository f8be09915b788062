"""`tilecheck plan`."""

import csv
import io
import json
import unittest

from harness import CommandTest

MIB = 1 << 20


def size(batch, m, n, k):
    return [f"--batch={batch}", f"--m={m}", f"--n={n}", f"--k={k}"]


def outcome(plan):
    return plan["scene"], plan["output_to_l2"], plan["dram_read_bytes"], plan["dram_write_bytes"]


class Plan(CommandTest):
    def plan(self, *words, device="npu"):
        return json.loads(
            self.tilecheck("plan", "--device", device, "--format=json", *words).stdout
        )

    def test_the_published_cases(self):
        tall = self.plan(*size(4, 131072, 128, 128))
        self.assertEqual(outcome(tall), ("S_B", False, 128 * MIB + 128 * 1024, 128 * MIB))
        self.assertAlmostEqual(tall["time_us"], 186.6, delta=1.866)
        many = self.plan(*size(128, 2048, 2048, 1536))
        self.assertEqual(outcome(many), ("S_B", False, 1536 * MIB, 1024 * MIB))
        self.assertAlmostEqual(many["time_us"], 5080, delta=50.8)
        self.assertEqual(outcome(self.plan(*size(32, 1024, 1024, 512))), ("S_A", True, 64 * MIB, 0))
        classic = self.plan(*size(64, 4096, 4096, 1024))
        self.assertEqual(outcome(classic), ("S_B", False, 1024 * MIB, 2048 * MIB))

    def test_one_element_more_than_l2_changes_the_scene(self):
        self.assertEqual(self.plan(*size(32, 1024, 1024, 513))["scene"], "S_B")
        self.assertEqual(self.plan(*size(1, 4096, 4096, 8192))["scene"], "S_B")
        self.assertEqual(self.plan(*size(1, 4096, 4096, 8193))["scene"], "S_C")

    def test_groups_read_an_input_again(self):
        # L2 keeps 35 strips of A, of 47, so B is read twice.
        plan = self.plan(*size(1, 8192, 8192, 8192))
        self.assertEqual(outcome(plan), ("S_C", False, 3 * 128 * MIB, 128 * MIB))

    def test_what_l2_can_keep_between_groups_is_read_once(self):
        plan = self.plan(*size(1, 1408, 1408, 32768))
        self.assertEqual(outcome(plan), ("S_C", False, 176 * MIB, 2 * 1408 * 1408))

    def test_vector_paths(self):
        zeros = self.plan(*size(8, 4096, 4096, 0))
        self.assertEqual(
            (zeros["strategy"], *outcome(zeros)), ("vector-k0", "S_B", False, 0, 256 * MIB)
        )
        outer = self.plan(*size(2, 1024, 1024, 1))
        self.assertEqual((outer["strategy"], *outcome(outer)), ("vector-k1", "S_A", True, 8192, 0))
        self.assertEqual(outer["l2_read_bytes"], 0)
        self.assertEqual(self.plan(*size(0, 64, 64, 64))["time_us"], 0)

    def test_a_workspace_tips_a_case_over(self):
        plan = self.plan(*size(32, 1024, 1024, 512), "--strategy", "stream-k")
        self.assertEqual(plan["workspace_bytes"], 256 * MIB)
        self.assertEqual(outcome(plan), ("S_B", False, (64 + 256) * MIB, (64 + 256) * MIB))

    def test_each_strategy_is_chosen_for_its_case(self):
        for strategy, words in {
            "merge-batch": size(1000, 32, 32, 64),
            "iter-batch": size(1000, 128, 128, 64),
            "asw": size(4, 1024, 1024, 64),
            "stream-k": size(1, 256, 256, 65536),
            "matmul": [*size(4, 1024, 1024, 64), "--shared-b"],
        }.items():
            self.assertEqual(self.plan(*words)["strategy"], strategy)

    def test_compute_counts_where_it_has_a_rate(self):
        self.assertIsNone(self.plan(*size(1, 2048, 2048, 2048))["compute_us"])
        (self.folder / "mine.toml").write_text('base = "npu"\nplan.tensor_tflops = 100')
        plan = self.plan(*size(1, 2048, 2048, 2048), device="mine.toml")
        self.assertAlmostEqual(plan["time_us"], 2 * 2048**3 / 100e6)

    def test_a_file_of_cases(self):
        (self.folder / "c.csv").write_text(
            "\ufeffName;B;M;N;K\r\n=a;32;1.024;1024;512\r\n;1;8;8;8\r\nTotal;33;1.032;1032;520\r\n"
        )
        text = self.tilecheck("plan", "--device=npu", "--cases=c.csv", "--format=csv").stdout
        rows = [(r["name"], r["dram_read_bytes"]) for r in csv.DictReader(io.StringIO(text))]
        self.assertEqual(rows, [("'=a", str(64 * MIB)), ("", "256")])
        (self.folder / "c.csv").write_text("m,n,k\n8,8,8\n8,8.5,8\n")
        self.assert_refused("plan", "--cases=c.csv", saying="c.csv:3: n: '8.5' is not a whole")

    def test_only_an_option_fills_in_an_empty_batch(self):
        (self.folder / "c.csv").write_text("batch,m,n,k\n4,8,8,8\n,8,8,8\n")
        self.assert_refused("plan", "--cases=c.csv", saying="c.csv:3: batch is empty")
        self.assertEqual([one["batch"] for one in self.plan("--cases=c.csv", "--batch=2")], [4, 2])

    def test_refuses_what_makes_no_sense(self):
        self.assert_refused("plan", "--m=1", "--n=1", saying="--k is missing")
        self.assert_refused("plan", *size(1, -4, 1, 1), saying="not a whole number")
        self.assert_refused("plan", *size(*[1 << 30] * 4), saying="too large")
        self.assert_refused("plan", *size(2, 8, 8, 8), "--strategy=matmul", saying="shared B")

    def test_the_cache_model_agrees_in_each_scene(self):
        metrics = ["dram__bytes_read.sum", "dram__bytes_write.sum"]
        small = 'base = "npu"\nl2.bytes = 16777216\nl2.max_persisting_bytes = 0'
        (self.folder / "small.toml").write_text(small)
        for scene, words in [
            ("S_A", size(32, 1024, 1024, 512)),
            ("S_A", size(1, 256, 256, 65536)),
            ("S_A", size(1000, 32, 32, 64)),
            ("S_B", size(4, 131072, 128, 128)),
            ("S_B", size(5, 4096, 4096, 0)),
            ("S_B", [*size(3, 500, 300, 9984), "--device=small.toml"]),  # one batch at a time
            ("S_C", size(1, 256, 256, 200_000)),
            ("S_C", [*size(1, 1408, 1408, 4096), "--device=small.toml"]),  # only just
            ("S_C", [*size(2, 1001, 1500, 4000), "--device=small.toml"]),
            ("S_C", [*size(1, 5632, 5632, 1024), "--device=small.toml"]),
            ("S_C", [*size(1, 1408, 1408, 16384), "--device=small.toml"]),
        ]:
            plan = self.plan(*words, "--trace=t")
            self.assertEqual(plan["scene"], scene)
            flags = ["--csv", "--print-units=base", "--metrics", ",".join(metrics)]
            rows = csv.DictReader(io.StringIO(self.tilecheck("replay", "t", *flags).stdout))
            read, written = (int(row["Metric Value"].replace(",", "")) for row in rows)
            allowed = 0.05 * (plan["dram_read_bytes"] + plan["dram_write_bytes"])
            error = abs(read - plan["dram_read_bytes"]) + abs(written - plan["dram_write_bytes"])
            self.assertLess(error, allowed, words)


if __name__ == "__main__":
    unittest.main()
