"""Copies what `meson install` would put under the prefix into one folder, for a wheel.

meson-python would scatter those files, and the command finds its parts relative to itself.
"""

import argparse
import json
import shutil
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("build", "prefix", "folder"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    plan = json.loads((arguments.build / "meson-info/intro-installed.json").read_text())
    shutil.rmtree(arguments.folder, ignore_errors=True)
    # A link is listed by its bare name. A wheel cannot hold one, and the loader needs none.
    for source, installed in ((Path(key), Path(value)) for key, value in plan.items()):
        if not source.is_absolute() or "site-packages" in installed.parts:
            continue
        copy = arguments.folder / installed.relative_to(arguments.prefix)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if source.is_dir():
            shutil.copytree(source, copy, dirs_exist_ok=True)
        else:
            shutil.copy(source, copy)


if __name__ == "__main__":
    main()
