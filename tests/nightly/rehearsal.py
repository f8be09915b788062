"""A nightly with no GPU: its GPU half runs under `tilecheck run`, with a stand-in for ncu."""

import json
import os
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

TILECHECK = str(Path(os.environ["TILECHECK"]).absolute())
SUBJECT = str(Path(os.environ["SUBJECT"]).absolute())
PROPERTIES = str(Path(os.environ["PROPERTIES"]).absolute())
RECORDED = Path(__file__).with_name("recorded")
SMALL_L2 = 'version = 1\nbase = "h100"\n[l2]\nbytes = 1_310_720\nmax_persisting_bytes = 655_360\n'
PASSED, FAILED, WRONG_CALL, NOT_RUN = 0, 1, 2, 67


def program(name, *steps, command=SUBJECT, **keys):
    keys = {"name": name, "command": [command, *steps], "measure": False, **keys}
    lines = [f"{key} = {json.dumps(value)}\n" for key, value in keys.items()]
    return "[[program]]\n" + "".join(lines)


class NightlyTest(unittest.TestCase):
    """Each test has a folder of its own, whose name a shell would mangle."""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory())) / "it's a $folder"
        self.results = self.folder / "nightly-results"
        (self.folder / "bin").mkdir(parents=True)
        self.set_ncu(f'exec {shlex.quote(TILECHECK)} profile --device "${{CARD:-h100}}" "$@"')

    def set_ncu(self, body):
        ncu = self.folder / "bin/ncu"
        ncu.write_text(f"#!/bin/sh\n{body}\n")
        ncu.chmod(0o755)

    def write(self, *parts):
        (self.folder / "nightly.toml").write_text("\n".join(parts))

    def execute(self, *words, status=PASSED, folder=None, **variables):
        path = f"{self.folder / 'bin'}:{Path(TILECHECK).parent}:{os.environ['PATH']}"
        known = {"TILECHECK_COMMIT": "c0ffee", "TILECHECK_TOOLKIT": "CUDA 13.7"}
        result = subprocess.run(
            words,
            cwd=folder or self.folder,
            env={**os.environ, "PATH": path, "CUDA_VISIBLE_DEVICES": "", **known, **variables},
            capture_output=True,
            text=True,
            timeout=200,
            check=False,
        )
        if status is not None:
            self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result.stdout + result.stderr

    def nightly(self, *words, **options):
        return self.execute(TILECHECK, "nightly", *words, **options)

    def gpu_half(self, *words, device="h100", status=None, **variables):
        """The variables are what the GPU has and the simulator does not."""
        # On several threads with no checks, the host would decide a race between blocks.
        simulator = [TILECHECK, "run", "--check=none", "--jobs=1", "--device", device, "--"]
        nightly = [TILECHECK, "nightly", "--only", "gpu", "-o", "there", *words]
        return self.execute(*simulator, *nightly, status=status, **variables)

    def join(self, *words, status=PASSED, **variables):
        self.said = self.nightly("--gpu-half", "there/gpu", *words, status=status, **variables)
        self.report = json.loads((self.results / "report.json").read_text())

    def night(self, status, **on_the_gpu):
        self.gpu_half(**on_the_gpu)
        self.join(status=status)

    def date_the_gpu_half(self, day):
        file = self.folder / "there/gpu/half.json"
        started = f"2030-01-{day:02}T02:00:00Z"
        file.write_text(json.dumps({**json.loads(file.read_text()), "started": started}))

    def result(self, name):
        return next(own for own in self.report["programs"] if own["name"] == name)

    def assert_check(self, name, verdict, *saying, check="outputs"):
        found = next(own for own in self.result(name)["checks"] if own["name"] == check)
        self.assertEqual(found["verdict"], verdict, self.said)
        for words in saying:
            self.assertIn(words, found["message"] + found["details"])
        return found
