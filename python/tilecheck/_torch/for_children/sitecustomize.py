"""On the path of each Python that a test starts, which is then served as the test's own is."""

import importlib.abc
import importlib.machinery
import importlib.util
import sys
from pathlib import Path


class _FirstUse(importlib.abc.MetaPathFinder):
    """Most children are compilers' scripts and the like, and should not pay for the simulator."""

    def find_spec(
        self, fullname: str, path: object, target: object = None
    ) -> importlib.machinery.ModuleSpec | None:
        if fullname not in ("torch", "triton", "tilelang"):
            return None
        sys.meta_path.remove(self)
        if "tilecheck._pytest_session" not in sys.modules and importlib.util.find_spec("tilecheck"):
            from tilecheck._torch import children

            children.join_the_test()
        return importlib.util.find_spec(fullname)


def _run_the_one_that_this_hides() -> None:
    elsewhere = [folder for folder in sys.path if Path(folder) != Path(__file__).parent]
    spec = importlib.machinery.PathFinder.find_spec(__name__, elsewhere)
    if spec is not None and spec.loader is not None:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


sys.meta_path.insert(0, _FirstUse())
_run_the_one_that_this_hides()
