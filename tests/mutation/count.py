"""Mutates our kernels under their properties, and under one fixed shape each.

It prints the table in docs/mutation-and-coverage.md. It fails if a mutant is neither killed nor
explained in harmless.toml, or if an explanation there covers more or fewer mutants than it says.
"""

import argparse
import json
import linecache
import subprocess
import sys
import tempfile
import tomllib
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

KINDS = "drop-barrier drop-wait drop-fence drop-guard shift-comparison narrow-index".split()
# The two models launch only kernels that have suites of their own.
NOT_MODELS = "--gtest_filter=-SmallModel*:Decoder*:Models*"
PROPERTIES = "Killed by the properties"
FIXED_SHAPES = "tests/mutation/fixed_shapes"


@dataclass(frozen=True)
class Mutant:
    kind: str
    places: tuple[tuple[str, int, int], ...]  # the innermost first
    detail: str  # what tells apart those of one place

    def stands_at(self, text: str) -> list[bool]:
        return [text in linecache.getline(file, line) for file, line, _ in self.places]


@dataclass(frozen=True)
class Explanation:
    kind: str
    lines: list[str]  # parts of the lines at which the mutants stand
    count: int
    reason: str
    called_by: str = ""  # a part of a line that their code is inlined into

    def covers(self, mutant: Mutant) -> bool:
        return (
            mutant.kind == self.kind
            and any(mutant.stands_at(text)[:1] == [True] for text in self.lines)
            and any(mutant.stands_at(self.called_by))
        )


def try_mutants(build: Path, words: list[str], result: Path) -> dict[Mutant, bool]:
    if not result.exists():
        # A loaded machine must not pass for a hang, which the step limit finds anyway.
        command = ["cli/tilecheck", "mutate", "--jobs", "1", "--timeout", "3600"]
        unfinished = result.with_suffix(".part")
        subprocess.run([*command, "--json", unfinished, *words], cwd=build, check=True)
        unfinished.rename(result)
    fates = {}
    for entry in json.loads(result.read_text())["mutants"]:
        places = tuple((p["file"], p["line"], p["column"]) for p in entry["locations"])
        detail = entry["instruction"] if entry["kind"] in ("drop-wait", "drop-fence") else ""
        if not places:
            detail = f"{entry['kernel']}, line {entry['ptx_line']} of its PTX"
        mutant = Mutant(entry["kind"], places, detail)
        if mutant in fates:
            raise ValueError(f"two mutants look alike: {mutant}")
        fates[mutant] = entry["killed"]
    return fates


def print_table(columns: dict[str, set[Mutant]]) -> None:
    print("| Kind |", " | ".join(columns), "|")
    print("|---|" + "---:|" * len(columns))
    counts = [Counter(mutant.kind for mutant in mutants) for mutants in columns.values()]
    for kind in KINDS:
        print(f"| `{kind}` |", " | ".join(str(count[kind]) for count in counts), "|")
    print("| All |", " | ".join(str(count.total()) for count in counts), "|")


def complaints(survivors: set[Mutant]) -> list[str]:
    entries = tomllib.loads(Path(__file__).with_name("harmless.toml").read_text())["harmless"]
    found, unexplained = [], set(survivors)
    for explanation in (Explanation(**entry) for entry in entries):
        covered = set(filter(explanation.covers, unexplained))
        unexplained -= covered
        if len(covered) != explanation.count:
            found.append(f"{len(covered)} survivors fit {explanation}")
    return found + sorted(f"not killed, and not explained: {mutant}" for mutant in unexplained)


def each_test(build: Path, name: str, program: str, *options: str) -> dict[str, list[str]]:
    """A run for each test, so that a mutant waits for no test of another kernel."""
    listing = subprocess.check_output([build / program, "--gtest_list_tests"], text=True)
    tests = [line.strip() for line in listing.splitlines() if line.startswith(" ")]
    return {f"{name}.{t}": [*options, "--", program, f"--gtest_filter=*.{t}"] for t in tests}


def runs_by_column(build: Path) -> dict[str, dict[str, list[str]]]:
    return {
        PROPERTIES: {
            "moe": ["--", "properties/moe_reduce_fused_properties"],
            "operators": ["--", "properties/operator_properties", NOT_MODELS],
            **each_test(build, "far", "properties/far_offset_properties", "--kind", "narrow-index"),
        },
        "One shape, all checks": each_test(build, "fixed", FIXED_SHAPES),
        "One shape, no checks": each_test(build, "unchecked", FIXED_SHAPES, "--check", "none"),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--keep", type=Path, help="a folder for each run's JSON, which is reused")
    arguments = parser.parse_args()
    mutants: set[Mutant] = set()
    killed: dict[str, set[Mutant]] = defaultdict(set)
    with tempfile.TemporaryDirectory() as temporary:
        folder = (arguments.keep or Path(temporary)).resolve()
        folder.mkdir(exist_ok=True)
        for column, runs in runs_by_column(arguments.build).items():
            for name, words in runs.items():
                fates = try_mutants(arguments.build, words, folder / f"{name}.json")
                mutants.update(fates)
                killed[column].update(mutant for mutant, died in fates.items() if died)
    survivors = mutants - killed[PROPERTIES]
    print_table({"Mutants": mutants, "Harmless": survivors, **killed})
    problems = complaints(survivors)
    for problem in problems:
        print(problem, file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
