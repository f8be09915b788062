"""`tilecheck campaign` on this machine's cores."""

import json
import os
import shlex
import shutil
import signal
import subprocess
import unittest
from pathlib import Path

from harness import SUBJECT, TILECHECK
from seeded import AWKWARD, CampaignTest, counts, summary

HERE = Path(__file__).resolve().parent
TWELVE = ("--seeds", "12", "--shards", "3", "--workers", "2", "./program")


def is_running(pid):
    return Path(f"/proc/{pid}/cwd").exists()


class Folding(CampaignTest):
    def test_a_finding_is_reported_once_with_its_lowest_seed(self):
        self.campaign(*TWELVE, status=66)
        result = self.result()
        self.assertEqual(self.seeds_run(), list(range(12)))
        self.assertEqual((counts(result), result["launches"]), ((8, 4, 0), 12))
        self.assertEqual(summary(result), [("finding", 2, 4)])
        (problem,) = result["problems"]
        self.assertEqual(self.stderr.count("error: out-of-bounds"), 1)
        log = self.folder / "tilecheck-campaign" / problem["log"]
        self.assertIn(problem["finding"]["message"], log.read_text())
        again = self.report(*shlex.split(problem["command"])[2:], status=66)
        self.assertEqual(again["findings"], [problem["finding"]])

    def test_the_result_does_not_depend_on_the_shards(self):
        self.on_seed(4, "exit 3")
        for shards in ("1", "5"):
            self.campaign("--folder", shards, "--shards", shards, "--seeds=9", "program", status=66)
        self.assertEqual(self.result("1"), self.result("5"))

    def test_each_kind_of_problem_has_its_status(self):
        self.on_seed(0, f"exec '{SUBJECT}' crash")
        self.on_seed(1, f"exec '{SUBJECT}' share")
        self.on_seed(4, "exit 0")
        for seed, status, kinds in (
            (0, 1, ["status"]),
            (1, 67, ["obstacle"]),
            (2, 66, ["finding"]),
            (3, 0, []),
            (4, 1, []),
        ):
            words = (f"--folder={seed}", f"--first-seed={seed}", "--seeds=1", "program")
            self.campaign(*words, status=status)
            self.assertEqual([row[0] for row in summary(self.result(str(seed)))], kinds)
        self.assertIn("no kernel was launched", self.stderr)

    def test_the_options_of_run_apply(self):
        self.campaign("--check", "none", "--seeds", "3", "--json", "out", "program", status=0)
        self.assertEqual(json.loads((self.folder / "out").read_text()), self.result())

    def test_a_race_folds_whichever_access_comes_first_and_a_source_compiles_once(self):
        shutil.copy(HERE / "race.cu", self.folder)
        self.campaign("--seeds", "8", "--shards", "8", "race.cu", status=66)
        self.assertEqual(summary(self.result()), [("finding", 0, 8)])
        journals = (self.folder / "tilecheck-campaign/shards").glob("*.jsonl")
        findings = (json.loads(j.read_text())["problems"][0]["details"] for j in journals)
        self.assertEqual(len({f["finding"]["instruction"] for f in findings}), 2)

    def test_a_failed_property_folds_by_its_name_and_keeps_its_case(self):
        program = Path(os.environ["FORGETFUL"]).absolute()
        self.campaign("--seeds", "3", "--shards", "2", program, status=1)
        problems = self.result()["problems"]
        self.assertEqual(set(summary(self.result())), {("test", 0, 3)})
        case = problems[0]["message"].partition("TILECHECK_CASE=")[2].split()[0]
        self.assertTrue(Path(case).is_file())
        self.assertFalse((self.folder / "tilecheck-failures").exists())

    def test_a_program_that_hangs_is_stopped_and_the_rest_go_on(self):
        self.on_seed(0, "trap '' TERM; sleep 1000 & echo $! >sleeper; wait")
        self.campaign("--seeds=2", "--shards=1", "--time-limit=3", "program", status=1)
        self.assertEqual(summary(self.result())[0][:2], ("time-limit", 0))
        self.assertEqual(self.seeds_run(), [0, 1])
        self.assertFalse(is_running((self.folder / "sleeper").read_text().strip()))


class Resuming(CampaignTest):
    def undisturbed(self):
        self.campaign("--folder", "calm", *TWELVE, status=66)
        (self.folder / "ran").unlink()
        return (self.folder / "calm/result.json").read_bytes()

    def assert_result(self, expected):
        self.assertEqual((self.folder / "tilecheck-campaign/result.json").read_bytes(), expected)

    def test_one_that_is_killed_midway_ends_as_one_left_alone(self):
        expected = self.undisturbed()
        for kill, number in (os.killpg, signal.SIGKILL), (os.kill, signal.SIGKILL), (os.killpg, 2):
            shutil.rmtree(self.folder / "tilecheck-campaign", ignore_errors=True)
            waiting = self.folder / "waiting"
            self.once_on_seed(6, "echo $$ >pid; mv pid waiting; exec sleep 1000")
            with subprocess.Popen(
                [TILECHECK, "campaign", *TWELVE],
                cwd=self.folder,
                env=os.environ | {"TMPDIR": str(self.folder)},
                stderr=subprocess.DEVNULL,
                start_new_session=True,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            ) as campaign:
                self.wait_until(waiting.exists)
                self.assert_refused("campaign", *TWELVE, saying="another tilecheck is running")
                kill(campaign.pid, number)
            sleeper = waiting.read_text().strip()
            self.wait_until(lambda pid=sleeper: not is_running(pid))
            self.campaign(status=66)
            self.assertIn("resuming", self.stderr)
            self.assert_result(expected)
            self.assertEqual([self.seeds_run().count(seed) for seed in (0, 3, 6)], [1, 1, 2])
            waiting.unlink()
            (self.folder / "ran").unlink()

    def test_damaged_lines_are_run_again(self):
        expected = self.undisturbed()
        shutil.copytree(self.folder / "calm", self.folder / "tilecheck-campaign")
        cut, holed = (self.folder / f"tilecheck-campaign/shards/{n}.jsonl" for n in (0, 2))
        cut.write_bytes(cut.read_bytes()[:-5])
        holed.write_bytes(b"\0" * 9 + holed.read_bytes()[9:])
        self.campaign(*TWELVE, status=66)
        self.assert_result(expected)
        self.assertEqual(self.seeds_run(), [2, 5, 8, 9, 11])

    def test_a_shard_that_is_killed_is_retried(self):
        expected = self.undisturbed()
        self.once_on_seed(2, "kill -KILL $$")
        self.once_on_seed(4, "kill -KILL $(cut -d' ' -f4 /proc/$PPID/stat); exec sleep 1000")
        self.campaign(*TWELVE, status=66, env=os.environ | {"TMPDIR": str(self.folder)})
        self.assertIn("retrying 2 shards", self.stderr)
        self.assert_result(expected)

    def test_a_seed_that_never_gets_a_result_is_not_green(self):
        self.on_seed(0, "kill -KILL $$")
        self.campaign("--seeds=2", "--shards=1", "--retries=1", "program", status=75)
        self.assertEqual((counts(self.result()), self.seeds_run()), ((1, 0, 1), [0, 0, 1]))
        self.assertIn("seed 0 ended with status 137", self.stderr)
        (self.folder / "on-0").unlink()
        self.campaign("--so-far", status=75)
        self.assertIn("1 passed, 0 failed, 1 not run", self.stderr)
        self.campaign(status=0)

    def test_a_folder_of_version_1_opens(self):
        shutil.copytree(HERE / "version_1", self.folder / "tilecheck-campaign")
        self.campaign(status=66)
        self.assertEqual(summary(self.result()), [("status", 1, 1), ("finding", 2, 2)])


class BadInput(CampaignTest):
    def test_awkward_names_stay_text(self):
        self.write_program(AWKWARD)
        self.on_seed(0, 'printf %s "$1|$2" >arguments')
        self.campaign("--folder", AWKWARD + ".d", "--seeds=3", AWKWARD, AWKWARD, "", status=66)
        self.assertEqual((self.folder / "arguments").read_text(), AWKWARD + "|")
        command = self.result(AWKWARD + ".d")["problems"][0]["command"]
        self.assertEqual(shlex.split(command)[-3:], [AWKWARD, AWKWARD, ""])
        self.assertEqual(list(self.folder.rglob("injected")), [])

    def test_a_program_that_cannot_start_is_named(self):
        (self.folder / "program").write_text("no program")
        self.campaign("--seeds=1", "program", status=75)
        self.assertIn("Exec format error", self.stderr)

    def test_wrong_calls_leave_nothing(self):
        for words, saying in {
            (): "holds no campaign",
            ("--seeds=4",): "no program",
            ("--seeds=0", "program"): "--seeds",
            ("absent",): "no such file",
            ("--sbatch=--time=1", "program"): "needs --slurm",
            ("--folder=program", "program"): "cannot make the folder",
            ("--folder=.", "program"): "holds other files",
            ("--first-seed", str(2**64 - 1), "program"): "2^64",
        }.items():
            self.assert_refused("campaign", *words, saying=saying)
        self.campaign("--slurm", "./program", status=2, env={"PATH": ""})
        self.assertIn("sbatch is not on PATH", self.stderr)
        self.campaign("./program", status=2, env={"RC_PARAMS": "seed=1"})
        self.assertEqual([path.name for path in self.folder.iterdir()], ["program"])

    def test_results_of_different_campaigns_are_never_mixed(self):
        self.campaign("--seeds=1", "program", status=0)
        self.assert_refused("campaign", "--seeds=2", "program", saying='"seeds" is 1, not 2')
        self.assert_refused("campaign", "--seeds=1", "program", "x", saying='"command" is')
        with (self.folder / "program").open("a") as program:
            program.write("# mended\n")
        self.assert_refused("campaign", "--seeds=1", "program", saying="program has changed")
        plan = self.folder / "tilecheck-campaign/campaign.json"
        plan.write_text('{"version": 2}')
        self.assert_refused("campaign", saying="needs a newer tilecheck")
        plan.write_text('{"version": 1')
        self.assert_refused("campaign", saying="campaign.json is damaged")


if __name__ == "__main__":
    unittest.main()
