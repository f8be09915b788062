"""Filters Nsight Compute's raw CSV, dropping log lines and some 300 columns of device facts."""

import csv
import sys

rows = list(csv.reader(line for line in sys.stdin if line.startswith('"')))
kept = [
    column
    for column, name in enumerate(rows[0])
    if "__" not in name or (name.endswith((".sum", ".pct")) and not name.startswith("profiler__"))
]
writer = csv.writer(sys.stdout, quoting=csv.QUOTE_ALL, lineterminator="\n")
writer.writerows([row[column] for column in kept] for row in rows)
