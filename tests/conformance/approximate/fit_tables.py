#!/usr/bin/env python3
"""Recovers the special function unit's coefficients from a GPU's results.

Prints sim/numerics/special_function_tables.h; docs/approximate-instructions.md has the model.

A result is a truncated sum, so each one confines its segment's sum to an interval. Least squares
through the intervals' middles gives the two slopes, which are integers. Once they are taken away,
the intervals of a whole segment must overlap, or the model is wrong; the overlap is the constant.
"""

import argparse
import subprocess
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Dump = Callable[[str, int, int, int], Integers]
# Table positions (a segment's number, then the offset in it) and the results there.
Samples = tuple[Integers, Integers]

BINADE = 1 << 23
SQUARER_BITS = 17
# The low mantissa bits that tanh ignores, in each binade from 2^-8 up.
TANH_IGNORED_BITS = (6, 6, 6, 5, 5, 4, 4, 4, 3, 2, 3)


def power_of_two(exponent: int) -> int:
    return (127 + exponent) * BINADE


def in_order(results: Integers) -> Samples:
    return np.arange(len(results)), results


def from_one(form: str, binades: int) -> Callable[[Dump], Samples]:
    def sample(dump: Dump) -> Samples:
        positions, results = in_order(dump(form, power_of_two(0), binades * BINADE, 1))
        return positions[1:], results[1:]  # An input of exactly 1 may bypass the table.

    return sample


def sine_samples(dump: Dump) -> Samples:
    """The first quadrant, reached through the multiplication by 1/2π that precedes the unit."""
    positions, results = [], []
    for down in range(23, -1, -1):
        first, count, stride = power_of_two(-down), BINADE >> down, 1 << down
        radians = (first + stride * np.arange(count)).astype(np.uint32).view(np.float32)
        turns = radians.astype(np.float64) * float(np.float32(0.5 / np.pi))
        positions.append((turns * 4 * BINADE).astype(np.int64))
        results.append(dump("sin.approx.ftz.f32", first, count, stride))
    position, result = np.concatenate(positions), np.concatenate(results)
    wanted = (position > 0) & (position < BINADE)
    return position[wanted], result[wanted]


def tanh_samples(dump: Dump) -> Samples:
    binades = [
        dump("tanh.approx.f32", power_of_two(exponent), BINADE >> ignored, 1 << ignored)
        for exponent, ignored in enumerate(TANH_IGNORED_BITS, start=-8)
    ]
    return in_order(np.concatenate(binades))


@dataclass(frozen=True)
class Function:
    name: str
    sample: Callable[[Dump], Samples]
    offset_bits: int
    fraction_bits: int  # of the sum
    constant_shift: int  # the sum's bits below the tabulated constant
    result_exponent: int = 0  # the sampled results are the sum times this power of two
    dropped_bits: int = 0  # low bits of the sum that not even the smallest result shows


FUNCTIONS = (
    Function("rcp", from_one("rcp.approx.ftz.f32", 1), 16, 39, 13),
    Function("rsqrt", from_one("rsqrt.approx.ftz.f32", 2), 17, 40, 14),
    Function("sqrt", from_one("sqrt.approx.ftz.f32", 2), 17, 40, 15),
    Function("ex2", from_one("ex2.approx.ftz.f32", 1), 17, 38, 13, result_exponent=1),
    Function("lg2", from_one("lg2.approx.ftz.f32", 1), 17, 38, 12, dropped_bits=2),
    Function("sin", sine_samples, 17, 37, 11),
    Function("tanh", tanh_samples, 17, 40, 16),
)


@dataclass(frozen=True)
class Segment:
    constants: range  # every value that explains the results
    linear: int
    quadratic: int


def truncated_squares() -> Integers:
    x = np.arange(1 << SQUARER_BITS)
    rows = [(x >> bit & 1) * (x >> (SQUARER_BITS + 1 - bit)) for bit in range(SQUARER_BITS)]
    return np.asarray(np.sum(rows, axis=0) >> 1)


def sum_intervals(function: Function, results: Integers) -> tuple[Integers, Integers]:
    """The least sum that truncates to each result, and the least above it that does not."""
    scale = function.fraction_bits - function.dropped_bits - function.result_exponent
    exponent = (results >> 23) - 150 + scale
    significand = (results % BINADE + BINADE).astype(np.float64)
    low, high = (np.ceil(np.ldexp(significand + up, exponent)).astype(np.int64) for up in (0, 1))
    return low << function.dropped_bits, high << function.dropped_bits


def fit_segment(offset: Integers, square: Integers, low: Integers, high: Integers) -> Segment:
    terms = np.stack([np.ones_like(offset), offset, square], axis=1).astype(np.float64)
    slopes = np.linalg.lstsq(terms, (low + high) / 2 - low[0], rcond=None)[0][1:]
    linear, quadratic = (round(slope) for slope in slopes)
    # Where results change rarely, least squares is less sure of itself.
    for error in sorted(range(-4, 5), key=abs):
        rest = linear * offset + (quadratic + error) * square
        if constants := range((low - rest).max(), (high - rest).min()):
            return Segment(constants, linear, quadratic + error)
    raise SystemExit(f"no quadratic near {slopes} gives a segment's results")


def fit(function: Function, dump: Dump) -> list[Segment]:
    positions, results = function.sample(dump)
    numbers, offsets = np.divmod(positions, 1 << function.offset_bits)
    squares = truncated_squares()[offsets << (SQUARER_BITS - function.offset_bits)]
    columns = (offsets, squares, *sum_intervals(function, results))
    starts = np.flatnonzero(np.diff(numbers)) + 1
    pieces = zip(*(np.split(column, starts) for column in columns), strict=True)
    return [fit_segment(*piece) for piece in pieces]


def common_bias(function: Function, segments: list[Segment]) -> int:
    """The low bits that every segment's constant shares."""
    unit = 1 << function.constant_shift
    biases = set.intersection(*({c % unit for c in s.constants} for s in segments))
    if not biases:
        raise SystemExit(f"the constants of {function.name} share no low bits")
    return min(biases)


def declaration(function: Function, segments: list[Segment]) -> str:
    bias = common_bias(function, segments)
    rows = [
        f"{{{(s.constants[-1] - bias) >> function.constant_shift:#x}, {s.linear}, {s.quadratic}}},"
        for s in segments
    ]
    lines = ("      " + " ".join(rows[i : i + 3]) for i in range(0, len(rows), 3))
    return "\n".join(
        [
            f"inline constexpr QuadraticTable<{len(rows)}> {function.name}_table(",
            f"    {{.offset_bits = {function.offset_bits},"
            f" .fraction_bits = {function.fraction_bits},"
            f" .constant_shift = {function.constant_shift}, .bias = {bias:#x}}},",
            "    {{",
            *lines,
            "    }});\n",
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sweep", help="the program built from sweep.cu; it needs a GPU")
    sweep = parser.parse_args().sweep

    def dump(form: str, first: int, count: int, stride: int) -> Integers:
        command = [sweep, "dump", form, str(first), str(count), str(stride)]
        return np.frombuffer(subprocess.check_output(command), np.uint32).astype(np.int64)

    print("// Made from an H100's results by tests/conformance/approximate/fit_tables.py.")
    print('#pragma once\n\n#include "sim/numerics/quadratic_table.h"\n')
    print("namespace tilecheck::numerics {\n\n// clang-format off")
    for function in FUNCTIONS:
        print(declaration(function, fit(function, dump)))
    print("// clang-format on\n\n}  // namespace tilecheck::numerics")


if __name__ == "__main__":
    main()
