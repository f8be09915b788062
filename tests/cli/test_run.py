"""Reports, exit statuses and bad input."""

import os
import re
import shutil
import struct
import unittest
from pathlib import Path

from harness import SOURCE, SUBJECT, TILECHECK, CommandTest, kinds, line_of

FLAGS = "-cudart shared -lineinfo '-gencode=arch=compute_90a,code=[sm_90a,compute_90a]'"


class Reports(CommandTest):
    def test_a_clean_run_says_so(self) -> None:
        result = self.tilecheck("run", "--", SUBJECT, "clean", "greet")
        self.assertEqual(result.stdout, "hello from 132 SMs\n")
        self.assertRegex(result.stderr, "2 launches.*no findings")

    def test_a_finding_is_shown_through_inlining(self) -> None:
        text = self.tilecheck("run", SUBJECT, "overrun", status=66).stderr
        self.assertRegex(text, rf"at \S*subject.cu:{line_of('faulty read')}\n.*return table\[")
        self.assertRegex(text, rf"inlined at \S*subject.cu:{line_of('its caller')}\n.*element\(")
        self.assertIn("block (1, 0, 0), warp 1, lanes 29-31", text)

    def test_the_repeating_command_gives_the_same_report(self) -> None:
        words = ["--seed", "7", "--sm-count", "2", SUBJECT, "overrun", "it's $(odd)", ""]
        first = self.tilecheck("run", *words, status=66).stderr
        command = first.splitlines()[-1].removeprefix("tilecheck: to repeat: ")
        self.assertEqual(self.execute("sh", "-c", command, status=66).stderr, first)

    def test_json_merges_findings_and_lists_launches(self) -> None:
        report = self.report(SUBJECT, "overrun", "overrun", status=66)
        [finding] = report["findings"]
        self.assertEqual((finding["kind"], finding["severity"]), ("out-of-bounds", "error"))
        self.assertIn("gather(", finding["kernel"])
        self.assertEqual(
            [(Path(place["file"]), place["line"]) for place in finding["locations"]],
            [(SOURCE, line_of("faulty read")), (SOURCE, line_of("its caller"))],
        )
        self.assertEqual(finding["lanes"], [29, 30, 31])
        once = self.report(SUBJECT, "overrun", status=66)["findings"][0]["count"]
        self.assertEqual(finding["count"], 2 * once)
        self.assertEqual([launch["grid"] for launch in report["launches"]], [[2, 1, 1]] * 2)

    def test_check_selects_kinds(self) -> None:
        program = [SUBJECT, "overrun", "empty-grid", "misaligned"]
        everything = self.report(*program, status=66)
        self.assertEqual(kinds(everything), ["out-of-bounds", "invalid-launch", "misaligned"])
        some = self.report("--check", "misaligned", *program, status=66)
        self.assertEqual(kinds(some), ["misaligned"])
        self.assertIn("checks were off", self.tilecheck("run", "--check=none", *program).stderr)

    def test_cleared_findings_do_not_fail_the_run(self) -> None:
        self.assertIn(
            "1 finding cleared", self.tilecheck("run", SUBJECT, "overrun", "clear").stderr
        )
        report = self.report(SUBJECT, "overrun", "clear", "empty-grid", status=66)
        self.assertEqual(kinds(report), ["invalid-launch"])

    def test_the_status_is_the_programs_unless_there_is_a_finding(self) -> None:
        self.tilecheck("run", SUBJECT, "clean", "fail", status=5)
        self.assertEqual(self.report(SUBJECT, "overrun", "fail", status=66)["program_status"], 5)

    def test_a_profile_file_reaches_children_in_other_folders(self) -> None:
        shutil.copy(SOURCE.parents[2] / "sim/devices/h200.toml", self.folder / "mine.toml")
        program = ["sh", "-c", 'cd / && "$0" greet', SUBJECT]
        result = self.tilecheck("run", "--device", "mine.toml", "--sm-count", "3", *program)
        self.assertEqual(result.stdout, "hello from 3 SMs\n")
        self.assertIn("H200", result.stderr)

    def test_a_source_file_is_compiled_whatever_its_name(self) -> None:
        source = self.folder / "a $(b) `c`.cu"
        shutil.copy(SOURCE, source)
        [finding] = self.report(source.name, "overrun", status=66)["findings"]
        self.assertEqual(Path(finding["locations"][0]["file"]), source.resolve())


class BadPrograms(CommandTest):
    def test_the_static_runtime_is_told_the_flags(self) -> None:
        program = str(Path(os.environ["STATIC_RUNTIME"]).absolute())
        self.assertIn(FLAGS, self.tilecheck("run", program, status=67).stderr)

    def test_a_program_without_ptx_is_told_the_flags(self) -> None:
        program = str(Path(os.environ["NO_PTX"]).absolute())
        self.assertIn(FLAGS, self.tilecheck("run", program, status=67).stderr)

    def test_broken_ptx_has_a_position(self) -> None:
        [obstacle] = self.report(SUBJECT, "ptx:add.s32 %r1, [;", status=2)["obstacles"]
        self.assertRegex(obstacle["message"], r"\b5\b")

    def test_a_cut_fatbin_has_a_position(self) -> None:
        image = bytearray(Path(SUBJECT).read_bytes())
        at = 0
        while at := image.find(struct.pack("<IHH", 0xBA55ED50, 1, 16), at) + 1:
            (size,) = struct.unpack_from("<Q", image, at + 7)
            struct.pack_into("<Q", image, at + 7, size - 40)
        cut = Path(shutil.copy(SUBJECT, self.folder))
        cut.write_bytes(image)
        self.assertRegex(self.tilecheck("run", cut, "clean", status=2).stderr, r"(byte|offset) \d+")

    def test_an_unmodelled_instruction_or_call_is_named(self) -> None:
        ptx = "ptx:.reg .b32 %r; .reg .b64 %d; txq.width.b32 %r, [%d];"
        self.assertIn("txq.width", self.tilecheck("run", SUBJECT, ptx, status=67).stderr)
        text = self.tilecheck("run", SUBJECT, "clean", "share", status=67).stderr
        self.assertIn("cudaIpcGetMemHandle", text)
        self.assertNotIn("no findings", text)

    def test_a_crash_keeps_the_findings_so_far(self) -> None:
        self.assertEqual(
            kinds(self.report(SUBJECT, "overrun", "crash", status=66)), ["out-of-bounds"]
        )
        self.assertIn("signal 6", self.tilecheck("run", SUBJECT, "crash", status=134).stderr)

    def test_a_run_without_a_launch_says_so(self) -> None:
        for program in (SUBJECT, "true"):
            text = self.tilecheck("run", program).stderr
            self.assertIn("no kernel was launched", text)
            self.assertNotIn("no findings", text)

    def test_a_source_file_that_does_not_compile(self) -> None:
        (self.folder / "broken.cu").write_text("#error unfinished\n")
        self.assert_refused("run", "broken.cu", saying="broken.cu:1")


class BadCalls(CommandTest):
    def test_each_names_its_cause(self) -> None:
        (self.folder / "notes.txt").touch()
        (self.folder / "bad.toml").write_text("\nnmae = 'x'\n")
        for words, cause in [
            ([], "Usage"),
            (["walk"], "no command 'walk'"),
            (["run"], "no program"),
            (["run", "--see", "1", "true"], "--see"),
            (["run", "--seed", "-1", "true"], "'-1' is not a whole number"),
            (["run", "--jobs", "0", "true"], "--jobs"),
            (["run", "--check", "rice", "true"], "no check for 'rice'"),
            (["run", "--device", "h1000", "true"], "h100, h200"),
            (["run", "--device", "bad.toml", "true"], "bad.toml:2: nmae"),
            (["run", "--sm-count", "133", "true"], "it has 132"),
            (["run", "--json", "no/folder.json", "echo", "ran"], "no/folder.json"),
            (["run", "--json", "/dev/full", "true"], "No space"),
            (["run", "absent"], "no such file"),
            (["run", "absent.cu"], "no such file"),
            (["run", "notes.txt"], "neither executable"),
            (["doctor", "who"], "unexpected word"),
        ]:
            with self.subTest(words=words):
                self.assert_refused(*words, saying=cause)

    def test_the_report_never_overwrites_the_program(self) -> None:
        shutil.copy(SOURCE, self.folder)
        self.assert_refused("run", "--json", "./subject.cu", "subject.cu", saying="overwrite")
        self.assertEqual((self.folder / "subject.cu").read_text(), SOURCE.read_text())


class Installation(CommandTest):
    def test_version_and_help(self) -> None:
        self.assertRegex(self.tilecheck("--version").stdout, r"^tilecheck \d+\.\d+\.\d+\n$")
        for command in ("run", "profile", "doctor"):
            self.assertIn(f"  {command} ", self.tilecheck("--help").stdout)
            self.assertIn(f"tilecheck {command}", self.tilecheck(command, "--help").stdout)
            self.assertIn(f"tilecheck {command}", self.tilecheck("help", command).stdout)

    def test_the_doctor_names_each_part_once(self) -> None:
        parts = re.findall(r"^ok +(\S+)", self.tilecheck("doctor").stdout, re.M)
        self.assertEqual([part for part in parts if part != "cuBLAS"], ["simulator", "nvcc", "g++"])

    def test_a_link_finds_the_libraries_and_a_lone_copy_says_it_cannot(self) -> None:
        (self.folder / "link").symlink_to(TILECHECK)
        self.execute("./link", "run", SUBJECT, "overrun", status=66)
        self.assertRegex(self.execute("./link", "doctor").stdout, r"ok +simulator")
        shutil.copy(TILECHECK, self.folder / "copy")
        self.assertIn("is missing", self.execute("./copy", "run", SUBJECT, status=2).stderr)
        self.assertRegex(self.execute("./copy", "doctor", status=1).stdout, r"missing +simulator")


if __name__ == "__main__":
    unittest.main()
