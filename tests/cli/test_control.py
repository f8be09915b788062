"""The control header, and what findings say of tensors."""

import unittest

from harness import CONTROLLED, CONTROLLED_SOURCE, CommandTest, kinds, line_of

STORE = line_of("the store", CONTROLLED_SOURCE)


class Bounds(CommandTest):
    def message(self, *actions: str) -> str:
        [finding] = self.report(CONTROLLED, *actions, status=66)["findings"]
        self.assertEqual(finding["kind"], "out-of-bounds")
        return finding["message"]

    def test_what_is_allowed(self) -> None:
        for actions in [
            ["name", "poke:40", "poke:-1"],
            ["bound", "poke:0", "poke:29", "peek:7", "write:6", "read:30", "bulk:16"],
            ["pad", "peek:7"],
            ["bound", "interleave", "write:30"],
            ["bound", "adjoin", "move:30", "choose", "peek-arena:94"],
            ["bound", "forget", "poke:30"],
        ]:
            with self.subTest(actions):
                self.assertEqual(kinds(self.report(CONTROLLED, *actions)), [])

    def test_what_is_not(self) -> None:
        for actions, words in [
            (["bound", "peek:32"], 'load at element [4, 0] of "x" (4x6 elements)'),
            (["bound", "poke:14"], 'element [1, 6] of "x" (4x6 elements), in its padding'),
            (["bound", "write:32"], "in its padding"),
            (["bound", "read:32"], "element [3, 6]"),
            (["bound", "bulk:32"], "runs into the padding"),
            (["bound", "adjoin", "poke:33"], '(4x6 elements), which lands on element [3] of "z"'),
            (["bound", "adjoin", "read:31"], 'lands on element [0] of "z"'),
            (["pad", "poke:4"], "in its padding"),
            (["pad", "peek:8"], "element [8]"),
            (["freeze", "poke:1"], 'element [1] of "x", which is read-only'),
            (["name", "poke:960"], 'offset 3840 of "x" (160 bytes)'),
            (["poke:960"], "offset 4096 of allocation 1 (4096 bytes, argument 1)"),
            (["peek-host"], "at a host address"),
        ]:
            with self.subTest(actions):
                self.assertIn(words, self.message(*actions))

    def test_the_index_is_diagnosed(self) -> None:
        for actions, words in [
            (["bound", "peek:-6"], '[-1, 2] of "x" (4x6 elements); the index looks like -1'),
            (["peek-arena:-1"], "the index looks like -1"),
            (["peek-arena:-128"], "looks like -1, if rows are 512 bytes long"),
            (["peek-shared:-1"], "shared memory; the index looks like -1"),
            ([f"peek-arena:{2**32 - 1}"], "looks like -1 or another negative number"),
            ([f"peek-arena:{(2**32 - 1) * 4096}"], "looks like -1 or another negative number"),
            ([f"peek-arena:{-(2**31) + 5}"], "looks like a 32-bit wrap"),
        ]:
            with self.subTest(actions):
                self.assertIn(words, self.message(*actions))
        self.assertNotIn("index", self.message("peek-arena:1024"))
        self.assertNotIn("index", self.message("bound", "peek:-9"))

    def test_the_report_and_the_program_get_the_tensor_and_offset(self) -> None:
        [finding] = self.report(CONTROLLED, "bound", "poke:14", status=66)["findings"]
        self.assertEqual((finding["tensor"], finding["offset"]), ("x", 56))
        printed = self.tilecheck("run", CONTROLLED, "bound", "poke:14", "findings", status=66)
        self.assertEqual(
            printed.stdout, f"out-of-bounds 'x' 56\naccess line {STORE} block 0 lanes 1\n"
        )

    def test_freed_memory(self) -> None:
        for use in ("free", "copy", "load"):
            for memory in ("device", "managed"):
                with self.subTest(use=use, memory=memory):
                    report = self.report(CONTROLLED, f"stale-{use}-{memory}", status=66)
                    self.assertEqual(kinds(report), ["use-after-free"])
                    self.assertIn("allocation 3 (4 bytes", report["findings"][0]["message"])


class Calls(CommandTest):
    def lines(self, *actions: str) -> list[str]:
        return self.tilecheck("run", CONTROLLED, *actions).stdout.splitlines()

    def test_traffic(self) -> None:
        actions = ["name", "watch", "read:64", "write:4", "bulk:32", "poke:4", "poke:50"]
        self.assertEqual(
            self.lines(*actions, "traffic", "watched", "name", "traffic"),
            [
                "read 160 written 52",
                f"write line {STORE} block 0 lanes 1",
                "read 8 written 16",
                f"write line {STORE} block 0 lanes 1",
                "read 0 written 0",
            ],
        )

    def test_the_seed(self) -> None:
        first, second, again = self.lines("order", "seed:5", "order", "order")
        self.assertEqual(first, "01234567")
        self.assertNotEqual(second, first)
        self.assertEqual(
            [second, again],
            self.tilecheck(
                "run", "--seed", "5", CONTROLLED, "order", "order", "order"
            ).stdout.splitlines()[1:],
        )

    def test_determinism_makes_a_warning_an_error(self) -> None:
        for words, status, severity in [
            ([CONTROLLED, "sum"], 0, "warning"),
            ([CONTROLLED, "determinism", "sum"], 66, "error"),
            (["--deterministic", CONTROLLED, "sum"], 66, "error"),
        ]:
            [finding] = self.report(*words, status=status)["findings"]
            self.assertEqual((finding["kind"], finding["severity"]), ("order-dependent", severity))

    def test_a_race_has_both_locations(self) -> None:
        printed = self.tilecheck("run", CONTROLLED, "name", "race", "findings", status=66).stdout
        first, second = (line_of(f"{n} of a race", CONTROLLED_SOURCE) for n in ("first", "second"))
        self.assertEqual(
            printed.splitlines(),
            [
                "race 'x' 0",
                f"access line {second} block 1 lanes 1",
                f"other line {first} block 0 lanes 1",
            ],
        )

    def test_bytes_marked_undefined_taint_what_is_computed_from_them(self) -> None:
        self.assertEqual(kinds(self.report(CONTROLLED, "undefine", "square:1", "fetch")), [])
        report = self.report(CONTROLLED, "undefine", "square:0", "fetch", status=66)
        self.assertEqual(kinds(report), ["uninitialized"])

    def test_the_sm_count(self) -> None:
        self.assertEqual(
            self.lines("sms:3", "count-sms", "sms:0", "count-sms"), ["3 SMs", "132 SMs"]
        )

    def test_only_the_last_blocks_run(self) -> None:
        result = self.tilecheck("run", CONTROLLED, "last:3", "order", "last:0", "order")
        self.assertEqual(result.stdout.split(), ["56700000", "01234567"])
        self.assertIn("not simulated: all but the last blocks of 1 launch,", result.stderr)

    def test_a_wrong_call_names_its_cause(self) -> None:
        for action, cause in [
            ("overlap", 'bound_tensor: the tensor "x" has strides that make its rows overlap'),
            ("oversize", "4000 bytes at offset 256 of an allocation of 4096 bytes"),
            ("forget", "no tensor starts at offset 256"),
            ("traffic", 'no live tensor has the name "x"'),
            ("watched", "never named or watched"),
            ("sms:133", "it has 132"),
        ]:
            with self.subTest(action):
                self.assertIn(cause, self.tilecheck("run", CONTROLLED, action, status=2).stderr)

    def test_without_the_simulator_they_do_nothing(self) -> None:
        actions = ["oversize", "forget", "undefine", "seed:1", "sms:133", "findings", "traffic"]
        self.assertEqual(self.execute(CONTROLLED, *actions).stdout, "read 0 written 0\n")


if __name__ == "__main__":
    unittest.main()
