#!/usr/bin/env python3
"""Prints the sanitizers' reports in the files given, and fails if there is one.

Left out are the races of the simulated kernels themselves. When two blocks race, so do the host
threads that run them, until the race checker has the launch undone. Only a race whose accesses are
both a kernel's own load or store counts as that, which TSan's suppressions cannot express.
"""

import re
import sys
from pathlib import Path

ACCESS = re.compile(
    r"^  (?:Previous )?(?:[Aa]tomic )?(?:[Rr]ead|[Ww]rite) of size .*?\n\n", re.M | re.S
)
OUR_FRAME = re.compile(r"#\d+ .* \.\./sim/.*")
KERNEL_ACCESS = re.compile(
    r"(?!.*StoredRegisters).* \.\./sim/exec/instructions/(transfer|whole_warp_access)\.cpp"
)
COUNT = re.compile(r"ThreadSanitizer: reported \d+ warnings")


def is_kernels_own_race(report: str) -> bool:
    innermost = [OUR_FRAME.search(stack) for stack in ACCESS.findall(report)]
    return (
        "ThreadSanitizer: data race" in report
        and len(innermost) == 2
        and all(frame and KERNEL_ACCESS.match(frame[0]) for frame in innermost)
    )


def main() -> int:
    text = "".join(Path(name).read_text(errors="replace") for name in sys.argv[1:])
    reports = [part for part in COUNT.sub("", text).split("=" * 18 + "\n") if part.strip()]
    real = [report for report in reports if not is_kernels_own_race(report)]
    print(*real, sep="\n")
    print(f"Sanitizers: {len(real)} reports, and {len(reports) - len(real)} of kernels' own races")
    return 1 if real else 0


if __name__ == "__main__":
    sys.exit(main())
