import pytest
import torch
from tile_kernels import moe
from tile_kernels import torch as reference
from tile_kernels.testing.numeric import assert_equal

import tilecheck


def randn(*shape, dtype=torch.float32):
    return torch.randn(shape, dtype=dtype, device="cuda")


def test_get_fused_mapping_is_miscompiled_for_fewer_experts_than_lanes(topk_idx):
    with pytest.raises(tilecheck.KernelError), tilecheck.simulate(checks="out-of-bounds") as run:
        moe.get_fused_mapping(topk_idx, 9, 0, 16)
    assert "experts_sum_per_warp_shared[warp_idx, i] = 0" in str(run.findings[0])


def test_get_fused_mapping_is_right_despite_its_race(topk_idx, routing):
    """The package has no reference for this one, which synchronises the whole grid."""
    with pytest.raises(tilecheck.KernelError), tilecheck.simulate() as run:
        *tables, starts, ends, counts, count_list = moe.get_fused_mapping(topk_idx, 32, 0, 16)
    (race,) = run.findings
    assert race.kind == "race"
    assert "prefix_count = experts_sum_per_warp_shared" in str(race)

    pos_to_expert, pos_to_token, pos_to_token_topk, token_topk_to_pos = tables
    assert_equal(pos_to_expert, routing[0])
    assert_equal(pos_to_token, pos_to_token_topk // 6)
    # The order within an expert is free.
    chosen = topk_idx >= 0
    positions = token_topk_to_pos[chosen]
    assert torch.equal(token_topk_to_pos >= 0, chosen)
    assert pos_to_expert[positions].tolist() == topk_idx[chosen].tolist()
    assert pos_to_token_topk[positions].tolist() == chosen.flatten().nonzero().flatten().tolist()
    expected_counts = [-(-int((topk_idx == expert).sum()) // 16) * 16 for expert in range(32)]
    assert counts.tolist() == count_list == expected_counts
    assert ends.tolist() == counts.cumsum(0).tolist()
    assert starts.tolist() == (ends - counts).tolist()


def test_expand_to_fused(routing):
    pos_to_expert, _, _, token_topk_to_pos = routing
    arguments = (randn(67, 576, dtype=torch.bfloat16), token_topk_to_pos, pos_to_expert)
    assert_equal(moe.expand_to_fused(*arguments), reference.expand_to_fused(*arguments))


@pytest.mark.parametrize("packed", [False, True])
def test_expand_to_fused_with_sf(routing, packed):
    pos_to_expert, _, _, token_topk_to_pos = routing
    layout = {"use_tma_aligned_col_major_sf": packed, "use_packed_ue8m0": packed}
    x, sf = reference.cast(randn(67, 512), "e4m3", (1, 128), round_sf=True, **layout)
    arguments = ((x, sf.contiguous()), 128, token_topk_to_pos, pos_to_expert, packed)
    expected = reference.expand_to_fused_with_sf(*arguments)
    for ours, theirs in zip(moe.expand_to_fused_with_sf(*arguments), expected, strict=True):
        assert_equal(ours, theirs)


@pytest.mark.parametrize("scaled", [False, True])
def test_reduce_fused(routing, scaled):
    pos_to_expert, _, _, token_topk_to_pos = routing
    x = randn(len(pos_to_expert), 512, dtype=torch.bfloat16)
    arguments = [x, randn(67, 6), token_topk_to_pos]
    if scaled:
        arguments = [(x, randn(len(x))), *arguments[1:], "e4m3", randn(1)]
    assert_equal(moe.reduce_fused(*arguments), reference.reduce_fused(*arguments))


def test_aux_fi(topk_idx):
    torch.testing.assert_close(moe.aux_fi(topk_idx, 9, 6), reference.aux_fi(topk_idx, 9, 6))


def test_group_count(topk_idx):
    assert_equal(moe.group_count(topk_idx, 9), reference.group_count(topk_idx, 9))


def test_inplace_unique_group_indices(topk_idx):
    groups, expected = topk_idx // 3, topk_idx // 3
    moe.inplace_unique_group_indices(groups, 8)
    reference.inplace_unique_group_indices(expected, 8)
    assert_equal(groups, expected)


def test_mask_indices_by_tp(topk_idx):
    arguments = (topk_idx, 24, 8, 1, 2)
    assert_equal(moe.mask_indices_by_tp(*arguments), reference.mask_indices_by_tp(*arguments))


def test_normalize_weight():
    weights = randn(67, 6).abs()
    expected = reference.normalize_weight(weights)
    for ours, theirs in zip(moe.normalize_weight(weights), expected, strict=True):
        assert_equal(ours, theirs)


def test_topk_gate():
    scores = randn(67, 72)
    assert_equal(moe.topk_gate(scores, 6), reference.stable_topk(scores, 6))


def test_topk_sum_and_topk_group_idx():
    arguments = (randn(67, 8, 32), 2, 4)
    expected = reference.topk_sum_and_topk_group_idx(*arguments)
    assert_equal(moe.topk_sum_and_topk_group_idx(*arguments), expected)


@pytest.mark.parametrize(
    ("scoring", "groups"), [("sigmoid", (4, 8)), ("softmax", (0, 0)), ("sqrtsoftplus", (0, 0))]
)
def test_top2_sum_gate(scoring, groups):
    arguments = (randn(67, 256), randn(256), 8, *groups, False, 1, 1.5, 0, 4, 1, 2, scoring)
    mask = randn(67) < 1
    indices, weights = moe.top2_sum_gate(*arguments, mask=mask)
    expected_indices, expected_weights = reference.top2_sum_gate(*arguments, mask=mask)
    assert_equal(indices.sort(1).values, expected_indices.sort(1).values)
    torch.testing.assert_close(weights.sort(1).values, expected_weights.sort(1).values)
