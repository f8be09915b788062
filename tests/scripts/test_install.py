"""An installed tilecheck needs neither its checkout, nor its build, nor its first place."""

import os
import pty
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import SUBJECT, CommandTest

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = Path(os.environ["BUILD"]).resolve()
TOOLKIT = Path(os.environ["CUDA_ROOT"]).resolve()
# The folders before -- are empty for the command after it, and the toolkit is in ./cuda.
HIDE = """
mkdir -p cuda && mount --bind "$0" cuda || exit
while [ "$1" != -- ]; do [ ! -d "$1" ] || mount -t tmpfs none "$1" || exit; shift; done
shift; exec "$@"
"""
UNSHARE = ("unshare", "--mount", "--map-root-user")


def can_hide():
    return shutil.which("unshare") and subprocess.run([*UNSHARE, "true"]).returncode == 0


class InstalledTest(CommandTest):
    @classmethod
    def setUpClass(cls):
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.prefix = cls.install(folder).rename(folder / "moved")
        cls.command = cls.prefix / "bin/tilecheck"

    @classmethod
    def install(cls, folder):
        words = ["meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", folder / "root"]
        subprocess.run(words, check=True, stdout=subprocess.DEVNULL)
        return next(folder.rglob("bin/tilecheck")).parents[1]

    def tilecheck(self, *words, **options):
        return self.execute(self.command, *words, **options)

    def serve_a_user(self):
        shutil.copy(HERE / "users_kernel.cu", self.folder)
        example = ROOT / "examples/own_kernel"
        shutil.copy(example / "normalize.h", self.folder)
        sources = [(example / name).read_text() for name in ("normalize.cu", "normalize_test.cpp")]
        (self.folder / "tests.cu").write_text("".join(sources))

        self.assertIn(
            "error: race", self.tilecheck("run", "users_kernel.cu", "x", status=66).stderr
        )
        self.assertIn("dram__bytes_read.sum", self.tilecheck("profile", "users_kernel.cu").stderr)
        self.assertIn("OK ] Normalize.MatchesReference", self.tilecheck("run", "tests.cu").stdout)


class Tree(InstalledTest):
    def test_it_finds_a_fault(self):
        self.assertRegex(self.tilecheck("doctor").stdout, f"ok +simulator +{self.prefix}")
        self.tilecheck("run", SUBJECT, "overrun", status=66)

    def test_the_stand_ins_are_where_no_linker_or_loader_looks(self):
        self.assertEqual({path.parent.name for path in self.prefix.rglob("libcu*")}, {"tilecheck"})

    def test_an_installed_profile_is_a_device(self):
        profile = self.prefix / "share/tilecheck/devices/h200.toml"
        self.assertIn("H200", self.tilecheck("run", "--device", profile, SUBJECT, "clean").stderr)

    def test_pkg_config_finds_headers_that_stand_alone(self):
        package = next(self.prefix.rglob("tilecheck.pc"))
        flags = self.execute("pkg-config", "--cflags", package).stdout.split()
        headers = [
            path.name for path in (ROOT / "layouts").glob("*.h") if "picture" not in path.name
        ]
        text = "".join(f"#include <tilecheck/layouts/{name}>\n" for name in headers)
        text += "#include <tilecheck/control.h>\n"
        self.execute("g++", "-std=c++20", *flags, "-fsyntax-only", "-xc++", "-", input=text)
        program = self.execute("pkg-config", "--variable=tilecheck", package).stdout.strip()
        self.assertTrue(self.command.samefile(program))

    def test_the_man_page_has_every_option(self):
        page = self.prefix / "share/man/man1/tilecheck.1"
        result = self.execute("groff", "-man", "-ww", "-Tascii", "-P-cbou", page)
        self.assertEqual(result.stderr, "")
        for command in re.findall(r"^  (\w+)  ", self.tilecheck("--help").stdout, re.M):
            section = re.split(r"\n   tilecheck ", result.stdout)
            (text,) = (part for part in section if part.startswith(command + "\n"))
            listed = re.findall(
                r"^  (?:-\w \[ )?(--\S+)", self.tilecheck(command, "-h").stdout, re.M
            )
            for option in set(listed) - {"--help"}:
                self.assertRegex(text, rf"(?m)^ +(-\w, )?{option}\b")

    def typed(self, shell, setup, lines):
        """What the words of each line become, when they are typed."""
        (self.folder / "profile.toml").touch()
        terminal, shell_side = pty.openpty()
        self.addCleanup(os.close, terminal)
        with subprocess.Popen(
            shell,
            cwd=self.folder,
            env={"PATH": os.environ["PATH"], "HOME": str(self.folder), "TERM": "dumb"},
            stdin=shell_side,
            stdout=shell_side,
            stderr=shell_side,
            start_new_session=True,
        ) as process:
            os.close(shell_side)
            record = 'tilecheck() { echo "$*" >>.typed; }'
            commands = (setup, record, *(f"tilecheck {line}" for line in lines), "exit\n")
            os.write(terminal, "\n".join(commands).encode())
            try:
                while os.read(terminal, 4096):
                    pass
            except OSError:
                process.wait()
        return (self.folder / ".typed").read_text().splitlines()

    def assert_completes(self, shell, setup):
        cases = {
            "camp\t--time-l\t5": "campaign --time-limit 5",
            "profile --cache-control n\t": "profile --cache-control none",
            "run --check=dead\t": "run --check=deadlock",
            "run --device h2\t--waivers prof\t": "run --device h200 --waivers profile.toml",
            "layout sh\t--dtype b\t": "layout shared --dtype bf16",
            "run --seed 1 ./program --dete\t": "run --seed 1 ./program --dete",
        }
        typed = [line.replace("limit=", "limit ") for line in self.typed(shell, setup, cases)]
        self.assertEqual(
            [line.replace("waivers=", "waivers ") for line in typed], [*cases.values()]
        )

    def test_bash_completes(self):
        script = self.prefix / "share/bash-completion/completions/tilecheck"
        self.assert_completes(["bash", "--norc", "-i"], f"source {script}")

    @unittest.skipUnless(shutil.which("zsh"), "there is no zsh")
    def test_zsh_completes(self):
        setup = f"fpath+={self.prefix}/share/zsh/site-functions; autoload compinit; compinit -u -D"
        self.assert_completes(["zsh", "-f", "-i"], setup)


@unittest.skipUnless(can_hide(), "folders cannot be hidden here")
class Elsewhere(InstalledTest):
    """The checkout and the build are gone, and CUDA is in another place."""

    def setUp(self):
        super().setUp()
        self.environment = {"PATH": "/usr/bin:/bin", "CUDA_HOME": str(self.folder / "cuda")}

    def tilecheck(self, *words, **options):
        hidden = (TOOLKIT, Path("/usr/local/cuda").resolve(), BUILD, ROOT)
        hiding = (*UNSHARE, "sh", "-c", HIDE, TOOLKIT, *hidden, "--", self.command)
        return self.execute(*hiding, *words, env=self.environment, **options)

    def test_it_serves_a_user(self):
        self.serve_a_user()

    def test_with_no_toolkit_programs_run_and_the_rest_is_named(self):
        shutil.copy(SUBJECT, self.folder)
        source = ROOT / "tests/sim/devices/properties.cu"
        only_ptx = ("-cudart=shared", "-gencode=arch=compute_90,code=compute_90")
        self.execute(TOOLKIT / "bin/nvcc", "-std=c++20", *only_ptx, source, "-o", "occupancy")
        self.tilecheck("run", "./occupancy")

        del self.environment["CUDA_HOME"]
        self.tilecheck("run", "./subject", "overrun", status=66)
        self.assertIn("ptxas", self.tilecheck("run", "./occupancy", status=67).stderr)
        (self.folder / "kernel.cu").touch()
        self.assert_refused("run", "kernel.cu", saying="needs nvcc")
        self.assertRegex(self.tilecheck("doctor").stdout, "missing +nvcc .*CUDA_HOME")


class Dist(InstalledTest):
    """Of the last commit, as `meson dist` always is."""

    @classmethod
    def install(cls, folder):
        dist = ["meson", "dist", "-C", BUILD, "--no-tests", "--allow-dirty", "--formats=gztar"]
        subprocess.run(dist, check=True)
        archive = max(BUILD.glob("meson-dist/*.tar.gz"), key=os.path.getmtime)
        subprocess.run(["tar", "-xf", archive, "-C", folder], check=True)
        (source,) = folder.iterdir()
        (source / ".tools").symlink_to(ROOT / ".tools")
        environment = os.environ | {"CCACHE_BASEDIR": str(source)}
        subprocess.run(
            [source / "dev", "install", "first"], cwd=folder, env=environment, check=True
        )
        shutil.rmtree(source)
        return folder / "first"

    def test_it_serves_a_user(self):
        self.serve_a_user()


if __name__ == "__main__":
    unittest.main()
