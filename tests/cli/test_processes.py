"""Following child processes, leaving other programs alone, and signals."""

import os
import pty
import signal
import subprocess
import unittest
from pathlib import Path

from harness import PYTHON, SUBJECT, TILECHECK, CommandTest, kinds


class Children(CommandTest):
    def test_ctest_gives_one_report(self) -> None:
        (self.folder / "CTestTestfile.cmake").write_text(
            "".join(
                f'add_test({name} "{SUBJECT}" {actions})\n'
                for name, actions in [
                    ("a", "overrun"),
                    ("b", "overrun clear"),
                    ("c", "clean empty-grid"),
                    ("d", "overrun"),
                ]
            )
        )
        report = self.report("--", "ctest", "-j", "4", status=66)
        self.assertCountEqual(kinds(report), ["out-of-bounds", "invalid-launch"])
        self.assertEqual(len(report["launches"]), 4)
        self.assertEqual(report["program_status"], 0)

    def test_a_background_child_is_waited_for(self) -> None:
        self.tilecheck("run", "sh", "-c", '(sleep 0.2; "$0" overrun) &', SUBJECT, status=66)

    def test_a_daemon_is_not(self) -> None:
        script = "setsid sleep 1000 >/dev/null 2>&1 & echo $!"
        os.kill(int(self.tilecheck("run", "sh", "-c", script).stdout), signal.SIGKILL)

    def test_rpath_does_not_lead_to_the_real_runtime(self) -> None:
        program = str(Path(os.environ["WITH_RPATH"]).absolute())
        self.assertEqual(len(self.report(program)["launches"]), 1)

    def test_nor_does_dlopen_with_a_full_path(self) -> None:
        script = (
            "import ctypes; n = ctypes.c_int();"
            "ctypes.CDLL('/any/folder/libcudart.so.13').cudaGetDeviceCount(ctypes.byref(n));"
            "print(n.value)"
        )
        self.assertEqual(self.tilecheck("run", PYTHON, "-c", script).stdout, "1\n")

    def test_other_programs_do_not_load_the_simulator(self) -> None:
        maps = self.tilecheck("run", "cat", "/proc/self/maps").stdout
        self.assertNotIn("libcuda", maps)
        self.assertNotIn("libstdc++", maps)

    def test_arguments_and_streams_pass_untouched(self) -> None:
        words = ["--help", "", "a  b", '"q"', "--", "-x"]
        script = 'printf "[%s]" "$@"; cat'
        result = self.tilecheck("run", "sh", "-c", script, "sh", *words, input="\0in")
        self.assertEqual(result.stdout, "".join(f"[{word}]" for word in words) + "\0in")


class Signals(CommandTest):
    def start_spinning(self, terminal: int | None = None) -> subprocess.Popen[str]:
        """Returns `tilecheck`, once its program has a finding and will never end."""
        own_terminal = [] if terminal is None else ["setsid", "--ctty"]
        process = subprocess.Popen(
            [
                *own_terminal,
                "env",
                "--default-signal",
                TILECHECK,
                "run",
                SUBJECT,
                "overrun",
                "spin",
            ],
            stdin=terminal,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"TMPDIR": str(self.folder)},
        )
        self.enterContext(process)
        self.addCleanup(process.kill)
        assert process.stdout is not None
        self.assertEqual(process.stdout.readline(), "spinning\n")
        return process

    def assert_reports_and_dies(self, process: subprocess.Popen[str], number: int) -> None:
        self.assertIn("out-of-bounds", process.communicate(timeout=60)[1])
        self.assertEqual(process.returncode, -number)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_a_signal_stops_the_program_and_still_gives_the_report(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            process = self.start_spinning()
            process.send_signal(number)
            self.assert_reports_and_dies(process, number)

    def test_so_does_ctrl_c(self) -> None:
        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        process = self.start_spinning(terminal)
        os.write(keyboard, b"\x03")
        self.assert_reports_and_dies(process, signal.SIGINT)

    def test_killing_tilecheck_kills_the_program(self) -> None:
        process = self.start_spinning()
        process.kill()
        # The program holds the other end of these pipes for as long as it lives.
        self.assertEqual(process.communicate(timeout=60)[0], "")


if __name__ == "__main__":
    unittest.main()
