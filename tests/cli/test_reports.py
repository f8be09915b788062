"""Waivers, SARIF, and reports that repeat."""

import json
import shutil
import unittest
from typing import Any

from harness import CONTROLLED, SOURCE, SUBJECT, CommandTest, kinds, line_of

READ = line_of("faulty read")
CALLER = line_of("its caller")


def waiver(fields: str, kind: str = "out-of-bounds") -> str:
    return f'[[waiver]]\nkind = "{kind}"\nreason = "looked into"\n{fields}\n'


class Waivers(CommandTest):
    def waive(self, text: str, *words: str, status: int = 0) -> dict[str, Any]:
        (self.folder / "w.toml").write_text(text)
        return self.report("--waivers", "w.toml", *words, status=status)

    def test_those_that_match(self) -> None:
        for fields in [
            "",
            'kernel = "gather"',
            'kernel = "ga*r"',
            'kernel = "(anonymous namespace)::gather"',
            f'kernel = "gather"\nline = {READ}',
            f'file = "cli/subject.cu"\nline = {CALLER}',
        ]:
            with self.subTest(fields):
                report = self.waive("version = 1\n" + waiver(fields), SUBJECT, "overrun")
                self.assertEqual((report["findings"], report["stale_waivers"]), ([], []))
                self.assertEqual(report["waived"][0]["waiver"]["reason"], "looked into")

    def test_those_that_do_not_are_stale(self) -> None:
        for text in [
            waiver('kernel = "gath"'),
            waiver(f"line = {READ + 1}"),
            waiver('file = "ject.cu"'),
            waiver("", kind="misaligned"),
        ]:
            with self.subTest(text):
                report = self.waive(text, SUBJECT, "overrun", status=66)
                self.assertEqual(kinds(report), ["out-of-bounds"])
                self.assertEqual(report["stale_waivers"][0]["line_in_file"], 1)

    def test_the_terminal_names_a_stale_one_unless_its_kind_was_not_checked(self) -> None:
        (self.folder / "w.toml").write_text(waiver("") + waiver("", kind="misaligned"))
        words = ["--waivers", "w.toml", SUBJECT, "overrun"]
        text = self.tilecheck("run", *words).stderr
        self.assertIn("stale waiver: w.toml:5: this waiver of misaligned matched nothing", text)
        self.assertIn("1 finding waived", text)
        self.assertNotIn("stale", self.tilecheck("run", "--check=out-of-bounds", *words).stderr)

    def test_the_program_does_not_see_what_is_waived(self) -> None:
        words = ["--waivers", "/dev/stdin", CONTROLLED, "poke:960", "findings"]
        self.assertEqual(self.tilecheck("run", *words, input=waiver("")).stdout, "")

    def test_a_bad_file_is_refused_with_its_line(self) -> None:
        for text, cause in [
            ("version = 2\nnew = 1", "w.toml:1: version 2 needs a newer tilecheck"),
            ('\n[[waiver]]\nkind = "race"', "w.toml:2: the waiver has no reason"),
            ('[[waiver]]\nkind = "race"\nreason = " "', "w.toml:3: reason must not be empty"),
            ('[waiver]\nkind = "race"', "each waiver starts with [[waiver]]"),
            (waiver("", kind="races"), "w.toml:2: there is no kind 'races'"),
            (waiver("lines = 3"), "w.toml:4: unknown key 'lines'"),
            (waiver('line = "3"'), "w.toml:4: line must be a whole number"),
            (waiver("line = -3"), "w.toml:4: line must be a whole number"),
            (waiver("kernel = gather"), "w.toml:4: "),
        ]:
            with self.subTest(text):
                (self.folder / "w.toml").write_text(text)
                self.assert_refused("run", "--waivers", "w.toml", "echo", "ran", saying=cause)
        self.assert_refused("run", "--waivers", "absent", "true", saying="No such file")
        self.assert_refused("run", "--waivers", ".", "true", saying="Is a directory")

    def test_no_report_overwrites_them(self) -> None:
        (self.folder / "w.toml").write_text(waiver(""))
        words = ["--waivers", "w.toml", "--sarif", "./w.toml", "true"]
        self.assert_refused("run", *words, saying="overwrite")


class Sarif(CommandTest):
    def test_results_suppressions_and_notifications(self) -> None:
        shutil.copy(SOURCE, self.folder / "my kernel.cu")
        waivers = waiver("", kind="invalid-launch") + waiver("", kind="race")
        (self.folder / "w.toml").write_text(waivers)
        program = ["my kernel.cu", "overrun", "empty-grid", "share"]
        self.tilecheck("run", "--sarif", "out", "--waivers", "w.toml", *program, status=66)
        log = json.loads((self.folder / "out").read_text())
        self.assertEqual(log["version"], "2.1.0")
        [run] = log["runs"]
        overrun, waived = run["results"]
        self.assertEqual((overrun["ruleId"], overrun["level"]), ("out-of-bounds", "error"))
        self.assertIn({"id", "shortDescription"}, map(set, run["tool"]["driver"]["rules"]))
        self.assertEqual(
            overrun["locations"][0]["physicalLocation"],
            {
                "artifactLocation": {"uri": "my%20kernel.cu", "uriBaseId": "SRCROOT"},
                "region": {"startLine": READ},
            },
        )
        related = [place["physicalLocation"]["region"] for place in overrun["relatedLocations"]]
        self.assertEqual(related, [{"startLine": READ}, {"startLine": CALLER}])
        self.assertEqual(waived["suppressions"][0]["justification"], "looked into")
        [invocation] = run["invocations"]
        self.assertIn("cudaIpcGetMemHandle", str(invocation["toolExecutionNotifications"]))
        self.assertIn("waiver of race", str(invocation["toolConfigurationNotifications"]))


class Repeats(CommandTest):
    def test_every_form_is_the_same_with_any_number_of_threads(self) -> None:
        def reports(jobs: str) -> tuple[str, str, str]:
            options = ["--seed", "3", "--jobs", jobs, "--json", "json", "--sarif", "sarif"]
            actions = ["bound", "write:32", "race", "sum", "stale-load-managed", "peek-host"]
            text = self.tilecheck("run", *options, CONTROLLED, *actions, status=66).stderr
            return text, (self.folder / "json").read_text(), (self.folder / "sarif").read_text()

        self.assertEqual(reports("1"), reports("4"))

    def test_the_command_keeps_the_options_that_matter(self) -> None:
        options = ["-j2", "--deterministic", "--sm-count=2"]
        command = self.report(*options, SUBJECT, "overrun", status=66)["command"]
        self.assertIn(" run --seed 0 --deterministic --sm-count 2 -- ", command)


if __name__ == "__main__":
    unittest.main()
