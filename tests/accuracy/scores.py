"""How far predictions are from measurements."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from launches import TIME, Launch

MIB = 1 << 20
SECTORS_PER_MIB = MIB / 32
# Recorded beside each prediction: the bytes of the different sectors that the launch touches.
DISTINCT_READ = "distinct__bytes_read"
DISTINCT_WRITTEN = "distinct__bytes_write"
COPY_BYTES_PER_NS = 3090


@dataclass(frozen=True)
class Quantity:
    title: str
    metric: str
    unit: str
    per_unit: float
    floor: float | None  # an error is relative to the larger of this and the measurement
    target: float | None = None  # for the mean error

    def error(self, predicted: Launch, measured: Launch) -> float:
        """In percent, or in points if there is no floor."""
        ours, theirs = predicted.metrics[self.metric], measured.metrics[self.metric]
        if self.floor is None:
            return abs(ours - theirs)
        return 100 * abs(ours - theirs) / max(theirs, self.floor)

    def amount(self, launch: Launch) -> float:
        return launch.metrics[self.metric] / self.per_unit


def sectors(title: str, metric: str, target: float | None = None) -> Quantity:
    return Quantity(title, metric, "MiB", SECTORS_PER_MIB, 4 * SECTORS_PER_MIB, target)


QUANTITIES = (
    Quantity("DRAM bytes read", "dram__bytes_read.sum", "MiB", MIB, 4 * MIB, 6),
    Quantity("DRAM bytes written", "dram__bytes_write.sum", "MiB", MIB, 4 * MIB, 15),
    sectors("L2 sectors read", "lts__t_sectors_srcunit_tex_op_read.sum", 4),
    sectors("L2 sectors written", "lts__t_sectors_srcunit_tex_op_write.sum", 4),
    Quantity("L2 hit rate", "lts__t_sector_hit_rate.pct", "%", 1, None, 4),
    Quantity("Time", TIME, "µs", 1000, 1, 10),
    sectors("Sectors between partitions", "lts__t_sectors_srcunit_ltcfabric.sum"),
    sectors("L1 load sectors", "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"),
)

Pair = tuple[Launch, Launch]  # predicted, measured


def pair_up(predicted: Sequence[Launch], measured: Sequence[Launch]) -> list[Pair]:
    by_key = {launch.key: launch for launch in measured}
    if missing := [launch.label for launch in predicted if launch.key not in by_key]:
        raise SystemExit(f"never measured: {'; '.join(missing)}")
    return [(launch, by_key[launch.key]) for launch in predicted]


def by_counting(launch: Launch) -> Launch:
    """What counting by hand predicts: each sector moves once, at the speed of a large copy."""
    read, written = launch.metrics[DISTINCT_READ], launch.metrics[DISTINCT_WRITTEN]
    hit_rate = 100 * written / max(read + written, 1)  # a write never misses
    values = [
        read,
        written,
        read / 32,
        written / 32,
        hit_rate,
        (read + written) / COPY_BYTES_PER_NS,
    ]
    return Launch(*launch.key, {q.metric: v for q, v in zip(QUANTITIES, values, strict=False)})


def quantities_of(pairs: Sequence[Pair]) -> list[Quantity]:
    return [q for q in QUANTITIES if all(q.metric in ours.metrics for ours, _ in pairs)]


def mean_error(quantity: Quantity, pairs: Sequence[Pair]) -> float:
    return statistics.fmean(quantity.error(*pair) for pair in pairs)


def worst(quantity: Quantity, pairs: Sequence[Pair]) -> list[Pair]:
    return sorted(pairs, key=lambda pair: -quantity.error(*pair))


def listing(pairs: Sequence[Pair]) -> str:
    """Every launch, predicted beside measured, and then the mean errors."""
    quantities = quantities_of(pairs)
    lines = [" " * 52 + "".join(f"{q.title[:14]:>15}" for q in quantities)]
    for ours, theirs in pairs:
        cells = (f"{q.amount(ours):8.1f}{q.amount(theirs):7.1f}" for q in quantities)
        lines.append(f"{ours.label[:52]:52}" + "".join(cells))
    lines.append(
        f"{'mean error':52}" + "".join(f"{mean_error(q, pairs):15.2f}" for q in quantities)
    )
    return "\n".join(lines)
