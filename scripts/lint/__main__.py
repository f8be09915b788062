"""Runs the formatters' checks and the linters on the files given, or on the whole repository."""

import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from scripts.lint import tidy
from scripts.lint.batch import batches
from scripts.lint.passes import has_passed
from scripts.lint.sources import HEADERS, ROOT, SOURCES, can_be_parsed, with_includes

Command = list[str]


def repository_files() -> list[Path]:
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(listing, cwd=ROOT, text=True).split("\0")
    return [ROOT / name for name in names if (ROOT / name).is_file()]


def is_shell_script(path: Path) -> bool:
    if path.suffix:
        return path.suffix in (".sh", ".bash")
    with path.open("rb") as file:
        first_line = file.readline(100)
    return first_line.startswith(b"#!") and first_line.rstrip().endswith(b"sh")


def quick_commands(files: list[Path]) -> list[Command]:
    python = [path for path in files if path.suffix in (".py", ".pyi")]
    # ./dev has said so if it could not install actionlint.
    workflows = [path for path in files if path.parent == ROOT / ".github/workflows"]
    tools = [
        (
            ["clang-format-22", "--dry-run", "--Werror"],
            [path for path in files if path.suffix in SOURCES | HEADERS],
        ),
        (["ruff", "format", "--diff", "--quiet"], python),
        (["ruff", "check", "--quiet"], python),
        (["mypy"], [path for path in python if not path.is_relative_to(ROOT / "tests")]),
        (["shellcheck", "--external-sources"], [path for path in files if is_shell_script(path)]),
        (["actionlint"], workflows if shutil.which("actionlint") else []),
    ]
    return [[*tool, *map(str, paths)] for tool, paths in tools if paths]


def complaints_of(command: Command) -> list[str]:
    result = subprocess.run(
        command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False
    )
    output = result.stdout.decode(errors="replace")
    return [f"{command[0]} failed:\n{output}"] if result.returncode != 0 else []


def files_to_tidy(files: list[Path]) -> list[Path]:
    """A header is checked through the sources that include it, or else by itself."""
    sources = [path for path in files if path.suffix in SOURCES and can_be_parsed(path)]
    covered = {header for path in sources for header in with_includes(path)}
    headers = [path for path in files if path.suffix in HEADERS and path not in covered]
    return sources + [path for path in headers if can_be_parsed(path)]


def main() -> int:
    named = [Path(name).resolve() for name in sys.argv[1:]]
    for path in named:
        if not path.is_relative_to(ROOT):
            print(f"lint: {path} is outside the repository", file=sys.stderr)
            return 2
    files = named or repository_files()
    untidied = [path for path in files_to_tidy(files) if not has_passed(path)]
    failures = 0
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        jobs = [pool.submit(complaints_of, command) for command in quick_commands(files)]
        jobs += [pool.submit(tidy.check, batch) for batch in batches(untidied)]
        for job in jobs:
            for complaint in job.result():
                print(complaint, flush=True)
                failures += 1
    print(f"lint: {len(files)} files, {len(untidied)} of them new to clang-tidy; {failures} failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
