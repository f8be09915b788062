"""Writes the tables and the plot of docs/accuracy.md, from the files in measured/."""

import argparse
import math
import sys
from html import escape
from pathlib import Path

from launches import read_launches
from scores import Pair, Quantity, by_counting, mean_error, pair_up, quantities_of, worst

HERE = Path(__file__).resolve().parent
DOCS = HERE.parents[1] / "docs"
PANEL = 230  # a plot's side, in pixels
MARGIN = 55


def load(device: str) -> list[Pair]:
    return pair_up(
        read_launches(HERE / f"measured/held_out.{device}.predicted.csv"),
        read_launches(HERE / f"measured/held_out.{device}.csv"),
    )


def counted(pairs: list[Pair]) -> list[Pair]:
    return [(by_counting(ours), theirs) for ours, theirs in pairs]


def error_text(quantity: Quantity, error: float | None, digits: int = 1) -> str:
    if error is None:
        return ""
    return f"{error:.{digits}f}" + ("%" if quantity.floor is not None else " points")


def table(rows: list[list[str]]) -> str:
    lines = ["| " + " | ".join(row) + " |" for row in rows]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]])


def mean_errors(held_out: list[Pair], h200: list[Pair]) -> str:
    unseen = [pair for pair in held_out if "unseen" in pair[0].group]
    naive = counted(held_out)
    rows = [["Quantity", f"All {len(held_out)}", "Target", "Counting unique bytes"]]
    rows[0] += [f"The {len(unseen)} unseen ones", f"{len(h200)} on an H200"]
    for q in quantities_of(held_out):
        by_hand = mean_error(q, naive) if q in quantities_of(naive) else None
        ours = f"**{error_text(q, mean_error(q, held_out))}**"
        rows.append([q.title, ours, error_text(q, q.target, 0), error_text(q, by_hand, 0)])
        rows[-1] += [error_text(q, mean_error(q, pairs)) for pairs in (unseen, h200)]
    return table(rows)


def worst_cases(held_out: list[Pair]) -> str:
    rows = [["Quantity", "Launch", "Predicted", "Measured", "Error"]]
    for q in (q for q in quantities_of(held_out) if q.target is not None):
        for rank, pair in enumerate(worst(q, held_out)[:3]):
            amounts = [f"{q.amount(launch):.1f} {q.unit}" for launch in pair]
            error = error_text(q, q.error(*pair), 0)
            rows.append([q.title if rank == 0 else "", pair[0].label, *amounts, error])
    return table(rows)


def scatter(quantity: Quantity, pairs: list[Pair]) -> str:
    """Predicted against measured. Amounts under 1 are drawn at 1."""
    is_linear = quantity.floor is None
    ticks = [0, 25, 50, 75, 100] if is_linear else [1, 10, 100, 1000]
    decades = math.log10(max(1000, *(quantity.amount(theirs) * 1.3 for _, theirs in pairs)))

    def place(amount: float) -> float:
        share = amount / 105 if is_linear else math.log10(max(amount, 1)) / decades
        return round(PANEL * min(share, 1), 1)

    parts = [
        f'<text x="{PANEL / 2}" y="-9" class="title">{quantity.title} ({quantity.unit})</text>'
    ]
    for tick in ticks:
        at = place(tick)
        parts.append(f'<path class="grid" d="M{at} 0V{PANEL}M0 {PANEL - at:.1f}H{PANEL}"/>')
        parts.append(f'<text x="{at}" y="{PANEL + 15}">{tick}</text>')
        parts.append(f'<text x="-6" y="{PANEL - at + 4:.1f}" class="left">{tick}</text>')
    parts.append(f'<path class="equal" d="M0 {PANEL}L{PANEL} 0"/>')
    for style, points in (("counted", counted(pairs)), ("model", pairs)):
        for ours, theirs in points:
            x, y = place(quantity.amount(theirs)), PANEL - place(quantity.amount(ours))
            title = f"<title>{escape(ours.label)}</title>"
            parts.append(f'<circle class="{style}" cx="{x}" cy="{y:.1f}" r="3">{title}</circle>')
    return "".join(parts)


def plot(pairs: list[Pair]) -> str:
    step = PANEL + MARGIN + 10
    width, height = 3 * step + 20, 2 * step + 30
    panels = (
        f'<g transform="translate({MARGIN + i % 3 * step} {35 + i // 3 * step})">'
        f"{scatter(q, pairs)}</g>\n"
        for i, q in enumerate(q for q in quantities_of(pairs) if q.target is not None)
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}">\n'
        "<style>text{font:12px sans-serif;text-anchor:middle;fill:#333}.left{text-anchor:end}"
        ".title{font-weight:bold}.grid{stroke:#e4e4e4}.equal{stroke:#888}"
        ".model{fill:#0072b2;opacity:.75}.counted{fill:none;stroke:#e69f00}</style>\n"
        f'<rect width="{width}" height="{height}" fill="#fff"/>\n{"".join(panels)}'
        f'<text x="{width / 2}" y="{height - 14}">Measured across, predicted upward. '
        "Blue: tilecheck. Orange: counting unique bytes.</text>\n</svg>\n"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="only fail if they are out of date")
    check = parser.parse_args().check

    held_out = load("h100")
    page = (DOCS / "accuracy.md").read_text()
    tables = {"means": mean_errors(held_out, load("h200")), "worst": worst_cases(held_out)}
    for name, text in tables.items():
        before, start, rest = page.partition(f"<!-- {name} -->\n")
        page = before + start + text + "\n" + rest[rest.index("<!-- end -->") :]
    for path, text in {DOCS / "accuracy.md": page, DOCS / "accuracy.svg": plot(held_out)}.items():
        if not check:
            path.write_text(text)
        elif path.read_text() != text:
            print(f"{path} is out of date: run {__file__}")
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
