"""Runs clang-tidy on a batch of files.

A batch only ever clears files. One that draws a message there is checked again by itself, so a
clash between two files costs time, and is never reported as a fault.
"""

import re
import subprocess
import tempfile
from pathlib import Path

from scripts.lint.batch import joined
from scripts.lint.passes import note_pass
from scripts.lint.sources import BUILD, ROOT, clang_flags


def clang_tidy(path: Path, flags: list[str]) -> str:
    """Returns its complaints."""
    command = ["clang-tidy-22", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", str(path)]
    result = subprocess.run(
        [*command, "--", *flags, "-ferror-limit=0"],
        cwd=BUILD,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if result.returncode == 0:
        return ""
    return result.stdout or f"{path}: clang-tidy ended with {result.returncode}\n{result.stderr}"


def check_together(files: list[Path]) -> tuple[str, list[Path | None]]:
    """Returns the complaints, and the file that each names: None for a header."""
    text, origins = joined(files)
    flags = list(dict.fromkeys(flag for path in files for flag in clang_flags(path)))
    with tempfile.TemporaryDirectory() as folder:
        unit = Path(folder) / f"batch{files[0].suffix}"
        unit.write_text(text)
        complaints = clang_tidy(unit, flags)
    places = re.findall(r"^(.+?):(\d+):\d+: error", complaints, re.M)
    return complaints, [origins[int(line) - 1] if at == str(unit) else None for at, line in places]


def check_alone(path: Path) -> list[str]:
    if complaints := clang_tidy(path, clang_flags(path)):
        return [complaints]
    note_pass(path)
    return []


def check(files: list[Path]) -> list[str]:
    """Returns the complaints about these files and the headers that they include."""
    if len(files) == 1:
        return check_alone(files[0])
    complaints, places = check_together(files)
    named = [path for path in files if path in places]
    others = [path for path in files if path not in places]
    if complaints and (not places or "[clang-diagnostic-error]" in complaints):
        # What does not parse may hide the faults of its neighbours, so nothing is cleared yet.
        middle = len(files) // 2
        parts = (named, others) if named and others else (files[:middle], files[middle:])
        return check(parts[0]) + check(parts[1])
    if None in places:
        return [complaints] + [complaint for path in named for complaint in check_alone(path)]
    for path in others:
        note_pass(path)
    return [complaint for path in named for complaint in check_alone(path)]
