"""Who is blamed for a difference in outputs, and what is no difference."""

import unittest

from rehearsal import FAILED, NOT_RUN, PASSED, PROPERTIES, WRONG_CALL, NightlyTest, program

MENDED = "--gtest_filter=Mended.MatchesReference:Mended.IsDeterministic:Mended.RepeatsExactly"


class Agreement(NightlyTest):
    def test_the_same_bits_pass_under_another_schedule_and_at_other_addresses(self):
        self.write(program("all", "twice", "graph", "driver", "pointers", "grid"))
        self.night(PASSED, SCHEDULE="5")
        launches = {"same": 7, "excused": 0, "different": 0, "not_compared": 0}
        self.assertEqual(self.result("all")["launches"], launches)

    def test_undefined_bytes_are_no_difference(self):
        self.write(program("junk", "junk"))
        self.night(PASSED, PLANT="junk")
        self.assertEqual(self.result("junk")["launches"]["same"], 3)

    def test_a_declared_order_is_no_difference_but_what_follows_from_it_is_excused(self):
        self.write(program("set", "unordered"))
        self.night(PASSED, SCHEDULE="5")
        self.assert_check("set", "passed", "2 of 3 launches", "in which launch 2 (take_tickets)")

    def test_the_schedule_is_never_blamed_on_the_simulator(self):
        (self.folder / "w.toml").write_text('[[waiver]]\nkind = "race"\nreason = "a test"\n')
        self.write(
            program("tickets", "tickets", "twice"),
            program("waived", "race", waivers="w.toml"),
            program("race", "race"),
        )
        self.night(FAILED, SCHEDULE="5")
        self.assert_check("tickets", "passed", "2 excused", "depends on the schedule, through atom")
        self.assert_check("waived", "passed", "1 excused", "a finding of the kind race")
        self.assert_check("race", "kernel-wrong", "passes on the GPU", "finds race")

    def test_properties_are_paired_by_case_though_their_processes_differ(self):
        self.write(program("p", MENDED, command=PROPERTIES, cases=4))
        self.night(PASSED, TILECHECK_ISOLATE="1", TILECHECK_FOLLOW_GPU="1")
        launches = self.result("p")["launches"]
        self.assertGreaterEqual(launches.pop("same"), 4 + 2 * 4)
        self.assertEqual(set(launches.values()), {0})


class SimulatorWrong(NightlyTest):
    def test_the_first_launch_that_differs_is_named_and_replays(self):
        self.write(program("p", "sum", "twice", "twice"))
        self.night(FAILED, PLANT="twice")
        check = self.assert_check(
            "p",
            "simulator-wrong",
            "offset 280 the GPU left 0x0000008d, and the simulator 0x0000008c",
        )
        self.assertEqual((check["launch"]["number"], check["launch"]["kernel"]), (3, "twice"))
        self.gpu_half()  # the next night does not take the failure away
        self.assertIn("offset 280", self.execute("sh", "-c", check["replay"], status=FAILED))

    def test_every_way_to_launch_and_every_kind_of_memory_is_compared(self):
        for step, saying in {
            "graph": "(a graph)",
            "driver": "(twice, grid 8x1x1, block 64x1x1)",
            "sum": "the variable total",
            "pointers": "(follow,",
            "unordered": "not only in their order",
        }.items():
            with self.subTest(step):
                self.write(program("p", step))
                self.night(FAILED, PLANT=step, SCHEDULE="5")
                self.assert_check("p", "simulator-wrong", saying)

    def test_an_excused_launch_does_not_hide_an_unrelated_one(self):
        self.write(program("p", "tickets", "sum"))
        self.night(FAILED, PLANT="sum", SCHEDULE="5")
        self.assertEqual(self.assert_check("p", "simulator-wrong")["launch"]["kernel"], "add_up")

    def test_a_program_that_fails_only_on_the_simulator(self):
        self.write(program("p", "checked"))
        self.gpu_half()
        self.join(status=FAILED, PLANT="checked")
        self.assert_check("p", "simulator-wrong", "launch 2")


class KernelWrong(NightlyTest):
    def test_a_failure_on_the_gpu_alone_names_the_launch(self):
        self.write(program("p", "checked"))
        self.night(FAILED, PLANT="checked")
        self.assert_check(
            "p", "kernel-wrong", "passes on the simulator", "launch 2", "out[70] is 141"
        )

    def test_a_property_that_fails_on_the_gpu_replays_from_its_saved_case(self):
        faulty = "--gtest_filter=*SkipsDuplicates", "--gtest_also_run_disabled_tests"
        self.write(program("p", *faulty, command=PROPERTIES))
        self.night(FAILED, TILECHECK_ISOLATE="1")
        check = self.assert_check("p", "kernel-wrong", "on the simulator too")
        self.assertIn(
            "failed on case 1, which shrank 0", self.execute("sh", "-c", check["replay"], status=1)
        )

    def test_a_hang_is_stopped_and_the_rest_go_on(self):
        self.write(program("hangs", "hang", time_limit=3), program("next", "twice"))
        self.night(FAILED, PLANT="hang")
        self.assert_check("hangs", "kernel-wrong", "time_limit of 3 s")
        self.assert_check("next", "passed")


class NotCompared(NightlyTest):
    def test_what_cannot_be_compared_is_not_green(self):
        self.write(
            program("clock", "clock"),
            program("large", "large", largest_allocation_mib=1),
            program("idle", command="true"),
            program("absent", command="./absent"),
        )
        self.night(NOT_RUN)
        self.assert_check("clock", "not-run", "TILECHECK_SEED", "argument 2")
        self.assert_check("large", "not-run", "no launch of twice", "largest_allocation_mib")
        self.assert_check("idle", "not-run", "no kernel")
        self.assert_check("absent", "not-run", "no program './absent'")

    def test_a_launch_that_was_left_out_is_named(self):
        self.write(program("p", "twice", "large", largest_allocation_mib=1))
        self.night(PASSED)
        self.assert_check("p", "passed", "1 not compared", "is launch 3", "largest_allocation_mib")

    def test_halves_that_do_not_belong_together(self):
        self.write(program("p", "twice"))
        self.gpu_half("--seed", "9")
        self.join()
        self.assertEqual(self.report["seed"], 9)
        twice_simulated = self.nightly("--gpu-half", "nightly-results/simulator", status=WRONG_CALL)
        self.assertIn("not the half named gpu", twice_simulated)
        self.join("--seed", "8", status=NOT_RUN)
        self.assert_check("p", "not-run", "the same --seed")

        launches = self.folder / "there/gpu/p/launches.zst"
        launches.write_bytes(launches.read_bytes()[:-20])
        self.join(status=NOT_RUN)
        self.assert_check("p", "not-run", "cut short")

        self.gpu_half()
        self.write(program("p", "sum"))
        self.join(status=NOT_RUN)
        self.assert_check("p", "not-run", "different binaries or commands")


if __name__ == "__main__":
    unittest.main()
