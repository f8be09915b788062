"""Runs with the version of Triton that triton_bits.h100.txt was recorded with."""

from pathlib import Path

import pytest
import triton
import triton_bits

import tilecheck

HEADING, *RECORDED = Path(triton_bits.__file__).with_suffix(".h100.txt").read_text().splitlines()


def test_the_version_is_the_recorded_one():
    assert HEADING.endswith(f"Triton {triton.__version__}")


@pytest.mark.parametrize("case", triton_bits.CASES)
def test_results_have_an_h100s_bits(case):
    with tilecheck.simulate():
        assert f"{case} {triton_bits.hash_of(case, 'cpu')}" in RECORDED
