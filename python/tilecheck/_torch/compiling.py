"""torch.compile. The Triton kernels that it writes run as anyone's do, and are checked."""

from collections.abc import Callable
from typing import Any, cast

import torch
from wrapt import register_post_import_hook

_INDUCTOR_DEFAULTS = {
    # Both would load cubins, past the driver that tilecheck gives Triton.
    "use_static_cuda_launcher": False,
    "compile_threads": 1,
    # They need the caching allocator. Plain graphs take their place.
    "triton.cudagraph_trees": False,
    # In a small tile, spare warps load what others overwrite: a race, and not the user's.
    "inplace_buffers": False,
}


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
    # An assignment would hold only in the thread that happens to import it.
    for name, value in _INDUCTOR_DEFAULTS.items():
        config._config[name].default = value


def _keep_tritons_driver(helpers: Any) -> None:
    helpers.set_driver_to_gpu = lambda: None


def _tune_by_instructions(benchmarking: Any) -> None:
    """Each candidate runs once, and not hundreds of times."""

    def cost(call: Callable[[], object], *_: object, **__: object) -> float:
        from tilecheck._triton.autotuning import count_instructions

        # Never 0, which Inductor divides by: the host's operators run no instruction.
        return 1 + cast(float, count_instructions(call))

    benchmarking.benchmarker.benchmark_gpu = cost
