"""The flags and output of `tilecheck profile`. tests/sim/memory tests what it predicts."""

import csv
import json
import shutil
import unittest

from harness import SOURCE, SUBJECT, CommandTest

READS = "dram__bytes_read.sum"
HIT_RATE = "lts__t_sector_hit_rate.pct"
RAW = ["--csv", "--page", "raw", "--print-units", "base"]


class Profile(CommandTest):
    def rows(self, *words: str, status: int = 0) -> list[dict[str, str]]:
        self.tilecheck("profile", "--log-file", "log.csv", *words, status=status)
        return list(csv.DictReader((self.folder / "log.csv").read_text().splitlines()))

    def test_the_raw_page_has_the_columns_and_units_of_a_real_one(self) -> None:
        real = SOURCE.parents[2] / "demo/measured/tokens_32.h100.csv"
        real_units = next(csv.DictReader(real.read_text().splitlines()))
        units, launch = self.rows(*RAW, SUBJECT, "clean")
        self.assertEqual(list(units.items()), [(k, v) for k, v in real_units.items() if k in units])
        self.assertEqual(len(units), 11 + 9)
        self.assertEqual((launch["Grid Size"], launch["CC"]), ("(2, 1, 1)", "9.0"))
        self.assertEqual(launch[READS], "512")
        self.assertRegex(launch["lts__t_sectors_srcunit_ltcfabric.sum"], r"^\d+,\d{3}$")

    def test_the_details_page_has_a_row_a_metric(self) -> None:
        rows = self.rows("--csv", "--metrics", f"{HIT_RATE},{READS}", SUBJECT, "clean")
        self.assertEqual(
            [(row["Metric Name"], row["Metric Unit"]) for row in rows],
            [(READS, "byte"), (HIT_RATE, "%")],
        )

    def test_standard_output_stays_the_programs(self) -> None:
        result = self.tilecheck("profile", "--json", "report.json", SUBJECT, "clean", "greet")
        self.assertEqual(result.stdout, "hello from 132 SMs\n")
        self.assertRegex(result.stderr, rf"{READS} +byte +512\n")
        report = json.loads((self.folder / "report.json").read_text())
        self.assertEqual(report["launches"][0]["metrics"][READS], 512)

    def test_cache_control_none_keeps_l2_warm(self) -> None:
        for control, second in [("all", "512"), ("none", "0")]:
            rows = self.rows(*RAW, "--cache-control", control, SUBJECT, "clean", "clean")
            self.assertEqual(rows[2][READS], second)

    def test_filters_count_among_the_matching_launches(self) -> None:
        program = [SUBJECT, "greet", "clean", "greet", "clean", "clean"]
        for flags, expected in [
            (["-k", "gather"], "aaa"),
            (["-k", "gath"], ""),
            (["--kernel-name", "regex:^gr"], "rr"),
            (["-s", "1", "-c", "2"], "ar"),
            (["-k", "gather", "--launch-skip", "2", "--launch-count", "5"], "a"),
        ]:
            rows = self.rows(*RAW, *flags, *program)[1:]
            second_letters = [row["Kernel Name"].split("::")[1][1] for row in rows]
            self.assertEqual("".join(second_letters), expected, flags)
            self.assertEqual([row["ID"] for row in rows], [str(i) for i in range(len(rows))])

    def test_a_launch_that_trapped_has_no_row(self) -> None:
        self.assertEqual(len(self.rows(*RAW, SUBJECT, "clean", "misaligned", status=66)), 2)

    def test_a_name_stays_text(self) -> None:
        program = shutil.copy(SUBJECT, self.folder / '=1+"2",3')
        self.assertEqual(self.rows(*RAW, str(program), "clean")[1]["Process Name"], '\'=1+"2",3')

    def test_bad_flags_are_refused_before_the_program_runs(self) -> None:
        for flags, cause in [
            (["--metrics", "dram_bytes_reed"], f"the nearest are\n  {READS}"),
            (["--metrics", "hit_rate"], f"the nearest are\n  {HIT_RATE}"),
            (["--cache-control", "some"], "all, none"),
            (["-k", "regex:("], "regular expression"),
            (["--log-file", "no/folder.csv"], "no/folder.csv"),
        ]:
            with self.subTest(flags=flags):
                self.assert_refused("profile", *flags, "echo", "ran", saying=cause)


if __name__ == "__main__":
    unittest.main()
