"""torch.compile. The Triton kernels that it writes run as anyone's do, and are checked."""

from collections.abc import Callable
from typing import Any

import torch
from wrapt import register_post_import_hook

from tilecheck._runs import device_call


def hide_from_dynamo(*functions: Callable[..., Any]) -> None:
    """It would take their frames for the program's, and compile them."""
    frames = torch._C._dynamo.eval_frame
    skip = frames._FrameExecStrategy(frames._FrameAction.SKIP, frames._FrameAction.SKIP)
    for function in functions:
        frames.set_code_exec_strategy(function.__code__, skip)


def adapt_inductor() -> None:
    """Each part when it is imported, which takes seconds."""
    register_post_import_hook(_configure, "torch._inductor.config")
    register_post_import_hook(_keep_tritons_driver, "torch._inductor.runtime.triton_helpers")
    register_post_import_hook(_tune_by_instructions, "torch._inductor.runtime.benchmarking")


def _configure(config: Any) -> None:
    # Both would load cubins, past the driver that tilecheck gives Triton.
    config.use_static_cuda_launcher = False
    config.compile_threads = 1
    # They need the caching allocator. Plain graphs take their place.
    config.triton.cudagraph_trees = False
    # In a small tile, spare warps load what others overwrite: a race, and not the user's.
    config.inplace_buffers = False


def _keep_tritons_driver(helpers: Any) -> None:
    helpers.set_driver_to_gpu = lambda: None


def _tune_by_instructions(benchmarking: Any) -> None:
    """Each candidate runs once, and not hundreds of times."""

    def cost(call: Callable[[], object], *_: object, **__: object) -> float:
        with device_call() as run:
            before = len(run.launches)
            call()
            return 1.0 + sum(launch.warp_instructions for launch in run.launches[before:])

    benchmarking.benchmarker.benchmark_gpu = cost
