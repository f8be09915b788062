"""Today's simulator against halves that an H100 recorded. recorded/README.md says how."""

import shutil
import unittest

from rehearsal import FAILED, RECORDED, SMALL_L2, NightlyTest, program

SAME = program("same", "twice", "graph", "driver", "sum", "pointers", "junk")
SCHEDULE = program("schedule", "unordered", "tickets", "race", "twice", waivers="w.toml")
REREAD = program("reread", "reread", measure=True, compare=False)


class Recorded(NightlyTest):
    def setUp(self):
        super().setUp()
        (self.folder / "w.toml").write_text('[[waiver]]\nkind = "race"\nreason = "a test"\n')

    def take_recording(self, *programs):
        """A half names the binary that made it, so the files go into a half of today's."""
        self.write(*programs)
        self.gpu_half()
        shutil.copytree(RECORDED / "h100", self.folder / "there/gpu", dirs_exist_ok=True)

    def test_it_agrees(self):
        self.take_recording(SAME, SCHEDULE, REREAD)
        self.join()
        self.assert_check("same", "passed", "9 of 9 launches")
        self.assert_check("schedule", "passed", "3 of 7 launches", "4 excused")
        self.assert_check("reread", "passed", "2 launches", check="model")

    def test_a_wrong_simulation_is_found(self):
        self.take_recording(SAME)
        self.join(status=FAILED, PLANT="graph")
        self.assert_check("same", "simulator-wrong", "launch 3 of steps (a graph)")

    def test_a_model_with_too_small_a_cache_has_drifted(self):
        (self.folder / "small.toml").write_text(SMALL_L2)
        self.take_recording(REREAD)
        self.join("--device", "small.toml", status=FAILED)
        self.assert_check("reread", "model-drifted", "dram__bytes_read.sum", check="model")

    def test_more_work_is_slower(self):
        self.take_recording(REREAD)
        self.date_the_gpu_half(1)
        self.join()
        counters = self.folder / "there/gpu/reread/counters.csv"
        shutil.copy(counters.with_name("more_rounds.csv"), counters)
        self.date_the_gpu_half(2)
        self.join(status=FAILED, MORE_ROUNDS="5")
        self.assert_check("reread", "kernel-slower", "launch 2 (reread", check="speed")
        self.assertEqual(len(list((self.results / "history").iterdir())), 2)


if __name__ == "__main__":
    unittest.main()
