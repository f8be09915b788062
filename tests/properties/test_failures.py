"""What becomes of a failure: its file, its command, and the process that it ends."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

TILECHECK, SUITE = (str(Path(word).absolute()) for word in sys.argv[1:3])
FAULTY = "Faulty.DISABLED_SkipsDuplicates"
ALSO_DISABLED = {"GTEST_ALSO_RUN_DISABLED_TESTS": "1"}


class Failures(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def execute(self, *words, status=1, **environment):
        result = subprocess.run(
            words,
            cwd=self.folder,
            env=os.environ | ALSO_DISABLED | environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=120,
            check=False,
        )
        self.assertEqual(result.returncode, status, result.stdout)
        return result.stdout

    def simulate(self, test=FAULTY, **options):
        return self.execute(TILECHECK, "run", SUITE, f"--gtest_filter={test}", **options)

    def saved(self):
        return sorted((self.folder / "tilecheck-failures").glob("*"))

    def test_it_is_saved_repeated_and_tried_first(self):
        first = self.simulate()
        self.assertRegex(first, r"last written\n +by block .* lane 0\n +at \S*gather.cu:\d+")
        smallest = first.split("to:\n")[1].split("To repeat it:")[0]
        command = first.split("To repeat it:\n")[1].splitlines()[0]
        self.assertIn(smallest, self.execute("sh", "-c", command))
        again = self.simulate(RC_PARAMS="seed=99")
        self.assertIn("failed on case 1, which shrank 0 times, to:\n" + smallest, again)
        self.simulate(MENDED="1", RC_PARAMS="max_success=1", status=0)
        self.assertEqual(len(self.saved()), 1)

    def test_a_case_of_version_1_keeps_its_values(self):
        output = self.simulate(TILECHECK_CASE=str(Path(__file__).with_name("version_1.case")))
        self.assertIn("pos: i32[7, 6]: {-1, 30, 11, -1, 11, 30; -1, -1, 30, -1, 11, 30;", output)
        self.assertIn("differs from the reference in 159 of 1344 elements", output)
        self.assertIn("out[3, 0] is -0.681628227 (0xbf2e7f30), and should be -0.769333005", output)

    def test_a_damaged_or_newer_file_is_named_and_left(self):
        self.simulate()
        [file] = self.saved()
        whole = file.read_text()
        for text, cause in [
            (whole.replace("version = 1", "version = 2"), "needs a newer tilecheck"),
            (whole[: len(whole) // 2], "damaged"),
            (whole.replace("K = 2", "K = two"), "K is missing, or is not a whole number"),
            (whole.replace("K = 2\n", ""), "count of choices"),
            ("", "damaged"),
        ]:
            with self.subTest(cause):
                file.write_text(text)
                output = self.simulate()
                self.assertRegex(output, f"{file.name} was not tried.*{cause}")
                self.assertEqual(file.read_text(), text)
                self.assertIn(cause, self.simulate(TILECHECK_CASE=str(file)))

    def test_a_folder_that_cannot_be_made_loses_nothing(self):
        output = self.simulate(TILECHECK_FAILURES="/dev/null/below")
        self.assertIn("could not be saved", output)
        self.assertIn("RC_PARAMS='seed=0", output)

    def test_a_mutant_leaves_no_file(self):
        self.assertIn("shrank 0 times", self.simulate(TILECHECK_MUTANT="none"))
        self.assertEqual(self.saved(), [])

    def test_a_mutant_runs_only_the_searches_that_reach_it(self):
        options = ["--kind", "drop-guard", "--only", "gather.cu", "--json", "mutants.json"]
        script = f"{SUITE} --gtest_filter=Parts.* >>log"
        self.execute(TILECHECK, "mutate", *options, "sh", "-c", script, status=0)
        mutants = json.loads((self.folder / "mutants.json").read_text())["mutants"]
        tried = [mutant for mutant in mutants if mutant["fate"] != "not-reached"]
        for kernel in ("gather_kernel", "gather_by_atomics"):
            own = [mutant for mutant in tried if kernel in mutant["kernel"]]
            self.assertTrue(any(mutant["killed"] for mutant in own))
            runs = (self.folder / "log").read_text().count(f"launching {kernel}")
            self.assertEqual(runs, 1 + len(own))

    def test_battery_tests_share_a_process(self):
        output = self.simulate("DISABLED_Noted.*", TILECHECK_ISOLATE="1", status=0)
        self.assertRegex(output, r"OK \] DISABLED_Noted.IgnoresWorkspace")
        self.assertRegex(output, r"SKIPPED \] DISABLED_Noted.Verifies")
        self.assertEqual(len(set((self.folder / "processes").read_text().split())), 1)

    def test_a_case_that_ends_its_process_still_shrinks(self):
        test = "Faulty.DISABLED_CrashesOrHangsOnTheHost"
        crashed = self.simulate(test, TILECHECK_ISOLATE="1")
        self.assertIn("T = 1, K = 1, H = 1, E = 1, trouble = 2", crashed)
        self.assertIn("ended by Aborted", crashed)
        self.assertIn("it hung", self.simulate(test, TILECHECK_ISOLATE="1", HANG="1"))

    def test_without_the_simulator_its_properties_are_skipped_and_others_need_a_gpu(self):
        tests = "--gtest_filter=Mended.IsDeterministic:Mended.MatchesReference"
        output = self.execute(SUITE, tests, CUDA_VISIBLE_DEVICES="")
        self.assertIn("SKIPPED ] Mended.IsDeterministic", output)
        self.assertIn("there is no GPU to use", output)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
