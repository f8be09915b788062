"""Every launcher refuses each bad argument by name, before it writes anything."""

import ctypes
import sys
import unittest
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from kernels.benchmark.bindings import Library, View
from kernels.benchmark.manifest import ELEMENT_BYTES, Options, load_all
from tests.kernels.device_case import STALE, DeviceCase

LIBRARY = Library(Path(sys.argv.pop(1)))
HOST = ctypes.create_string_buffer(1 << 20)


def cases_to_spoil() -> list[DeviceCase]:
    """One example of each variant of each operator."""
    examples = [case for manifest in load_all().values() for case in manifest.examples]
    firsts = {(case.operator, case.variant): case for case in reversed(examples)}
    return [DeviceCase(case, LIBRARY) for case in firsts.values()]


CASES = cases_to_spoil()


class Refusals(unittest.TestCase):
    def expect_refusal(self, case: DeviceCase, name: str, view: View, problem: str) -> None:
        which = self.subTest(operator=case.case.operator, variant=case.case.variant, argument=name)
        with which, self.assertRaisesRegex(ValueError, f"^{name}: {problem}"):
            case.launch(**{name: view})

    def tearDown(self) -> None:
        for case in CASES:
            for name, size in case.written.items():
                self.assertTrue(case.read(name) == bytes([STALE]) * size, case.case.operator)

    def each_tensor(self) -> Iterator[tuple[DeviceCase, str, View]]:
        return ((case, name, case.views[name]) for case in CASES for name in case.case.tensors)

    def test_a_wrong_type(self) -> None:
        for case, name, view in self.each_tensor():
            other = "f32" if view.dtype == "i32" else "i32"
            self.expect_refusal(case, name, replace(view, dtype=other), "type is")

    def test_a_host_pointer_or_none(self) -> None:
        for case in CASES:
            for name, view in case.views.items():
                on_host = replace(view, address=ctypes.addressof(HOST))
                self.expect_refusal(case, name, on_host, "is not in device memory")
                self.expect_refusal(case, name, replace(view, address=0), "is null")

    def test_gaps_between_elements(self) -> None:
        for case, name, view in self.each_tensor():
            if view.shape[-1] > 1:
                spread = replace(view, strides=[2] * len(view.shape))
                self.expect_refusal(case, name, spread, "is not contiguous")

    def test_misaligned_elements(self) -> None:
        for case in CASES:
            for name, view in case.views.items():
                if half := ELEMENT_BYTES.get(view.dtype, 16) // 2:
                    shifted = replace(view, address=view.address + half)
                    self.expect_refusal(case, name, shifted, "is not aligned")

    def test_a_wrong_rank_or_a_negative_extent(self) -> None:
        for case, name, view in self.each_tensor():
            for shape in [], [*view.shape, 1, 1], [-1, *view.shape[1:]]:
                self.expect_refusal(case, name, replace(view, shape=shape), "shape is")

    def test_an_output_of_another_shape(self) -> None:
        for case, name, view in self.each_tensor():
            for axis in range(len(view.shape) if name in case.written else 0):
                shape = [extent + (n == axis) for n, extent in enumerate(view.shape)]
                self.expect_refusal(case, name, replace(view, shape=shape), "shape is")

    def test_an_output_or_workspace_that_overlaps_an_earlier_argument(self) -> None:
        for case in CASES:
            names = list(case.views)
            for name in case.written:
                for other in names[: names.index(name)]:
                    moved = replace(case.views[name], address=case.views[other].address)
                    self.expect_refusal(case, name, moved, "overlaps")

    def test_too_small_a_workspace(self) -> None:
        with_workspace = [case for case in CASES if "workspace" in case.views]
        operators = {case.case.operator for case in with_workspace}
        self.assertEqual(operators, {"decoder", "gemm", "hc_prenorm", "small_model"})
        for case in with_workspace:
            view = case.views["workspace"]
            short = replace(view, shape=[view.shape[0] - 1])
            self.expect_refusal(case, "workspace", short, f"has .* but needs {view.shape[0]}$")

    def test_senseless_options(self) -> None:
        refused: list[tuple[str, Options, str]] = [
            ("gemm", {"split": "split_k", "parts": -1}, "parts: must not be negative"),
            ("gemm", {"parts": 2}, "parts: needs a split"),
            ("gemm", {"panel": -1}, "panel: must not be negative"),
            ("gemm", {"kernel": "plain", "split": "stream_k"}, "split: needs another kernel"),
            ("hc_prenorm", {"num_splits": -1}, "num_splits: must not be negative"),
            ("hc_prenorm", {"mode": "partial"}, "num_splits: must be given"),
            ("rms_norm", {"epsilon": -1}, "epsilon: must be finite"),
            ("decoder", {"epsilon": "nan"}, "epsilon: must be finite"),
        ]
        defaults = {case.case.operator: case for case in CASES if case.case.variant == "default"}
        for operator, options, message in refused:
            with self.assertRaisesRegex(ValueError, f"^{message}"):
                LIBRARY.launch(operator, defaults[operator].views, options)

    def test_heads_that_attention_cannot_take(self) -> None:
        case = next(case for case in CASES if case.case.operator == "attention")
        for q, kv, message in [
            ([1, 1, 1, 129], [1, 1, 1, 129], "q: has heads of size 129"),
            ([1, 1, 3, 8], [1, 1, 2, 8], "k: has 2 heads"),
            ([1, 1, 3, 8], [1, 1, 0, 8], "k: has 0 heads"),
        ]:
            shapes = {"q": q, "k": kv, "v": kv, "out": q}
            with self.assertRaisesRegex(ValueError, f"^{message}"):
                case.launch(**{k: replace(case.views[k], shape=v) for k, v in shapes.items()})


if __name__ == "__main__":
    unittest.main()
