"""Programs that CUDA 12's nvcc builds run, and match what an H100 gave for CUDA 13's."""

import os
import subprocess
import sys
import unittest
from pathlib import Path

from harness import SOURCE, TILECHECK, CommandTest, kinds

ROOT = Path(__file__).resolve().parents[4]
TESTS = ROOT / "tests"
TOOLKIT = ROOT / ".tools/conda/test"
LIBRARIES = TOOLKIT / "targets/x86_64-linux/lib"
STAND_INS = Path(TILECHECK).resolve().parents[1] / "sim/runtime"
CODE = ["-gencode=arch=compute_90a,code=[sm_90a,compute_90a]", "-lineinfo"]
SKIPPED = 77


def wheel(name):
    return next(ROOT.glob(f".tools/python/lib/python3*/site-packages/nvidia/{name}"))


def exports(library):
    listing = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    return {line.split()[2] for line in listing.splitlines() if line.split()[1] in "TW"}


class Cuda12Test(CommandTest):
    def build(self, *words, runtime="shared"):
        self.execute(
            TOOLKIT / "bin/nvcc",
            *("-std=c++20", "-w", *CODE, f"-cudart={runtime}", "-o", "program"),
            *(f"-I{ROOT}", f"-I{ROOT}/sim/runtime/include", *words),
            f"-Xlinker=--allow-shlib-undefined,{STAND_INS}/libcuda.so.1",
        )

    def assert_matches(self, recording):
        printed = self.tilecheck("run", "./program").stdout
        # CUDA 13 computes atan2f and atan2 with other instructions.
        ours, gpus = (
            [line for line in text.splitlines() if ".atan " not in line]
            for text in (printed, (TESTS / recording).read_text())
        )
        self.assertEqual(ours, gpus)


class Runtime(Cuda12Test):
    def test_every_export_has_a_stand_in_of_the_same_version(self):
        real = exports(LIBRARIES / "libcudart.so.12")
        self.assertIn("cudaGetDeviceProperties_v2@@libcudart.so.12", real)
        self.assertEqual(real - exports(STAND_INS / "libcudart.so.12"), set())

    def test_changed_calls_with_either_default_stream(self):
        for stream in ("legacy", "per-thread"):
            self.build(Path(__file__).with_name("changed_calls.cu"), f"--default-stream={stream}")
            self.assertEqual(len(self.report("./program")["launches"]), 4)
        refusal = self.tilecheck("run", "./program", "unsupported", status=67).stderr
        self.assertIn("cudaLaunchCooperativeKernelMultiDevice", refusal)
        # A nightly's capture lies between the program and both layers of stand-ins.
        (self.folder / "nightly.toml").write_text(
            '[[program]]\ncommand = "./program"\ntime_limit = 60'
        )
        self.tilecheck("nightly", "--only", "simulator")

    def test_properties_registers_and_occupancy(self):
        self.build(TESTS / "sim/devices/properties.cu")
        self.assert_matches("sim/devices/properties.h100.txt")

    def test_one_process_may_mix_the_releases(self):
        script = """
from ctypes import *
old, new, value, pointer = CDLL("libcudart.so.12"), CDLL("libcudart.so.13"), c_int(), c_void_p()
for runtime in old, new:
    runtime.cudaRuntimeGetVersion(byref(value))
    print(value.value // 1000)
print(old.cudaMalloc(byref(pointer), c_size_t(4)), new.cudaFree(pointer))
"""
        result = self.tilecheck("run", sys.executable, "-c", script)
        self.assertEqual(result.stdout.split(), ["12", "13", "0", "0"])


class Kernels(Cuda12Test):
    def test_programs(self):
        for name in ("indexing", "arithmetic", "cooperation", "language", "cub"):
            with self.subTest(name):
                sources = (TESTS / "programs" / file for file in (f"{name}.cu", "harness.cpp"))
                self.build(*sources, "--extended-lambda")
                self.assert_matches(f"programs/{name}.h100.txt")

    def test_tensor_copies(self):
        self.build(TESTS / "conformance/async/tensor_copies.cu")
        self.assert_matches("conformance/async/tensor_copies.h100.txt")

    def test_findings_have_their_lines(self):
        self.build(SOURCE)
        report = self.report("./program", "overrun", status=66)
        self.assertEqual(kinds(report), ["out-of-bounds"])
        self.assertEqual(report["findings"][0]["locations"][0]["file"], str(SOURCE))

    def test_the_command_compiles_properties_with_it(self):
        example = ROOT / "examples/own_kernel"
        names = ("normalize.cu", "normalize_test.cpp")
        (self.folder / "all.cu").write_text("".join(f'#include "{example / n}"\n' for n in names))
        with (self.folder / "all.cu").open("a") as source:
            source.write(
                "#include <tilecheck/properties.h>\nstatic_assert(CUDART_VERSION < 13000);"
            )
        environment = os.environ | {"PATH": f"{TOOLKIT}/bin:{os.environ['PATH']}"}
        self.assertRegex(self.tilecheck("doctor", env=environment).stdout, "ok +nvcc .*release 12")
        result = self.tilecheck("run", "all.cu", env=environment)
        self.assertIn("OK ] Normalize.MatchesReference", result.stdout)

    def test_the_static_runtime_is_named(self):
        self.build(TESTS / "cli/one_launch.cu", runtime="static")
        self.assertIn("-cudart shared", self.tilecheck("run", "./program", status=67).stderr)


class Libraries(Cuda12Test):
    def test_cublas(self):
        cublas = wheel("cublas")
        names = ("libcublas.so.12", "libcublasLt.so.12")
        self.build(
            TESTS / "sim/runtime/recorded/gemm.cpp",
            f"-I{cublas}/include",
            *(f"-Xlinker={cublas}/lib/{name}" for name in names),
        )
        self.assert_matches("sim/runtime/recorded/gemm.h100.txt")
        for name in names:
            missing = exports(cublas / "lib" / name) - exports(STAND_INS / name)
            # Only the real cuBLAS calls these.
            self.assertEqual({x for x in missing if "_for_" not in x and "Legacy" not in x}, set())

    def test_a_cubin_from_nvrtc(self):
        script = TESTS / "cli/greet_through_nvrtc.py"
        nvrtc = wheel("cuda_nvrtc") / "lib/libnvrtc.so.12"
        command = ("env", f"XDG_CACHE_HOME={self.folder}", sys.executable, script, nvrtc)
        self.assertEqual(self.tilecheck("run", *command).stdout, "thread 0\nthread 1\n")


if __name__ == "__main__":
    if not (TOOLKIT / "bin/nvcc").exists():
        print("CUDA 12's nvcc is missing; ./dev test installs it where there is micromamba")
        sys.exit(SKIPPED)
    unittest.main()
