"""The nightly's file, its reports, its history and its bundle."""

import json
import shutil
import tarfile
import unittest
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

from rehearsal import FAILED, NOT_RUN, RECORDED, SUBJECT, WRONG_CALL, NightlyTest, program

HOSTILE = "<script>&\"'\x01 ../x"


class Page(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(file.read_text())

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


class Reports(NightlyTest):
    def junit(self):
        return ElementTree.parse(self.results / "junit.xml").getroot()

    def test_each_has_the_verdicts_and_says_where_it_ran(self):
        self.write(program(HOSTILE, "twice"), program("fine", "sum", measure=True))
        self.gpu_half(PLANT="twice")
        for day in [1, 2, 2, 3]:
            self.date_the_gpu_half(day)
            self.join(status=FAILED)
        facts = {
            "card": "NVIDIA H100 80GB HBM3 (simulated)",
            "driver": "CUDA 13.0",
            "toolkit": "CUDA 13.7",
            "commit": "c0ffee",
        }
        self.assertEqual({key: self.report[key] for key in facts}, facts)
        self.assertEqual((self.report["version"], self.report["verdict"]), (1, "simulator-wrong"))

        junit = self.junit()
        self.assertEqual([junit.get(key) for key in ["tests", "failures", "errors"]], list("410"))
        self.assertEqual(junit.find("*/testcase/failure").get("type"), "simulator-wrong")
        self.assertEqual(junit[0].get("name"), HOSTILE.replace("\x01", "?"))
        properties = {own.get("name"): own.get("value") for own in junit.iter("property")}
        self.assertEqual({key: properties[key] for key in facts}, facts)

        page = Page(self.results / "report.html")
        self.assertFalse({"script", "img", "link"} & set(page.tags))
        for words in [*facts.values(), "<script>", "2030-01-01", "simulator wrong"]:
            self.assertIn(words, page.text)
        launches, metrics, nights = 2, 5, 3
        self.assertEqual(page.tags.count("circle"), launches * metrics * nights)

    def test_no_gpu_is_not_run_in_each_of_them(self):
        self.write(program("p", "twice", measure=True))
        self.assertIn("--bundle", self.nightly(status=NOT_RUN))
        self.assertEqual(
            json.loads((self.results / "report.json").read_text())["verdict"], "not-run"
        )
        self.assertEqual([self.junit().get(key) for key in ["tests", "errors"]], ["3", "3"])
        self.assertIn("there is no GPU", Page(self.results / "report.html").text)
        self.nightly("--only", "gpu", status=NOT_RUN)

    def test_a_history_of_the_first_version_opens_and_bad_files_stay(self):
        history = self.results / "history"
        history.mkdir(parents=True)
        night = json.loads((RECORDED / "night.h100.json").read_text())
        night["card"] += " (simulated)"
        (history / "first.json").write_text(json.dumps(night))
        (history / "newer.json").write_text('{"version": 2}')
        (history / "cut.json").write_text('{"version": 1, "prog')
        self.write(program("workloads", "twice"))
        self.gpu_half()
        self.date_the_gpu_half(1)
        self.join()
        self.assertIn(night["started"][:10], Page(self.results / "report.html").text)
        self.assertRegex(self.said, "newer.json.*needs a newer tilecheck")
        self.assertRegex(self.said, "cut.json.*damaged")
        self.assertEqual(len(list(history.iterdir())), 4)


class BadInput(NightlyTest):
    def test_a_wrong_file_is_refused_with_its_line(self):
        good = program("p", "twice")
        for text, saying in {
            "": "there is no program",
            "version = 2\nnew_key = 1": ":1: version 2 needs a newer tilecheck",
            "[program]\ncommand = 'x'": "[[program]]",
            "seed = \n": "nightly.toml:1:",
            "seed = -1\n" + good: ":1: seed must be a whole number",
            "sed = 1\n" + good: "unknown key 'sed'",
            good + "time_limit = '5'": ":5: time_limit must be a number",
            good + "compare = false": "neither compared nor measured",
            good + "tolerances.dram = 5": "unknown tolerance 'dram'",
            good + "tolerances.time = '5 us'": "must be a percentage",
            good + good: ":5: an earlier program has a name like 'p'",
            "[[program]]\nname = 'p'": "has no command",
            "devices = ['absent.toml']\n" + good: "absent.toml",
        }.items():
            with self.subTest(saying):
                self.write(text)
                self.assertIn(saying, self.nightly(status=WRONG_CALL))
        self.assertFalse(self.results.exists())

    def test_a_wrong_call_destroys_nothing(self):
        self.assertIn("cannot read nightly.toml", self.nightly(status=WRONG_CALL))
        self.write(program("p", "twice"))
        self.assertIn("there are p", self.nightly("--program", "q", status=WRONG_CALL))
        self.assertIn("half.json", self.nightly("--gpu-half", "bin", status=WRONG_CALL))
        self.assertIn("another machine", self.nightly("--bundle", "b.tgz", status=WRONG_CALL))
        mine = self.folder / "gpu/kernel.cu"
        mine.parent.mkdir()
        mine.touch()
        self.assertIn("not a nightly's", self.nightly("-o", ".", status=WRONG_CALL))
        self.assertTrue(mine.exists())


class Bundle(NightlyTest):
    def test_both_halves_run_from_it_alone_and_are_joined_later(self):
        project = self.folder / "project"
        (project / "ci").mkdir(parents=True)
        shutil.copy(SUBJECT, project / "my subject")
        (project / "ci/night's.toml").write_text(program("p", "twice", command="../my subject"))
        self.nightly("project/ci/night's.toml", "--bundle", "b.tar.gz", TILECHECK_COMMIT="a b'c")
        shutil.rmtree(project)
        self.assertLess((self.folder / "b.tar.gz").stat().st_size, 60e6)
        with tarfile.open(self.folder / "b.tar.gz") as bundle:
            names = {Path(name).name for name in bundle.getnames()}
        self.execute("tar", "-xzf", "b.tar.gz")
        top = self.folder / "tilecheck-nightly"
        self.assertNotIn("libc.so.6", names)

        # Whatever it loads is its own, or on every Linux.
        listing = self.execute("ldd", top / "bin/tilecheck", LD_LIBRARY_PATH=str(top / "deps"))
        foreign = {
            row.split()[0] for row in listing.splitlines() if "=>" in row and "/deps/" not in row
        }
        self.assertLessEqual(
            {name.split(".")[0] for name in foreign}, {"libc", "libm", "libstdc++", "libgcc_s"}
        )
        self.assertNotIn(b"tilecheck", (top / "deps/libcudart.so.13").read_bytes())

        self.execute(top / "run", "--only", "simulator", "-o", "here")
        gpu = [top / "tilecheck", "run", "--check", "none", "--"]
        self.execute(*gpu, top / "run", "--only", "gpu", "-o", "there", PLANT="twice")
        halves = ["--gpu-half", "there/gpu", "--simulator-half", "here/simulator"]
        said = self.execute(top / "run", *halves, status=FAILED)
        self.assertIn("simulator wrong", said)
        self.assertIn("commit a b'c", said)


if __name__ == "__main__":
    unittest.main()
