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


def check_together(files: list[Path]) -> tuple[str, set[Path]]:
    """Returns the complaints, and the files that they name."""
    text, origins = joined(files)
    flags = list(dict.fromkeys(flag for path in files for flag in clang_flags(path)))
    with tempfile.TemporaryDirectory() as folder:
        unit = Path(folder) / f"batch{files[0].suffix}"
        unit.write_text(text)
        complaints = clang_tidy(unit, flags)
    lines = re.findall(rf"^{re.escape(str(unit))}:(\d+):\d+: error", complaints, re.M)
    return complaints, {origins[int(line) - 1] for line in lines}


def check(files: list[Path]) -> list[str]:
    """Returns the complaints about these files and the headers that they include."""
    if len(files) <= 1:
        complaints = "".join(clang_tidy(path, clang_flags(path)) for path in files)
        named: set[Path] = set()
    else:
        complaints, named = check_together(files)
    if not complaints:
        for path in files:
            note_pass(path)
        return []
    parsed = "[clang-diagnostic-error]" not in complaints and ": error: " in complaints
    if len(files) == 1 or (parsed and not named):
        return [complaints]
    if named:
        # The others go again, for a file that does not parse hides the faults of its neighbours.
        parts = [[path] for path in sorted(named)] + [[path for path in files if path not in named]]
    else:
        parts = [files[: len(files) // 2], files[len(files) // 2 :]]
    return [complaint for part in parts for complaint in check(part)]
