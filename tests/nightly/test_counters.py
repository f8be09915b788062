"""The model against the measurements, and the measurements against earlier nights."""

import unittest

from rehearsal import FAILED, NOT_RUN, PASSED, SMALL_L2, NightlyTest, program

REREAD = program("p", "reread", measure=True, compare=False)


class Counters(NightlyTest):
    def dated_night(self, day, status=PASSED, both=None, **on_the_gpu):
        self.gpu_half(**(both or {}), **on_the_gpu)
        self.date_the_gpu_half(day)
        self.join(status=status, **(both or {}))

    def test_traffic_that_the_model_misses_is_drift(self):
        (self.folder / "small.toml").write_text(SMALL_L2)
        self.write(REREAD)
        self.night(FAILED, CARD="small.toml")
        check = self.assert_check("p", "model-drifted", "dram__bytes_read.sum", check="model")
        self.assertEqual((check["launch"]["number"], check["launch"]["kernel"]), (2, "reread"))
        self.assert_check("p", "passed", check="outputs")
        self.assert_check("p", "passed", "no earlier night", check="speed")

        self.write('devices = ["small.toml"]', REREAD)
        self.join()
        self.write(REREAD, '[program.tolerances]\ntraffic = "400%"\ngpu__time_duration.sum = 400')
        self.join()

    def test_a_kernel_that_does_more_is_slower_and_the_model_follows(self):
        self.write(REREAD)
        self.dated_night(1)
        self.dated_night(2, FAILED, both={"MORE_ROUNDS": "5"})
        self.assert_check("p", "kernel-slower", "launch 2 (reread", check="speed")
        self.assert_check("p", "passed", check="model")

        # The prediction still fits the first night, so only the traffic counts against the model.
        self.write("[tolerances]\ntraffic = 400\ntime = 10", REREAD)
        self.dated_night(3, FAILED, MORE_ROUNDS="5")
        self.assert_check("p", "kernel-slower", check="speed")
        self.assert_check("p", "passed", check="model")

        self.dated_night(4, device="h200", CARD="h200", both={"MORE_ROUNDS": "5"})
        self.assert_check("p", "passed", "no earlier night", check="speed")

    def test_counters_that_cannot_be_read_are_not_run(self):
        self.write(REREAD)
        for ncu, remedy in {
            "echo '==ERROR== ERR_NVGPUCTRPERM - no permission'; exit 1": "NVreg_RestrictProfiling",
            "echo '==ERROR== Failed to initialize the profiler'; exit 9": "Failed to initialize",
            "exit 0": "measured nothing",
        }.items():
            with self.subTest(remedy):
                self.set_ncu(ncu)
                self.assertIn(remedy, self.gpu_half(status=NOT_RUN))
                self.join(status=NOT_RUN)
                self.assert_check("p", "not-run", remedy, check="model")
                self.assert_check("p", "not-run", remedy, check="speed")

    def test_a_card_with_no_profile_is_not_run(self):
        (self.folder / "new.toml").write_text('version = 1\nbase = "h100"\nname = "New card"\n')
        self.write(program("p", "twice", measure=True))
        self.night(NOT_RUN, device="new.toml")
        for check in ["outputs", "model"]:
            self.assert_check("p", "not-run", "'New card'", "tilecheck calibrate", check=check)
        self.join("--device", "new.toml", status=PASSED)


if __name__ == "__main__":
    unittest.main()
