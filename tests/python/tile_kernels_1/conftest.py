"""The operators of tile-kernels 1, against the package's own references.

These are plain GPU tests: run them with `pytest --tilecheck`.
"""

import importlib.util
import sys

import pytest
import torch

# The package imports one function from a module that TileLang has since moved.
if not importlib.util.find_spec("tilelang.utils.target"):
    sys.modules["tilelang.utils.target"] = importlib.import_module("tilelang.backend.target")


@pytest.fixture(autouse=True)
def references_that_fuse(monkeypatch):
    """The references get an FMA from torch.compile; double precision gives one with no compiler."""

    def fma(a, b, c):
        a, b, c = (x.double() if isinstance(x, torch.Tensor) else x for x in (a, b, c))
        return (a * b + c).float()

    for name in ("reduce_fused", "swiglu"):
        module = importlib.import_module(f"tile_kernels.torch.{name}")
        monkeypatch.setattr(module, "elementwise_fma", fma)
    torch.manual_seed(0)


@pytest.fixture
def topk_idx():
    """67 tokens that each choose 6 of 24 experts, of which only the first 9 are on this rank."""
    chosen = torch.rand(67, 24).topk(6).indices
    return chosen.masked_fill(chosen >= 9, -1).cuda()


@pytest.fixture
def routing(topk_idx):
    """pos_to_expert, pos_to_token, pos_to_token_topk and token_topk_to_pos, in groups of 16."""
    flat = topk_idx.cpu().flatten()
    experts, slots = [], []
    for expert in range(9):
        own = (flat == expert).nonzero().flatten().tolist()
        padding = [-1] * (-len(own) % 16)
        experts += [expert] * len(own) + padding
        slots += own + padding
    slots = torch.tensor(slots)
    positions = torch.full_like(flat, -1)
    positions[slots[slots >= 0]] = (slots >= 0).nonzero().flatten()
    tables = (torch.tensor(experts), slots // 6, slots, positions.view(67, 6))
    return [table.int().cuda() for table in tables]
