"""Times calls by the GPU's own record of its kernels, so the host's share is left out."""

import math
import time
from collections.abc import Callable, Sequence

import torch

# Between two runs, so that a long one does not leave the next a power-throttled clock.
REST_SECONDS = 0.002
# One would empty L2. More keep the GPU busy until the host has queued all of a call's kernels.
EVICTING_PASSES = 4


def busy_time(intervals: Sequence[tuple[float, float]]) -> float:
    """How long at least one of these was running. They are sorted by start."""
    total, covered_to = 0.0, -math.inf
    for start, end in intervals:
        total += max(0.0, end - max(start, covered_to))
        covered_to = max(covered_to, end)
    return total


def warm_up() -> None:
    """The profiler takes seconds to start for the first time."""
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]):
        torch.ones(1, device="cuda").sum().char().bitwise_not_().item()


def measure(calls: Sequence[Callable[[], object]], rounds: int) -> list[list[float]]:
    """Each call's microseconds in each round. The calls take turns, each after L2 is emptied."""
    l2_bytes = torch.cuda.get_device_properties().L2_cache_size
    # It is read, not written, which leaves no dirty lines for the timed call to write back.
    evictor = torch.ones(l2_bytes, dtype=torch.float32, device="cuda")
    marker = torch.zeros(1, dtype=torch.int8, device="cuda")
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        for call in list(calls) * rounds:
            time.sleep(REST_SECONDS)
            for _ in range(EVICTING_PASSES):
                evictor.sum()
            marker.bitwise_not_()
            call()
            marker.bitwise_not_()
            torch.cuda.synchronize()
        time.sleep(REST_SECONDS)  # The profiler drops records that seem to lie past its end.

    on_gpu = [e for e in profile.events() if e.device_type == torch.autograd.DeviceType.CUDA]
    between_markers: list[list[tuple[float, float]]] = [[]]
    for event in sorted(on_gpu, key=lambda e: e.time_range.start):
        if "bitwise_not" in event.name:
            between_markers.append([])
        else:
            between_markers[-1].append((event.time_range.start, event.time_range.end))
    times = [busy_time(intervals) for intervals in between_markers[1::2]]
    if len(between_markers) != 2 * len(calls) * rounds + 1 or not all(times):
        raise RuntimeError("the profiler lost some kernels' records")
    return [times[which :: len(calls)] for which in range(len(calls))]
