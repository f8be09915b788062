"""The benchmark's CSV, and its summary."""

import csv
import math
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, fields
from pathlib import Path
from typing import TextIO

from kernels.benchmark.manifest import PEERS, Workload

VERSION = "1"


@dataclass(frozen=True)
class Result:
    device: str
    operator: str
    sizes: str
    dtype: str
    workload: str  # its first variant
    runner: str  # a variant of ours, or a peer
    median_us: float
    min_us: float
    max_us: float
    bytes: int
    flops: int


COLUMNS = ["version", *(field.name for field in fields(Result))]


def write(results: Iterable[Result], file: TextIO) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(COLUMNS)
    writer.writerows((VERSION, *astuple(result)) for result in results)


def parse_row(row: dict[str, str]) -> Result:
    def text(column: str) -> str:
        if not row.get(column, "").strip():
            raise ValueError(f"no value for '{column}'")
        return row[column].strip()

    def number(column: str) -> float:
        written = text(column)
        try:
            if 0 < (value := float(written)) < math.inf:
                return value
        except ValueError:
            pass
        raise ValueError(f"'{column}' is '{written}', not a positive number")

    if text("version") != VERSION:
        raise ValueError(f"version is {text('version')}, and this release reads {VERSION}")
    device, operator, sizes, dtype, workload, runner = map(text, COLUMNS[1:7])
    median, least, most, moved, flops = map(number, COLUMNS[7:])
    return Result(
        device,
        operator,
        sizes,
        dtype,
        workload,
        runner,
        median,
        least,
        most,
        int(moved),
        int(flops),
    )


def read(path: Path) -> list[Result]:
    """Raises ValueError, with the path, the line and the reason."""
    results = []
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(file, skipinitialspace=True)
        try:
            rows = (row for row in reader if "".join(row).strip())
            header = [name.strip().lower() for name in next(rows, [])]
            if missing := [column for column in COLUMNS if column not in header]:
                raise ValueError(f"the comma-separated header lacks {', '.join(missing)}")
            for row in rows:
                if "".join(row[len(header) :]).strip():
                    raise ValueError("more values than the header has names")
                results.append(parse_row(dict(zip(header, row, strict=False))))
        except (ValueError, csv.Error) as error:
            raise ValueError(f"{path}:{max(reader.line_num, 1)}: {error}") from None
    if not results:
        raise ValueError(f"{path}: no results")
    return results


def summarise(results: Sequence[Result], workloads: Iterable[Workload]) -> str:
    """For each workload, who was fastest, and our first variant's speed relative to each runner."""
    targets = {
        (w.cases[0].operator, w.cases[0].sizes, w.cases[0].variant): w.target for w in workloads
    }
    groups: dict[tuple[str, ...], list[Result]] = {}
    for r in results:
        groups.setdefault((r.device, r.operator, r.sizes, r.dtype, r.workload), []).append(r)

    lines, verdicts, last_device = [], [], None
    for (device, operator, sizes, dtype, variant), group in groups.items():
        if device != last_device:
            lines += [last_device := device, ""]
        # A copy moves as many bytes, but does not compute the result.
        fastest = min(group, key=lambda r: (r.runner == "copy", r.median_us))
        who = fastest.runner if fastest.runner in PEERS else f"ours ({fastest.runner})"
        lines.append(f"{operator}  {sizes}  {dtype}  fastest: {who}")
        ours = next((r for r in group if r.runner == variant), None)
        peer, wanted = targets.get((operator, sizes, variant)) or (None, 0)
        for r in group:
            line = f"  {r.runner:<14}{r.median_us:9.1f} us{r.bytes / r.median_us / 1e6:7.2f} TB/s"
            if r.runner != "copy":
                line += f"{r.flops / r.median_us / 1e6:7.1f} TFLOP/s"
            if ours and r.runner in PEERS:
                speed = r.median_us / ours.median_us
                line = f"{line:<57}ours is {speed:.2f}x"
                if r.runner == peer:
                    verdicts.append(speed >= wanted)
                    line += f", target {wanted:.2f}x {'met' if speed >= wanted else 'MISSED'}"
            lines.append(line)
        lines.append("")
    return "\n".join([*lines, f"{sum(verdicts)} of {len(verdicts)} targets met"])
