"""A TileLang test as one writes it for a GPU. Run it with `pytest --tilecheck`."""

import tilelang.testing
import torch
from gemm import gemm
from test_tilelang import untuned_increment

# Compiled as the file is collected.
KERNEL = gemm(200, 264, 136, True)


def test_on_a_stream_of_its_own():
    a = torch.randn(200, 136, device="cuda", dtype=torch.float16)
    b = torch.randn(136, 264, device="cuda", dtype=torch.float16)
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        c = KERNEL(a, b)
    stream.synchronize()
    assert c.is_cuda
    torch.testing.assert_close(c, a @ b, rtol=1e-2, atol=1e-2)


def test_tilelangs_marks_skip_nothing():
    @tilelang.testing.requires_cuda_compute_version_ge(9, 0)
    def marked():
        pass

    assert not any(mark.args[0] for mark in marked.pytestmark if mark.name == "skipif")


def test_the_profiler():
    profiler = KERNEL.get_profiler()
    profiler.assert_allclose(torch.matmul)
    assert 0.001 < profiler.do_bench() < 0.05


def test_autotuning(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    increment = untuned_increment()
    assert increment().config == {"blocks": 64}
    assert increment()(torch.ones(8192, device="cuda")).sum() == 2 * 8192
