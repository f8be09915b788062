"""These tests use the device "cuda", and so run only under `pytest --tilecheck`."""

from contextlib import contextmanager
from pathlib import Path

import pytest

import tilecheck

SOURCE = Path(__file__).with_name("kernels.cu")


def pytest_ignore_collect(config):
    return None if config.getoption("tilecheck", False) else True


@pytest.fixture(scope="session")
def launch():
    """Runs a kernel of kernels.cu on PyTorch's current stream, with 32 threads a block."""
    import torch

    module = tilecheck.Module.from_source(SOURCE)

    def launch(name, blocks, *args):
        stream = torch.cuda.current_stream().cuda_stream
        module.kernel(name).launch(blocks, 32, args, stream=stream)

    return launch


@pytest.fixture
def finds():
    @contextmanager
    def finds(kind, words=""):
        with pytest.raises(tilecheck.KernelError) as raised, tilecheck.simulate() as run:
            yield run
        assert {finding.kind for finding in raised.value.findings} == {kind}
        assert words in str(raised.value)

    return finds
