"""One workload on the GPU: our variants and their peers, on the same tensors."""

import math
import statistics
from collections.abc import Callable
from functools import partial

import torch

from kernels.benchmark import peers, timer
from kernels.benchmark.bindings import Library, View
from kernels.benchmark.manifest import Case, Tensor, Workload
from kernels.benchmark.results import Result

Call = Callable[[], peers.Outputs]
DTYPES = {
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "e4m3": torch.float8_e4m3fn,
    "i32": torch.int32,
}
MAX_DIFFERENCE = 1e-3  # PyTorch rounds to bf16 more often than we do.


def make_tensor(tensor: Tensor) -> torch.Tensor:
    if tensor.values == "permutation":
        values = torch.randperm(math.prod(tensor.shape), device="cuda").reshape(tensor.shape)
    else:
        values = torch.randn(tensor.shape, device="cuda")
    if tensor.values == "weights":
        values /= math.sqrt(tensor.shape[-1])
    return values.to(DTYPES[tensor.dtype])


def calc_diff(x: torch.Tensor, y: torch.Tensor) -> float:
    x, y = x.double(), y.double()
    return float(1 - 2 * (x * y).sum() / (x * x + y * y).sum())


class Contest:
    """Making one compiles every runner, and checks its result against PyTorch's."""

    def __init__(self, workload: Workload, library: Library) -> None:
        torch.manual_seed(0)
        torch.set_float32_matmul_precision("high")  # TF32, as hc_prenorm has
        self.case = case = workload.cases[0]
        self.tensors = {name: make_tensor(tensor) for name, tensor in case.tensors.items()}
        self.inputs = {k: v for k, v in self.tensors.items() if not case.tensors[k].output}
        self.outputs = tuple(v for k, v in self.tensors.items() if case.tensors[k].output)
        self.runners = [(case.variant, self.ours(case, library)) for case in workload.cases]
        self.runners += [(peer, call) for peer in workload.peers for call in self.tunings(peer)]

        expected = self.tunings("eager")[0]()
        for name, call in self.runners:
            for output in self.outputs:
                output.fill_(math.nan)
            for got, wanted in zip(call(), expected, strict=name != "copy"):
                if not (difference := calc_diff(got, wanted)) < MAX_DIFFERENCE:
                    raise RuntimeError(f"{name} differs from PyTorch: calc_diff is {difference:g}")
        timer.warm_up()

    def ours(self, case: Case, library: Library) -> Call:
        views = {
            k: View(v.data_ptr(), case.tensors[k].dtype, v.shape) for k, v in self.tensors.items()
        }
        needed = library.workspace_bytes(case.operator, views, case.options)
        workspace = torch.empty(needed, dtype=torch.uint8, device="cuda")

        def call() -> peers.Outputs:
            extra = {"workspace": View(workspace.data_ptr(), "bytes", [needed])} if needed else {}
            library.launch(case.operator, views | extra, case.options)
            return self.outputs

        return call

    def tunings(self, peer: str) -> list[Call]:
        if peer == "copy":
            source = torch.randn(self.case.bytes // 8, device="cuda")
            target = torch.empty_like(source)

            def copy() -> peers.Outputs:
                target.copy_(source)
                return ()

            return [copy]
        if peer == "triton":
            from kernels.benchmark import triton_moe

            return triton_moe.tunings(**self.inputs)
        function = peers.EAGER[self.case.operator]  # which for gemm is a call to cuBLAS
        if peer == "compiled":
            function = torch.compile(function, dynamic=False, fullgraph=True)
        options = {k: v for k, v in self.case.options.items() if k in peers.MEANINGFUL_OPTIONS}
        return [partial(function, **self.inputs, **options)]

    def run(self, rounds: int) -> list[Result]:
        times = timer.measure([call for _, call in self.runners], rounds)
        by_runner: dict[str, list[list[float]]] = {}
        for (name, _), runs in zip(self.runners, times, strict=True):
            by_runner.setdefault(name, []).append(runs)
        case, results = self.case, []
        what = (torch.cuda.get_device_name(), case.operator, case.sizes, case.dtype, case.variant)
        for name, tunings in by_runner.items():
            best = min(tunings, key=statistics.median)
            median, least, most = (
                round(t, 2) for t in (statistics.median(best), min(best), max(best))
            )
            results.append(Result(*what, name, median, least, most, case.bytes, case.flops))
        return results
