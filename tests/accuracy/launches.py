"""The launches of a set of probes, as a profiler gives them and as they are kept in CSV."""

import csv
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

TIME = "gpu__time_duration.sum"
COUNTERS = (
    "dram__bytes_read.sum",
    "dram__bytes_write.sum",
    "lts__t_sectors_srcunit_tex_op_read.sum",
    "lts__t_sectors_srcunit_tex_op_write.sum",
    "lts__t_sectors_srcunit_ltcfabric.sum",
    "lts__t_sector_hit_rate.pct",
    "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
    "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum",
)


@dataclass
class Launch:
    group: str
    index: int  # in its group
    label: str
    metrics: dict[str, float]
    runs: int = 1  # that the metrics are the median of

    @property
    def key(self) -> tuple[str, int, str]:
        return self.group, self.index, self.label


def list_groups(program: Path) -> list[str]:
    return subprocess.check_output([program], text=True).split()


def profile(
    profiler: Sequence[str | Path],
    program: Path,
    groups: Sequence[str],
    metrics: Sequence[str] = (TIME, *COUNTERS),
) -> list[Launch]:
    """Runs groups, all warm or all cold, under ncu or `tilecheck profile`."""
    flags = ["--csv", "--page", "raw", "--print-units", "base", "--metrics", ",".join(metrics)]
    flags += ["--cache-control", "none" if groups[0].startswith("warm_") else "all"]
    with tempfile.NamedTemporaryFile() as log:
        command = [*profiler, *flags, "--log-file", log.name, program, *groups]
        output = subprocess.check_output(command, text=True)
        table = [line for line in Path(log.name).read_text().splitlines() if line.startswith('"')]
    _units, *rows = csv.DictReader(table)

    keys: list[tuple[str, int, str]] = []
    for section in output.split("# ")[1 : len(groups) + 1]:  # a replayed program prints again
        group, *labels = section.splitlines()
        keys += [(group, index, label) for index, label in enumerate(labels)]
    return [
        Launch(*key, {name: float(row[name].replace(",", "")) for name in metrics})
        for key, row in zip(keys, rows, strict=True)
        if not key[2].startswith("setup")
    ]


def read_launches(path: Path) -> list[Launch]:
    return [
        Launch(
            row["group"],
            int(row["index"]),
            row["label"],
            {name: float(value) for name, value in row.items() if "__" in name},
            int(row["runs"]),
        )
        for row in csv.DictReader(path.read_text().splitlines())
    ]


def write_launches(launches: Sequence[Launch], file: TextIO) -> None:
    names = list(launches[0].metrics)
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(["group", "index", "label", "runs", *names])
    for launch in launches:
        writer.writerow([*launch.key, launch.runs, *(f"{launch.metrics[n]:.12g}" for n in names)])
