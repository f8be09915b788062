"""Sets the prediction for a probe program beside its measurement, and fails if it has got worse."""

import argparse
import csv
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

MIB = 1 << 20


@dataclass(frozen=True)
class Quantity:
    title: str
    metric: str
    unit: float  # for printing
    floor: float | None  # an error is relative to the larger of this and the measurement

    def error(self, predicted: float, measured: float) -> float:
        """In percent, or in points if there is no floor."""
        if self.floor is None:
            return abs(predicted - min(measured, 100))  # counters of two passes can give over 100%
        return 100 * abs(predicted - measured) / max(measured, self.floor)


def sectors(title: str, metric: str) -> Quantity:
    return Quantity(title, metric, MIB / 32, 4 * MIB / 32)


QUANTITIES = [
    Quantity("DRAM read", "dram__bytes_read.sum", MIB, 4 * MIB),
    Quantity("DRAM written", "dram__bytes_write.sum", MIB, 4 * MIB),
    sectors("L2 read", "lts__t_sectors_srcunit_tex_op_read.sum"),
    sectors("L2 written", "lts__t_sectors_srcunit_tex_op_write.sum"),
    sectors("fabric", "lts__t_sectors_srcunit_ltcfabric.sum"),
    Quantity("hit rate", "lts__t_sector_hit_rate.pct", 1, None),
    sectors("L1 loads", "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"),
    Quantity("conflicts", "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum", 1, 1),
]

Launch = dict[Quantity, float]


def read_launches(path: Path) -> list[Launch]:
    _units, *rows = csv.DictReader(path.read_text().splitlines())
    return [{q: float(row[q.metric].replace(",", "")) for q in QUANTITIES} for row in rows]


def predict(tilecheck: Path, flags: list[str], program: Path) -> tuple[list[str], list[Launch]]:
    """The label that the program printed for each launch, and its metrics."""
    with tempfile.NamedTemporaryFile() as log:
        table = ["--csv", "--page", "raw", "--print-units", "base", "--log-file", log.name]
        output = subprocess.check_output([tilecheck, "profile", *table, *flags, program], text=True)
        return output.splitlines(), read_launches(Path(log.name))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tilecheck", type=Path)
    parser.add_argument("program", type=Path)
    parser.add_argument("measurement", type=Path)
    parser.add_argument("--cache-control", default="all")
    parser.add_argument("--device", default="h100")
    parser.add_argument("--limits", type=float, nargs=len(QUANTITIES), help="on the mean errors")
    options = parser.parse_args()

    flags = ["--cache-control", options.cache_control, "--device", options.device]
    labels, predictions = predict(options.tilecheck, flags, options.program)
    launches = list(zip(labels, predictions, read_launches(options.measurement), strict=True))

    print(f"{'predicted, measured (traffic in MiB)':46}", *(f"{q.title:>13}" for q in QUANTITIES))
    for label, predicted, measured in launches:
        cells = (f"{predicted[q] / q.unit:6.1f} {measured[q] / q.unit:6.1f}" for q in QUANTITIES)
        print(f"{label:46}", *cells)

    passed = True
    for index, q in enumerate(QUANTITIES):
        errors = [(q.error(ours[q], theirs[q]), label) for label, ours, theirs in launches]
        mean = statistics.fmean(error for error, _ in errors)
        worst, worst_label = max(errors)
        print(f"{q.title:13} mean error {mean:5.1f}, worst {worst:5.1f} ({worst_label})")
        if options.limits and mean > options.limits[index]:
            print(f"  which is over its limit of {options.limits[index]}")
            passed = False
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
