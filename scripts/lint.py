"""Runs the formatters' checks and the linters on the files given, or on the whole repository."""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
SOURCES = {".cpp", ".cu"}
HEADERS = {".h", ".cuh"}

Command = list[str]


def repository_files() -> list[Path]:
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(listing, cwd=ROOT, text=True).split("\0")
    return [ROOT / name for name in names if (ROOT / name).is_file()]


def is_shell_script(path: Path) -> bool:
    if path.suffix:
        return path.suffix == ".sh"
    with path.open("rb") as file:
        first_line = file.readline(100)
    return first_line.startswith(b"#!") and first_line.rstrip().endswith(b"sh")


def cuda_root() -> Path:
    steps = subprocess.check_output(
        ["nvcc", "--dryrun", "-E", "-x", "cu", os.devnull], stderr=subprocess.STDOUT, text=True
    )
    return Path(steps.split("#$ TOP=")[1].splitlines()[0]).resolve()


def parsing_flags(command: str) -> list[str]:
    """Keeps the flags of g++ or nvcc that decide how a file parses."""
    flags = []
    words = iter(shlex.split(command))
    for word in words:
        if word in ("-isystem", "-include"):
            flags += [word, next(words)]
        elif word.startswith("-isystem="):
            flags += word.split("=", 1)
        elif word.startswith(("-I", "-D", "-U", "-isystem", "-m")):
            flags.append(word)
    return flags


def build_flags() -> dict[Path, list[str]]:
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    return {(BUILD / entry["file"]).resolve(): parsing_flags(entry["command"]) for entry in entries}


def tidy_commands(files: list[Path]) -> list[Command]:
    built = build_flags()
    cuda = cuda_root()
    common = ["-std=c++20", f"-I{ROOT}", f"-I{BUILD}"]
    common += [f"-isystem{cuda}/include", f"-isystem{cuda}/include/cccl"]
    as_cuda = ["-xcuda", f"--cuda-path={cuda}", "--cuda-gpu-arch=sm_90a", "--cuda-host-only"]
    as_cuda += ["-Wno-unknown-cuda-version"]
    commands = []
    # Large files go first, so that no core is left alone with one at the end.
    for path in sorted(files, key=lambda path: -path.stat().st_size):
        if path not in built and "outside" in path.relative_to(ROOT).parts:
            continue  # It needs headers that only `./dev test --outside` installs.
        language = as_cuda if path.suffix in (".cu", ".cuh") else ["-xc++"]
        flags = [*language, *built.get(path, []), *common, "-Wno-pragma-once-outside-header"]
        commands.append(["clang-tidy-22", "--quiet", str(path), "--", *flags])
    return commands


def lint_commands(files: list[Path], tidied: set[str]) -> list[Command]:
    cpp = [str(path) for path in files if path.suffix in SOURCES | HEADERS]
    python = [str(path) for path in files if path.suffix == ".py"]
    shell = [str(path) for path in files if is_shell_script(path)]
    tools = [
        (["clang-format-22", "--dry-run", "--Werror"], cpp),
        (["ruff", "format", "--diff", "--quiet"], python),
        (["ruff", "check", "--quiet"], python),
        (["mypy"], python),
        (["shellcheck", "--external-sources"], shell),
    ]
    commands = [tool + paths for tool, paths in tools if paths]
    return commands + tidy_commands([path for path in files if path.suffix in tidied])


def passes(command: Command) -> bool:
    folder = BUILD if command[0].startswith("clang-tidy") else ROOT  # Meson's -I are relative.
    result = subprocess.run(
        command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False
    )
    if result.returncode != 0:
        print(f"{command[0]} failed:\n{result.stdout.decode(errors='replace')}", flush=True)
    return result.returncode == 0


def main() -> int:
    named = [Path(name).resolve() for name in sys.argv[1:]]
    for path in named:
        if not path.is_relative_to(ROOT):
            print(f"lint: {path} is outside the repository", file=sys.stderr)
            return 2
    files = named or repository_files()
    # In a whole run, a header is checked through the sources that include it.
    commands = lint_commands(files, SOURCES | HEADERS if named else SOURCES)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(pool.map(passes, commands)).count(False)
    print(f"lint: {len(files)} files, {failures} of {len(commands)} checks failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
