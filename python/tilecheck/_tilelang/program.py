"""A compiled function on the simulator."""

from collections.abc import Mapping, Sequence
from typing import Any

from tilecheck import _native, _tensor_maps
from tilecheck._kernels import Kernel, Module
from tilecheck._lending import lend
from tilecheck._streams import current_stream
from tilecheck._tensor_maps import TensorMap
from tilecheck._tilelang.calling_convention import Pointer
from tilecheck._tilelang.compiler import Compiled
from tilecheck._tilelang.interpreter import Node
from tilecheck._tilelang.launcher import Launcher, PlannedLaunch


class Program:
    def __init__(self, function: Node, outputs: Sequence[int], compiled: Compiled) -> None:
        self._function = function
        self._outputs = outputs
        self._ptx = compiled.ptx
        (self._launcher,) = compiled.host.functions.values()
        self._definitions = {
            str(kernel.attrs["global_symbol"]): kernel
            for kernel in compiled.device.functions.values()
        }
        self._kernels: dict[str, Kernel] = {}

    def __call__(self, inputs: Sequence[Any], stream: int | None) -> Any:
        call = Launcher(self._function, self._outputs, list(self._definitions))
        call.plan(self._launcher, inputs)
        with lend(call.tensors) as addresses:

            def forget_contents(names: Sequence[str]) -> None:
                for name in names:
                    _native.mark_unwritten(addresses[name], call.tensors[name].nbytes)

            forget_contents(call.outputs + call.workspaces)
            try:
                for launch in call.launches:
                    self._launch(launch, addresses, current_stream() if stream is None else stream)
            finally:
                forget_contents(call.workspaces)  # the caller never sees what is left in them
        outputs = [call.tensors[name] for name in call.outputs]
        return outputs[0] if len(outputs) == 1 else outputs

    def _launch(self, launch: PlannedLaunch, addresses: Mapping[str, int], stream: int) -> None:
        definition = self._definitions[launch.symbol]
        attributes, count = definition.attrs, len(definition.params)
        # Names start with "tir." or "tirx.", depending on the version.
        tags = attributes.get("tirx.kernel_launch_params") or attributes["tir.kernel_launch_params"]
        tags = [str(tag).removeprefix("tirx.").removeprefix("tir.") for tag in tags]
        sizes = dict(zip(tags, launch.values[count:], strict=True))

        def extents(prefix: str) -> list[int]:
            return [sizes.get(prefix + axis, 1) for axis in "xyz"]

        grid, cluster = extents("blockIdx."), extents("cluster_dim_")
        if min(grid) <= 0:  # as TileLang does on a GPU
            raise RuntimeError(
                f"grid dimension must be positive, but {launch.symbol} got grid={tuple(grid)}"
            )
        # TileLang picks one way to launch, in this order.
        has_cluster = max(cluster) > 1
        programmatic = has_cluster or bool(attributes.get("has_cuda_pdl_sync", 0))
        self._kernel(launch.symbol).launch(
            grid,
            extents("threadIdx."),
            [_resolved(value, addresses) for value in launch.values[:count]],
            shared_bytes=sizes.get("use_dyn_shared_memory", 0),
            cluster=cluster if has_cluster else None,
            cooperative=not programmatic and bool(attributes.get("use_cooperative_groups", 0)),
            programmatic=programmatic,
            names=[parameter.name for parameter in definition.params],
            stream=stream,
        )

    def _kernel(self, symbol: str) -> Kernel:
        if not self._kernels:
            module = Module(self._ptx)
            self._kernels = {name: module.kernel(name) for name in self._definitions}
        return self._kernels[symbol]


def _resolved(value: Any, addresses: Mapping[str, int]) -> Any:
    if isinstance(value, Pointer):
        return addresses[value.name] + value.offset
    if isinstance(value, TensorMap):
        return _tensor_maps.encode(value, _resolved(value.tensor, addresses))
    return value
