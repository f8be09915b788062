"""Programs that compile their kernels as they run, and programs that use NVIDIA's libraries."""

import os
import unittest
from pathlib import Path

from harness import LOAD_MODULE, PYTHON, CommandTest, kinds

TOOLKIT = Path(os.environ["CUDA_ROOT"])
TRIPLES = 'extern "C" __global__ void run(int* out) { out[threadIdx.x] = threadIdx.x * 3; }'
FENCE = """
.version 8.0
.target {target}
.address_size 64
.visible .entry run(.param .u64 out) {{ wgmma.fence.sync.aligned; ret; }}
"""


class Cubins(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        self.environment = os.environ | {"XDG_CACHE_HOME": str(self.folder / "cache")}
        (self.folder / "fence.ptx").write_text(FENCE.format(target="sm_90a"))

    def simulate(self, *command: str | Path, status: int = 0) -> str:
        result = self.tilecheck("run", "--", *command, status=status, env=self.environment)
        return result.stdout + result.stderr

    def test_a_cubin_from_nvcc_runs_in_a_later_run(self) -> None:
        (self.folder / "kernel.cu").write_text(TRIPLES)
        self.simulate(TOOLKIT / "bin/nvcc", "-cubin", "-arch=sm_90a", "kernel.cu", "-o", "k.cubin")
        self.assertIn("0 3 6 9\n", self.simulate(*LOAD_MODULE, "k.cubin"))

    def test_a_cubin_is_named_until_it_is_compiled_under_tilecheck(self) -> None:
        assemble = [TOOLKIT / "bin/ptxas", "-arch=sm_90a", "fence.ptx", "-o", "k.cubin"]
        self.execute(*assemble)
        self.assertIn("this cubin has no PTX", self.simulate(*LOAD_MODULE, "k.cubin", status=67))
        self.simulate(*assemble)
        self.assertIn("1 launch", self.simulate(*LOAD_MODULE, "k.cubin", "128"))

    def test_a_cut_cubin_is_unreadable(self) -> None:
        self.simulate(TOOLKIT / "bin/ptxas", "-arch=sm_90a", "fence.ptx", "-o", "k.cubin")
        os.truncate(self.folder / "k.cubin", 300)
        self.assertIn("cut short at byte 300", self.simulate(*LOAD_MODULE, "k.cubin", status=2))


class Targets(CommandTest):
    def test_hopper_code_on_another_target_names_the_rule(self) -> None:
        (self.folder / "fence.ptx").write_text(FENCE.format(target="sm_90"))
        report = self.report(*LOAD_MODULE, "fence.ptx", "128", status=66)
        self.assertEqual(kinds(report), ["invalid-launch"])
        self.assertIn("sm_90a", report["findings"][0]["message"])

    def test_so_does_a_bulk_copy_in_older_ptx(self) -> None:
        text = FENCE.replace("wgmma.fence.sync.aligned", "cp.async.bulk.commit_group")
        (self.folder / "old.ptx").write_text(text.format(target="sm_80"))
        (finding,) = self.report(*LOAD_MODULE, "old.ptx", status=66)["findings"]
        self.assertIn("cp.bulk needs the target sm_90 or later", finding["message"])

    def test_code_for_a_later_device_is_named(self) -> None:
        (self.folder / "fence.ptx").write_text(FENCE.format(target="sm_100a"))
        report = self.report(*LOAD_MODULE, "fence.ptx", status=67)
        self.assertIn("for sm_100a", report["obstacles"][0]["message"])


def script(text: str) -> list[str]:
    return [PYTHON, "-c", "from ctypes import *\n" + text]


class Libraries(CommandTest):
    def test_an_invalid_tensor_map_is_found_though_its_error_is_dropped(self) -> None:
        program = script("""
runtime, encode = CDLL("libcudart.so.13"), c_void_p()
runtime.cudaGetDriverEntryPointByVersion(b"cuTensorMapEncodeTiled", byref(encode), 12000, 0, None)
runtime.cudaFree(None)
sizes, stride, box, steps = (c_uint64 * 2)(8, 8), c_uint64(24), (c_int * 2)(8, 8), (c_int * 2)(1, 1)
arguments = (c_char * 128)(), 1, 2, c_void_p(4096), sizes, byref(stride), box, steps, 0, 0, 0, 0
CFUNCTYPE(c_int)(encode.value)(*arguments)
""")
        (finding,) = self.report(*program, status=66)["findings"]
        self.assertRegex(finding["message"], "cuTensorMapEncodeTiled: .*24.* multiple of 16")

    @unittest.skipUnless((TOOLKIT / "lib64/libcublas.so.13").exists(), "the toolkit has no cuBLAS")
    def test_cublas_is_reported_as_not_simulated_and_its_other_calls_are_named(self) -> None:
        program = script("""
runtime, blas = CDLL("libcudart.so.13"), CDLL("libcublas.so.13")
handle, a, c, host = c_void_p(), c_void_p(), c_void_p(), (c_float * 4)(1, 2, 3, 4)
blas.cublasCreate_v2(byref(handle))
runtime.cudaMalloc(byref(a), c_size_t(16))
runtime.cudaMalloc(byref(c), c_size_t(16))
blas.cublasSetMatrix(2, 2, 4, host, 2, a, 2)
blas.cublasSgemm_v2(handle, 0, 0, 2, 2, 2, byref(c_float(1)), a, 2, a, 2, byref(c_float()), c, 2)
blas.cublasGetVector(4, 4, c, 1, host, 1)
assert list(host) == [7, 10, 15, 22], list(host)
blas.cublasStrsm_v2(handle)
""")
        report = self.report(*program, status=67)
        self.assertEqual(report["program_status"], 0)
        self.assertEqual(report["findings"], [])
        self.assertEqual(report["not_simulated"], [{"call": "cublasSgemm_v2", "count": 1}])
        self.assertIn("cublasStrsm_v2", report["obstacles"][0]["message"])

    @unittest.skipUnless((TOOLKIT / "lib64/libcublas.so.13").exists(), "the toolkit has no cuBLAS")
    def test_cublas_12_shares_its_handles_and_has_its_own_version(self) -> None:
        program = script("""
old, new, handle, version = CDLL("libcublas.so.12"), CDLL("libcublas.so.13"), c_void_p(), c_int()
old.cublasCreate_v2(byref(handle))
old.cublasGetVersion_v2(handle, byref(version))
assert version.value // 10000 == CDLL("libcublasLt.so.12").cublasLtGetVersion() // 10000 == 12
assert new.cublasDestroy_v2(handle) == 0
""")
        self.tilecheck("run", *program)

    @unittest.skipUnless((TOOLKIT / "lib64/libnvrtc.so.13").exists(), "the toolkit has no NVRTC")
    def test_nvrtc_is_followed_through_dlsym(self) -> None:
        program = PYTHON, Path(__file__).resolve().with_name("greet_through_nvrtc.py")
        result = self.tilecheck(
            "run",
            *program,
            TOOLKIT / "lib64/libnvrtc.so.13",
            env=os.environ | {"XDG_CACHE_HOME": str(self.folder)},
        )
        self.assertEqual(result.stdout, "thread 0\nthread 1\n")

    @unittest.skipUnless((TOOLKIT / "lib64/libcurand.so.10").exists(), "the toolkit has no cuRAND")
    def test_another_closed_library_is_named(self) -> None:
        program = script(f"""
random, generator = CDLL("{TOOLKIT}/lib64/libcurand.so.10"), c_void_p()
random.curandCreateGenerator(byref(generator), 100)
random.curandGenerateSeeds(generator)
""")
        (obstacle,) = self.report(*program, status=67)["obstacles"]
        self.assertIn("the closed library libcurand", obstacle["message"])


if __name__ == "__main__":
    unittest.main()
