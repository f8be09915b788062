"""`tilecheck mutate` and `tilecheck run --coverage`."""

import json
import os
import unittest
from pathlib import Path
from typing import Any

from harness import LOAD_MODULE, CommandTest

MIRROR = str(Path(os.environ["MIRROR"]).absolute())
SOURCE = Path(__file__).with_name("mirror.cu").read_text().splitlines()
MODULE = """
.version 8.0
.target sm_90a
.address_size 64
.visible .entry run(.param .u64 out) {{
  .reg .b32 r<4>; .reg .b64 d<4>; .reg .pred p;
  .shared .align 16 .b8 tile[32];
  ld.param.u64 d0, [out];
  {}
}}
"""


def line_of(comment: str) -> int:
    (line,) = (i for i, text in enumerate(SOURCE, start=1) if text.endswith("// " + comment))
    return line


class Mutate(CommandTest):
    def mutants(self, *words: str) -> list[dict[str, Any]]:
        self.stderr = self.tilecheck("mutate", "--json", "mutants.json", *words).stderr
        return list(json.loads((self.folder / "mutants.json").read_text())["mutants"])

    def fates(self, *words: str) -> dict[tuple[str, int], str]:
        return {(m["kind"], m["locations"][0]["line"]): m["fate"] for m in self.mutants(*words)}

    def fates_of_ptx(self, body: str, *words: str, expected: str = "") -> list[tuple[str, str]]:
        (self.folder / "kernel.ptx").write_text(MODULE.format(body))
        found = self.mutants(*words, "--", *LOAD_MODULE, "kernel.ptx", "1", *expected.split())
        return [(mutant["instruction"].split(".")[0], mutant["fate"]) for mutant in found]

    def test_a_round_size_leaves_survivors_that_a_ragged_one_kills(self) -> None:
        guard, index = line_of("guard"), line_of("index")
        fates = self.fates(MIRROR, "64")
        self.assertEqual(fates["drop-guard", guard], "survived")
        self.assertEqual(fates["shift-comparison", guard], "survived")
        self.assertEqual(fates["narrow-index", index], "survived")
        self.assertEqual(fates["drop-barrier", line_of("spare barrier")], "survived")
        self.assertIn(fates["drop-barrier", line_of("needed barrier")], ("finding", "status"))
        self.assertEqual(fates["drop-fence", line_of("unreached")], "not-reached")
        self.assertNotIn(line_of("never launched"), [line for _, line in fates])
        self.assertRegex(self.stderr, r"survived: drop-barrier\n  at .*mirror.cu:\d+\n.*spare")

        fates = self.fates("--only", f"mirror.cu:{guard}", MIRROR, "37")
        self.assertEqual(
            fates, {("drop-guard", guard): "finding", ("shift-comparison", guard): "finding"}
        )

    def test_with_no_checks_a_wrong_result_kills(self) -> None:
        needed, spare = self.mutants("--check", "none", "--kind", "drop-barrier", MIRROR, "64")
        self.assertEqual((needed["killed"], needed["evidence"]), (True, "exit status 1"))
        self.assertFalse(spare["killed"])

    def test_an_index_is_narrowed_to_32_bits(self) -> None:
        body = """mov.u32 r0, %ntid.x; mad.wide.u32 d1, r0, 0x80000000, d0;
                  add.s64 d1, d1, -0x80000000; st.global.u32 [d1], 7;"""
        self.assertEqual(self.fates_of_ptx(body, expected="7"), [("mad", "finding")])

    def test_moved_code_takes_the_line_that_uses_it(self) -> None:
        body = """.loc 1 0 0
                  setp.lt.u64 p, d0, 8;
                  .loc 1 9 3
                  @p st.global.u32 [d0], 1;"""
        (self.folder / "kernel.ptx").write_text(MODULE.format(body) + '.file 1 "moved.cu"')
        fates = self.fates("--kind", "shift-comparison", *LOAD_MODULE, "kernel.ptx", "1")
        self.assertEqual(fates, {("shift-comparison", 9): "survived"})

    def test_waits_are_dropped(self) -> None:
        body = """mbarrier.init.shared.b64 [tile+16], 1;
                  mbarrier.arrive.expect_tx.shared.b64 _, [tile+16], 16;
                  st.global.u32 [d0+16], 5; st.shared.u32 [tile], 0; fence.proxy.async;
                  cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes
                      [tile], [d0+16], 16, [tile+16];
            poll: mbarrier.try_wait.parity.shared.b64 p, [tile+16], 0; @!p bra poll;
                  ld.shared.u32 r0, [tile]; st.global.u32 [d0], r0;"""
        ((opcode, fate),) = self.fates_of_ptx(body, "--kind", "drop-wait", expected="5")
        self.assertEqual(opcode, "mbarrier")
        self.assertIn(fate, ("finding", "status"))

    def test_both_halves_of_a_cluster_barrier_go_together(self) -> None:
        body = "barrier.cluster.arrive; barrier.cluster.wait;" * 2
        self.assertEqual(self.fates_of_ptx(body), [("barrier", "survived")] * 2)

    def test_a_hang_kills_and_leaves_no_process(self) -> None:
        script = f"{MIRROR} 64 || {{ sleep 600 & echo $! >sleeper; wait; }}"
        options = ["--check", "none", "--timeout", "1", "--only", f":{line_of('needed barrier')}"]
        (mutant,) = self.mutants(*options, "sh", "-c", script)
        self.assertEqual((mutant["fate"], mutant["evidence"]), ("hang", "timeout"))
        with self.assertRaises(ProcessLookupError):
            os.kill(int((self.folder / "sleeper").read_text()), 0)

    def test_the_program_must_pass_and_launch_a_kernel(self) -> None:
        result = self.tilecheck("mutate", "sh", "-c", f"{MIRROR} 64; exit 3", status=3)
        self.assertIn("must pass", result.stderr)
        self.assert_refused("mutate", "true", saying="no kernel to mutate")
        self.assert_refused("mutate", "--kind", "x", MIRROR, saying="one of drop-barrier")
        self.assert_refused("mutate", "--only", "absent.cu", MIRROR, "1", saying="leave no mutant")


class Coverage(CommandTest):
    def records(self, *command: str) -> list[str]:
        self.stderr = self.tilecheck("run", "--coverage", "lcov.info", *command).stderr
        return (self.folder / "lcov.info").read_text().splitlines()

    def outcomes(self, records: list[str], comment: str) -> list[str]:
        prefix = f"BRDA:{line_of(comment)},0,"
        return sorted(record.split(",")[-1] for record in records if record.startswith(prefix))

    def test_threads_are_counted_on_lines_and_branches_across_processes(self) -> None:
        records = self.records("sh", "-c", f"{MIRROR} 37 && {MIRROR} 64")
        (source,) = (record for record in records if record.startswith("SF:"))
        self.assertTrue(source.endswith("/mirror.cu"))
        self.assertIn(f"DA:{line_of('needed barrier')},128", records)
        self.assertIn(f"DA:{line_of('index')},101", records)
        self.assertIn(f"DA:{line_of('unreached')},0", records)
        self.assertIn(f"DA:{line_of('never launched')},0", records)
        self.assertEqual(self.outcomes(records, "guard"), ["101", "27"])
        self.assertEqual(self.outcomes(records, "never launched"), ["-", "-"])
        self.assertIn("FNF:2", records)
        self.assertIn("FNH:1", records)
        self.assertRegex(self.stderr, r"coverage: \d+ of \d+ lines, 3 of \d+ branches")

    def test_a_module_that_is_never_used_counts_as_missed(self) -> None:
        self.assertIn("LH:0", self.records(MIRROR))

    def test_ptx_without_lines_is_told_the_flag(self) -> None:
        (self.folder / "kernel.ptx").write_text(MODULE.format(""))
        self.assertEqual(self.records(*LOAD_MODULE, "kernel.ptx"), [])
        self.assertIn("compile with -lineinfo", self.stderr)


if __name__ == "__main__":
    unittest.main()
