"""`tilecheck compare`."""

import csv
import io
import unittest
from pathlib import Path
from xml.dom import minidom

from harness import CommandTest

HERE = Path(__file__).resolve().parent
READ = "dram__bytes_read.sum"
TIME = "gpu__time_duration.sum"
HITS = "lts__t_sector_hit_rate.pct"
NAMES = f'"ID","Kernel Name","Block Size","Grid Size","{READ}","{TIME}","{HITS}"\n'
LAUNCH = '"0","void ns::copy<4>(float const*, float*)","(256, 1, 1)","(64, 1, 1)"'
PREDICTED = f'{NAMES}"","","","","byte","ns","%"\n{LAUNCH},"2,500,000","4,100","50.00"\n'
RAW = f'{NAMES}"","","","","Mbyte","usecond","%"\n{LAUNCH},"2.56","4.22","52.50"\n'
DETAILS = f"""\
"ID","Kernel Name","Section Name","Metric Name","Metric Unit","Metric Value","Rule Name"
"0","copy<(int)4>(const float *, float *)","Command line","{READ}","Kbyte","2,560.00"
"0","copy<(int)4>(const float *, float *)","Speed Of Light","Duration","us","4.22"
"0","copy<(int)4>(const float *, float *)","Speed Of Light","","","","SOLBottleneck"
"0","copy<(int)4>(const float *, float *)","Memory","L2 Hit Rate","%","52.50"
"""
SPREADSHEET = (
    f"ID;Kernel Name;{READ};{TIME};{HITS}\n;;byte;us;%\n0;copy;2.560.000;4,22;52,5\n;;;;\n"
)
LOG = "==PROF== Connected to process 7\nthe program's \"own, output\n\n"


class Compare(CommandTest):
    def compare(self, measured, *words, predicted=PREDICTED, status=0):
        (self.folder / "p.csv").write_text(predicted)
        content = measured if isinstance(measured, bytes) else measured.encode()
        (self.folder / "m.csv").write_bytes(content)
        return self.tilecheck("compare", "p.csv", "m.csv", *words, status=status)

    def measured(self, *words, **options):
        rows = csv.DictReader(io.StringIO(self.compare(*words, "--csv", **options).stdout))
        return [float(row["measured"]) for row in rows]

    def assert_unreadable(self, measured, *words, saying):
        self.assertIn(saying, self.compare(measured, *words, status=2).stderr)

    def test_reads_every_form_alike(self):
        for form in [
            RAW,
            DETAILS,
            RAW.replace("ns::copy<4>(float const*", "unnamed>::copy<unnamed>::Four>(float*"),
            RAW.replace("ns::copy<4>(float const*", "<unnamed>::copy<ns::<unnamed>::Four>(float*"),
            RAW.replace("ns::copy<4>(float const*", "unnamed>::copy<4>(unnamed>::From<T1>"),
            LOG + RAW + "==PROF== Disconnected\n",
            "\ufeff" + DETAILS.replace("\n", "\r\n"),
            RAW.encode("utf-16"),
            SPREADSHEET,
            "sep=;\n" + SPREADSHEET.replace("2.560.000", "2\u202f560\u202f000"),
            SPREADSHEET.replace(";", "\t").replace("2.560.000", "2,56E+06"),
        ]:
            self.assertEqual(self.measured(form), [2_560_000, 4220, 52.5], form)

    def test_says_when_a_number_is_ambiguous(self):
        doubtful = f"ID;Kernel Name;{READ}\n;;Kbyte\n0;copy;2,500\n"
        self.assert_unreadable(doubtful, saying=f"m.csv:3: {READ} is '2,500', which is ambiguous")
        self.assertEqual(self.measured(doubtful, "--decimal", "point"), [2_500_000])
        self.assertEqual(self.measured(doubtful, "--decimal", "comma", status=1), [2500])
        self.assert_unreadable(SPREADSHEET.replace("2.560.000", "256,123"), saying="ambiguous")

    def test_tolerances_give_the_status(self):
        self.assertIn("FAILS", self.compare(RAW, "--tolerance", "2%", status=1).stdout)
        self.compare(RAW, "--tolerance", "3%")
        self.compare(RAW, "--tolerance", f"{HITS}=2%", status=1)
        self.compare(RAW, "--metrics", READ, "--tolerance=0%", "--tolerance", f"{READ}=60000")
        self.assert_unreadable(RAW, "--tolerance", "0.1", saying="not like 5%")
        self.assert_unreadable(RAW, "--tolerance", "dram=5%", saying="was not measured")

    def test_a_launch_with_no_partner_fails(self):
        extra = RAW + '"1","fill","(32, 1, 1)","(1, 1, 1)","1.00","1.00","1.00"\n'
        self.assertIn("measured launch 1 (fill", self.compare(extra, status=1).stderr)
        self.compare(extra, "--allow-unmatched")
        self.assert_unreadable(RAW.replace("(64,", "(65,"), saying="no launch in common")

    def test_refuses_what_it_cannot_compare(self):
        self.assert_unreadable("", saying="no line is a header")
        self.assert_unreadable(NAMES, saying="no launch")
        self.assert_unreadable(RAW[:-4], saying="cut short")
        self.assert_unreadable(RAW.replace("2.56", "n/a"), saying="not a number")
        self.assert_unreadable(RAW.replace("Mbyte", "inst"), saying="measured in 'inst'")
        self.assert_unreadable(RAW, "--metrics", "sm__cycles.sum", saying="no measured value")

    def test_names_stay_text(self):
        hostile = RAW.replace("void ns::copy<4>(float const*, float*)", "=1+1&a")
        result = self.compare(hostile, "--csv", "--plot", "plot.svg", predicted=hostile)
        self.assertIn('"\'=1+1&a"', result.stdout)
        titles = minidom.parse(str(self.folder / "plot.svg")).getElementsByTagName("title")
        self.assertEqual(titles[0].firstChild.data, "launch 0, =1+1&a: +0.0%")

    def test_a_trace_agrees_with_its_own_replay(self):
        trace = HERE / "version_1.trace"
        self.tilecheck("replay", trace, "--csv", "--log-file", "m.csv")
        self.tilecheck("compare", trace, "m.csv", "--tolerance", "0%")
        self.tilecheck("compare", trace, "m.csv", "--cache-control", "none", status=1)


if __name__ == "__main__":
    unittest.main()
