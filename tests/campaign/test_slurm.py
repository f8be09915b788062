"""`tilecheck campaign --slurm`, on a cluster that this test starts."""

import subprocess
import tempfile
import unittest
from pathlib import Path

import cluster
from harness import TILECHECK
from seeded import AWKWARD, CampaignTest, counts

SIX = ("--seeds", "6", "--shards", "3")


def setUpModule():
    folder = unittest.enterModuleContext(tempfile.TemporaryDirectory())
    for daemon in cluster.start(Path(folder)):
        unittest.addModuleCleanup(daemon.wait)
        unittest.addModuleCleanup(daemon.kill)


class Slurm(CampaignTest):
    def assert_as_on_local_cores(self, *program, folder="tilecheck-campaign"):
        for file in self.folder.glob("on-*"):
            file.unlink()
        self.campaign("--folder", "local", *SIX, *program, status=66)
        self.assertEqual(self.result(folder), self.result("local"))
        self.assertEqual(counts(self.result(folder)), (4, 2, 0))

    def test_shards_are_tasks_of_an_array_and_awkward_names_stay_text(self):
        self.write_program(AWKWARD)
        folder = AWKWARD + "\\ é\n.d"
        for seed in range(6):
            self.on_seed(seed, 'echo "$SLURM_ARRAY_TASK_ID $SLURM_CPUS_PER_TASK $1" >>tasks')
        words = ("--slurm", "--sbatch", f"--comment={AWKWARD}", "--jobs=2", "--folder", folder)
        self.campaign(*words, *SIX, AWKWARD, AWKWARD, status=66)
        tasks = sorted((self.folder / "tasks").read_text().splitlines())
        self.assertEqual(tasks, [f"{task} 2 {AWKWARD}" for task in (0, 0, 1, 1, 2, 2)])
        self.assertTrue((self.folder / folder / "shards/2.log").exists())
        self.assertEqual(list(self.folder.rglob("injected")), [])
        self.assert_as_on_local_cores(AWKWARD, AWKWARD, folder=folder)

    def test_a_task_that_is_cancelled_is_retried(self):
        self.once_on_seed(4, 'scancel "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID"; sleep 1000')
        self.campaign("--slurm", *SIX, "program", status=66)
        self.assertIn("retrying 1 shard\n", self.stderr)
        self.assertEqual(self.seeds_run(), [0, 1, 2, 3, 4, 4, 5])
        self.assertIn("CANCELLED", (self.folder / "tilecheck-campaign/shards/1.log").read_text())
        self.assert_as_on_local_cores("program")

    def test_a_command_that_is_killed_finds_its_jobs_again(self):
        self.on_seed(3, "touch waiting; until [ -f go ]; do sleep 0.1; done")
        command = [TILECHECK, "campaign", "--slurm", *SIX, "program"]
        with subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL) as first:
            self.wait_until((self.folder / "waiting").exists)
            first.kill()
        with subprocess.Popen(command, cwd=self.folder, stderr=subprocess.PIPE) as second:
            self.assertIn(b"resuming", second.stderr.readline())
            (self.folder / "go").touch()
            self.assertNotIn(b"Slurm job", second.stderr.read())
        self.assertEqual((second.returncode, self.seeds_run()), (66, list(range(6))))
        self.assert_as_on_local_cores("program")

    def test_a_refusal_is_passed_on(self):
        words = ("campaign", "--slurm", "--sbatch=--partition=absent", "program")
        self.assert_refused(*words, saying="invalid partition")


if __name__ == "__main__":
    cluster.isolate()
    unittest.main()
