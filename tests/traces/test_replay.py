"""`tilecheck record` and `tilecheck replay`."""

import csv
import io
import os
import resource
import signal
import struct
import subprocess
import time
import unittest
import zlib
from pathlib import Path

from harness import TILECHECK, CommandTest

GALLERY = str(Path(os.environ["GALLERY"]).resolve())
PROGRAM = [GALLERY, "correct", "empty_split", "launch_boundary", "block_barrier_in_a_cluster"]
LAUNCHES = 6
STORED = Path(__file__).resolve().with_name("version_1.trace")
RAW = ["--csv", "--page", "raw", "--print-units", "base"]
READ = "dram__bytes_read.sum"
HEADER_BYTES = 20


def launches(text):
    rows = list(csv.DictReader(io.StringIO(text)))[1:]
    return [{key: value for key, value in row.items() if key != "Process ID"} for row in rows]


def chunk_offsets(trace):
    offset = HEADER_BYTES
    while offset < len(trace):
        yield offset
        offset += HEADER_BYTES + struct.unpack_from("<I", trace, offset + 8)[0]


class Replay(CommandTest):
    def record(self, *words):
        self.tilecheck("record", "-o", "t", *words)
        return (self.folder / "t").read_bytes()

    def replay(self, *words, trace="t"):
        return launches(self.tilecheck("replay", trace, *RAW, *words).stdout)

    def plan(self):
        size = ["--m", "1024", "--n", "8192", "--k", "256"]
        self.tilecheck("plan", "--device", "npu", *size, "--trace", "t")

    def test_gives_exactly_what_profile_gives(self):
        (self.folder / "small.toml").write_text('base = "h100"\nl2.fetch_bytes = 128')
        for device, flags in [
            ([], []),
            (["--device", "small.toml", "--sm-count", "4"], ["--cache-control", "none"]),
        ]:
            self.tilecheck("profile", *RAW, "--log-file", "p", *device, *flags, *PROGRAM)
            self.record(*device, *PROGRAM)
            profiled = launches((self.folder / "p").read_text())
            self.assertEqual(len(profiled), LAUNCHES)
            self.assertEqual(self.replay(*flags), profiled)

    def test_opens_the_first_version(self):
        rows = self.replay(trace=STORED)
        self.assertEqual(len(rows), LAUNCHES)
        self.assertIn("combine_splits", rows[1]["Kernel Name"])
        self.assertEqual(rows[1]["lts__t_sectors_srcunit_tex_op_write.sum"], "4")

    def test_a_sweep_is_each_override_in_turn(self):
        self.plan()
        swept = self.replay("--metrics", READ, "--sweep", "l2-size=512KiB,128MiB")
        alone = self.replay("--metrics", READ, "--set", "l2.bytes=524288")
        self.assertEqual([row["l2-size"] for row in swept], ["512KiB", "128MiB"])
        self.assertEqual(swept[0][READ], alone[0][READ].replace(",", ""))
        self.assertEqual(int(swept[1][READ]), (1024 + 8192) * 256 * 2)
        self.assertGreater(int(swept[0][READ]), 1.5 * int(swept[1][READ]))

    @unittest.skipIf(
        "libasan" in os.environ.get("SANITIZER_RUNTIME", ""), "the sanitizer holds freed memory"
    )
    def test_memory_does_not_grow_with_the_length_of_the_trace(self):
        def peak_kib(batches):
            size = [f"--batch={batches}", "--m=128", "--n=4", "--k=4"]
            self.tilecheck("plan", *size, "--trace", "t")
            command = [TILECHECK, "replay", self.folder / "t"]
            with subprocess.Popen(command, stdout=subprocess.DEVNULL) as replay:
                _, status, usage = os.wait4(replay.pid, 0)
            self.assertEqual(status, 0)
            return usage.ru_maxrss

        # Each batch is a block. The shorter trace already fills zstd's window.
        self.assertLess(peak_kib(240_000), peak_kib(90_000) + 1024)

    def test_the_order_of_blocks_changes_misses_and_not_requests(self):
        self.plan()
        asked = "lts__t_sectors_srcunit_tex_op_read.sum"
        flags = ["--l2-size", "2MiB", "--metrics", f"{READ},{asked}"]
        recorded, random = self.replay(*flags, "--sweep", "block-order=recorded,random")
        self.assertEqual(recorded[asked], random[asked])
        self.assertGreater(int(random[READ]), 1.2 * int(recorded[READ]))

    def test_refuses_a_wait_that_could_never_end(self):
        one_place = ["--sm-count", "1", "--set", "limits.blocks_per_sm=1"]
        reverse = ["--block-order", "reverse"]
        self.record(GALLERY, "correct", "release_chain_broken")  # each waits for the one before
        self.assertEqual(len(self.replay(*one_place) + self.replay(*reverse)), 2)
        self.assert_refused("replay", "t", *one_place, *reverse, saying="could never end")
        self.record(GALLERY, "correct", "slow_producer")  # the first block waits for the second
        self.assertEqual(len(self.replay(*one_place, *reverse, "--metrics", READ)), 1)
        self.assert_refused("replay", "t", *one_place, "--metrics", READ, saying="could never end")

    def test_refuses_wrong_overrides(self):
        for words, saying in [
            (["--set", "l2.byte=1"], "l2.byte: unknown key"),
            (["--set", "l2.partitions=9"], "from 1 to 2"),
            (["--l2-size", "big"], "not a size"),
            (["--sweep", "block-order=recorded,panel:0"], "panel:ROWS"),
            (["--sm-count", "1"], "clusters that do not fit"),
            (["--log-file", STORED], "would overwrite"),
        ]:
            self.assert_refused("replay", STORED, *words, saying=saying)

    def test_names_the_first_bad_chunk_and_can_replay_what_is_before_it(self):
        trace = STORED.read_bytes()
        whole = self.replay(trace=STORED)
        at = list(chunk_offsets(trace))
        flipped = bytearray(trace)
        flipped[at[3] + HEADER_BYTES + 1] ^= 1
        for damaged, saying in [
            (flipped, "is damaged"),
            (trace[: at[3]], "is missing"),
            (trace[: at[4] - 1], "is cut short"),
            (trace[: at[3]] + trace[at[4] :], "is missing"),
        ]:
            (self.folder / "t").write_bytes(damaged)
            self.assert_refused("replay", "t", saying=f"chunk 3, at byte {at[3]}, {saying}")
            self.assertEqual(self.replay("--partial"), whole[:2])

    def test_says_what_else_a_file_is(self):
        trace = STORED.read_bytes()
        newer = trace[:8] + struct.pack("<II", 2, 1)
        for content, saying in [
            (b"", "is empty"),
            (b"ID,Kernel Name", "is not a trace"),
            (trace.replace(b"\r\n", b"\n"), "copied as text"),
            (trace + trace, "more bytes follow"),
            (newer + struct.pack("<I", zlib.crc32(newer)) + trace[20:], "newer version"),
        ]:
            (self.folder / "t").write_bytes(content)
            self.assert_refused("replay", "t", saying=saying)

    def assert_only_the_earlier_file_is_left(self):
        self.assertEqual([path.name for path in self.folder.iterdir()], ["t"])
        self.assertEqual((self.folder / "t").read_text(), "earlier")

    def test_a_full_disk_keeps_the_earlier_file(self):
        (self.folder / "t").write_text("earlier")

        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (64, 64))

        for words in [
            ["plan", "--m", "512", "--n", "512", "--k", "64", "--trace", "t"],
            ["replay", STORED, "--log-file", "t"],
        ]:
            result = self.tilecheck(*words, status=2, preexec_fn=limit)
            self.assertIn("cannot write t", result.stderr)
            self.assert_only_the_earlier_file_is_left()
        self.assert_refused("record", "-o", "/dev/full", *PROGRAM, saying="No space left")

    def test_an_interrupt_keeps_the_earlier_file(self):
        (self.folder / "t").write_text("earlier")
        script = f"{' '.join(PROGRAM)} >/dev/null; echo; exec sleep 60"
        command = [TILECHECK, "record", "-o", "t", "sh", "-c", script]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, cwd=self.folder, **pipes) as run:
            run.stdout.readline()
            time.sleep(0.05)
            self.assert_only_the_earlier_file_is_left()
            run.send_signal(signal.SIGTERM)
            self.assertIn(b"t was not written", run.communicate()[1])
        self.assert_only_the_earlier_file_is_left()


if __name__ == "__main__":
    unittest.main()
