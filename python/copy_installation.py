"""Copies what `meson install` would put under the prefix into one folder, for a wheel.

meson-python would scatter those files, and the command finds its parts relative to itself.
"""

import argparse
import json
import shutil
from pathlib import Path


def copy(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    if source.is_dir():
        shutil.copytree(source, destination, dirs_exist_ok=True)
    elif source.is_absolute():
        shutil.copy(source, destination)
    else:
        # A link, such as libcuda.so, is listed last, by its bare name. A wheel cannot hold one.
        shutil.copy(max(destination.parent.glob(f"{source}.*")), destination)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("build", "prefix", "folder"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    plan = json.loads((arguments.build / "meson-info/intro-installed.json").read_text())
    shutil.rmtree(arguments.folder, ignore_errors=True)
    for source, installed in plan.items():
        if "site-packages" not in Path(installed).parts:
            copy(Path(source), arguments.folder / Path(installed).relative_to(arguments.prefix))


if __name__ == "__main__":
    main()
