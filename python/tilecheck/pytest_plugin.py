"""`pytest --tilecheck`. Without that option, this is all of the plugin that is loaded."""

from collections.abc import Generator

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("tilecheck", "running GPU tests on tilecheck's simulator")
    add = group.addoption
    add("--tilecheck", action="store_true", help='make device="cuda" the simulator, and check it')
    add("--tilecheck-check", metavar="KINDS", help="all (the default), none, or kinds of finding")
    add("--tilecheck-seed", metavar="N", type=int, help="fixes the order of warps and blocks")
    add("--tilecheck-jobs", metavar="N", type=int, help="host threads for each launch")
    add("--tilecheck-device", metavar="NAME", help="a device's name, or its profile's file")
    add("--tilecheck-sm-count", metavar="N", type=int, help="give the device so many SMs")
    add("--tilecheck-waivers", metavar="FILE", help="findings that do not fail a test")
    add(
        "--tilecheck-bounds",
        choices=("view", "storage"),
        help="what Triton's and TileLang's kernels may reach of an argument (default: view)",
    )
    add(
        "--tilecheck-deterministic",
        action="store_true",
        default=None,
        help="fail a test whose sums depend on their order",
    )


def _start(config: pytest.Config) -> None:
    if config.known_args_namespace.tilecheck:
        from tilecheck import _pytest_session

        _pytest_session.start(config)


# Before output is captured, since the process may start again; and before conftest.py is imported.
@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None, None, None]:
    _start(early_config)
    return (yield)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "tilecheck(**options): under --tilecheck, options of tilecheck.simulate"
    )
    _start(config)  # if it was conftest.py that loaded this plugin
