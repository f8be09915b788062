"""`pytest --tilecheck`, started as a user starts it, on the suites in suites/."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

SUITES = Path(__file__).with_name("suites")
PLUGIN = ["-p", "no:cacheprovider", "-p", "tilecheck.pytest_plugin", "-p", "xdist"]

outside = pytest.mark.outside


def python(*arguments, cwd, **variables):
    variables = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"} | variables
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=variables, capture_output=True, text=True)


def run_pytest(*arguments, cwd, **variables):
    return python("-m", "pytest", *PLUGIN, *arguments, cwd=cwd, **variables)


def outcomes(*arguments, cwd, **variables):
    """The output, and each test's failure or "passed"."""
    result = run_pytest("--tilecheck", "--junitxml=tests.xml", *arguments, cwd=cwd, **variables)
    assert result.returncode in (0, 1), result.stdout + result.stderr
    cases = ElementTree.parse(cwd / "tests.xml").iter("testcase")
    return result.stdout, {
        case.get("name"): next((end.text for end in case), "passed") for case in cases
    }


def failures(results):
    return {name: text for name, text in results.items() if text != "passed"}


@pytest.mark.parametrize("workers", [0, pytest.param(2, marks=outside)])
def test_a_fault_fails_its_own_test_alone(tmp_path, workers):
    errors = ["-o", "filterwarnings=error"]
    output, results = outcomes(SUITES / "faults.py", "-n", workers, *errors, cwd=tmp_path)
    expected = {
        "test_sound": "passed",
        "test_overrun_with_a_right_result": "kernels.cu:5",
        "test_trap": "the kernel ran a trap instruction",
        "test_after_a_trap": "passed",
        "test_unwritten_tail": "nan != 0",
        "test_skip_after_a_fault": "KernelError: error: out-of-bounds",
        "test_fault_in_a_fixture": "KernelError: error: out-of-bounds",
        "test_unchecked": "passed",
        "test_wrong_mark": "seed must be an integer",
        "test_warning": "passed",
        "test_fault_in_a_child": "KernelError: error: out-of-bounds",
        "test_overrun_and_a_wrong_result": "16.0 != 0",
    }
    assert results.keys() == expected.keys()
    for name, words in expected.items():
        assert results[name] == words if words == "passed" else words in results[name], name
    assert "4 bytes that nothing had written were copied to the host" in output
    assert "warning: order-dependent" in output
    assert "tilecheck: 13 launches ran on the simulator, in 11 of 11 tests" in output


TRAP = """
import tilecheck
PTX = ".version 8.0\\n.target sm_90\\n.address_size 64\\n.visible .entry k() { trap; }"
def trap():
    tilecheck.Module(PTX).kernel("k").launch(1, 1)
"""


@pytest.mark.parametrize("file", ["conftest.py", "test_it.py"])
def test_a_fault_on_import_is_an_error(tmp_path, file):
    (tmp_path / file).write_text(TRAP + "trap()")
    result = run_pytest("--tilecheck", cwd=tmp_path)
    assert result.returncode == pytest.ExitCode.INTERRUPTED
    assert "the kernel ran a trap instruction" in result.stdout


def test_from_a_program(tmp_path):
    (tmp_path / "test_it.py").write_text(TRAP + "def test(): trap()")
    program = f"import pytest; print('begun'); print(pytest.main({[*PLUGIN, '--tilecheck']}))"
    output = python("-c", program, cwd=tmp_path).stdout
    assert output.count("begun") == 1
    assert "the kernel ran a trap instruction" in output


def test_without_the_option_nothing_is_loaded(tmp_path):
    (tmp_path / "test_it.py").write_text(
        "import os, sys, pytest\n"
        "@pytest.mark.tilecheck(seed=1)\n"
        "def test():\n"
        "    assert not {'tilecheck._native', 'torch', 'wrapt'} & sys.modules.keys()\n"
        "    assert 'LD_AUDIT' not in os.environ\n"
    )
    assert run_pytest("--strict-markers", cwd=tmp_path).returncode == 0


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ("--tilecheck-check=races", "races"),
        ("--tilecheck-device=h900", "h900"),
        ("--tilecheck-waivers=none.toml", "none.toml"),
    ],
)
def test_wrong_options(tmp_path, option, words):
    result = run_pytest("--tilecheck", option, cwd=tmp_path)
    assert result.returncode == pytest.ExitCode.USAGE_ERROR
    assert words in result.stderr


@pytest.mark.parametrize(
    ("cuda", "words"),
    [
        (None, "was built without CUDA"),
        ("11.8", "was built for CUDA 11.8"),
        ("12.6", "is older than 2.8"),
    ],
)
def test_an_unfit_pytorch_is_refused(tmp_path, cuda, words):
    (tmp_path / "torch").mkdir()
    (tmp_path / "torch/__init__.py").touch()
    (tmp_path / "torch/version.py").write_text(f"__version__ = '2.7.0'\ncuda = {cuda!r}")
    result = run_pytest("--tilecheck", cwd=tmp_path)
    assert result.returncode == pytest.ExitCode.USAGE_ERROR
    assert f"PyTorch 2.7.0 {words}. Install" in result.stderr


@outside
def test_a_program_must_leave_pytorch_to_its_tests(tmp_path):
    (tmp_path / "test_it.py").write_text(
        "import torch\ndef test(): assert torch.ones(1).cuda() + 1"
    )
    program = f"import pytest; pytest.main({[*PLUGIN, '--tilecheck']}); "
    assert python("-c", program * 2, cwd=tmp_path).stdout.count("1 passed") == 2
    late = python("-c", "import torch; " + program, cwd=tmp_path)
    assert "PyTorch was imported before" in late.stderr


@outside
def test_everyday_suites(tmp_path):
    caches = {"TORCHINDUCTOR_CACHE_DIR": str(tmp_path)}
    _, results = outcomes(SUITES / "everyday.py", cwd=tmp_path, **caches)
    assert len(results) > 10
    assert failures(results) == {}


@outside
def test_an_extension_and_faults_planted_in_it(tmp_path):
    shutil.copytree(SUITES / "extension", tmp_path, dirs_exist_ok=True)
    source = tmp_path / "row_sums.cu"
    sound = source.read_text()
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"  # for ninja

    def failures_with(old, new):
        assert old in sound
        source.write_text(sound.replace(old, new))
        _, results = outcomes("row_sums.py", cwd=tmp_path, TORCH_EXTENSIONS_DIR="built", PATH=path)
        assert results["test_cublas"] == results["test_refuses_the_cpu"] == "passed"
        return failures(results)

    assert failures_with("", "") == {}
    race = failures_with("__syncthreads();", "")
    assert "error: race" in race["test_as_an_operator"]
    assert "row_sums.cu:10" in race["test_as_an_operator"]
    unwritten = failures_with("sums[blockIdx.x] = sum", "sums[blockIdx.x] += sum")
    assert "error: uninitialized" in unwritten["test_as_an_operator"]
    wrong_stream = failures_with("0, stream>>>", "0>>>")
    assert "error: race" in wrong_stream["test_on_a_side_stream"]
    assert "test_as_an_operator" not in wrong_stream
