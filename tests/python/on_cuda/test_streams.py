"""Operators have their place among streams, events and graphs."""

import pytest
import torch


def ones():
    return torch.ones(8, device="cuda")


def test_a_side_stream_that_waits(launch):
    x, y, side = ones(), ones(), torch.cuda.Stream()
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    start.record()
    side.wait_event(start)
    with torch.cuda.stream(side):
        torch.cuda._sleep(1000)
        launch("scale", 1, x + 1, y, 3.0, 8)
        end.record()
    torch.cuda.current_stream().wait_stream(side)
    assert y.tolist() == [6] * 8
    assert start.elapsed_time(end) > 0


def test_an_operator_races_with_a_kernel_on_another_stream(launch, finds):
    x, y, side = ones(), ones(), torch.cuda.Stream()
    torch.cuda.synchronize()
    with finds("race", "aten::sum"):
        with torch.cuda.stream(side):
            launch("scale", 1, x, y, 3.0, 8)
        y.sum()


def test_streams_may_share_a_tensor_by_columns():
    x, side = torch.ones(2, 4, 8, device="cuda"), torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(side):
        x[:, :3, :4].mul_(2)
    x[:, :3, 4:].mul_(3)
    torch.cuda.synchronize()
    assert x[1, 2].tolist() == [2] * 4 + [3] * 4


@pytest.mark.parametrize("is_recorded", [True, False])
def test_a_tensor_must_outlast_another_streams_use(launch, finds, is_recorded):
    def use():
        x, side = ones(), torch.cuda.Stream()
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            launch("scale", 1, x, x, 2.0, 8)
        if is_recorded:
            x.record_stream(side)

    if is_recorded:
        use()
    else:
        with finds("use-after-free"):
            use()


def test_pinned_memory():
    host = torch.arange(4.0).pin_memory()
    host.copy_(host.to("cuda", non_blocking=True) * 2, non_blocking=True)
    torch.cuda.synchronize()
    assert host.is_pinned()
    assert host.tolist() == [0, 2, 4, 6]


def test_a_graph_repeats_operators_and_kernels(launch):
    x, calls, graph = ones(), torch.zeros((), device="cuda"), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = torch.empty_like(x)
        launch("scale", 1, x + 1, y, 2.0, 8)
        total, noise = y.sum(), torch.rand(4, device="cuda")
        calls += 1
    assert calls.item() == 0
    noises = set()
    for value in 1, 5:
        x.fill_(value)
        graph.replay()
        assert total.item() == 16 * (value + 1)
        noises.add(tuple(noise.tolist()))
    assert (calls.item(), len(noises)) == (2, 2)


def test_a_graph_that_is_never_launched_frees_its_memory():
    x = ones()

    def capture():
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            y = (x + 1) * 2
        del graph
        return y.shape

    capture()
    before = torch.cuda.memory_allocated()
    assert capture() == (8,)
    assert torch.cuda.memory_allocated() == before


def test_an_operator_that_fails_in_a_graph(finds):
    x, index, graph = (
        ones(),
        torch.zeros(1, dtype=torch.long, device="cuda"),
        torch.cuda.CUDAGraph(),
    )
    with torch.cuda.graph(graph):
        x[index]
    index.fill_(8)
    with finds("assertion", "index 8 is out of bounds"):
        graph.replay()


def test_a_capture_cannot_wait_for_a_value():
    x = ones()
    with pytest.raises(RuntimeError, match="captur"), torch.cuda.graph(torch.cuda.CUDAGraph()):
        (x + 1).sum().item()
    torch.cuda.set_stream(torch.cuda.default_stream())  # PyTorch leaves the capture's current
    assert (x + 1).sum().item() == 16
