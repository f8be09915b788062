"""What `pytest --tilecheck` does: each phase of each test is a block of simulate()."""

import os
import sys
from collections.abc import Generator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import pytest

from tilecheck import _native
from tilecheck._results import Error, KernelWarning, error_for
from tilecheck._runs import Run, add_records, simulate
from tilecheck._torch import advice, children, stand_ins

_NAME = "tilecheck-session"
_OPTIONS = ("seed", "jobs", "device", "sm_count", "waivers", "bounds", "deterministic")


def start(config: pytest.Config) -> None:
    if config.pluginmanager.has_plugin(_NAME):
        return
    try:
        stand_ins.require_suitable_pytorch()
        if stand_ins.set_environment() and _is_whole_command(config):
            sys.stdout.flush()
            sys.stderr.flush()
            os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])
        children.leave_the_parents_test()
        if not stand_ins.serves_pytorch():  # pytest.main() may be called again
            stand_ins.load()
            stand_ins.serve_pytorch()
        session = Session(_options_of(config))
    except (Error, ValueError, OSError) as error:
        raise pytest.UsageError(f"tilecheck: {error}") from None
    config.add_cleanup(session.close)
    config.pluginmanager.register(session, _NAME)


def _is_whole_command(config: pytest.Config) -> bool:
    """Whether the process has done nothing but start pytest, and so may start again."""
    if config.pluginmanager.has_plugin("capturemanager"):
        return False
    arguments = list(config.invocation_params.args)
    command = sys.orig_argv[: len(sys.orig_argv) - len(arguments)]
    return (
        sys.orig_argv[len(command) :] == arguments
        and Path(command[-1]).name in ("pytest", "py.test", "-mpytest")
        and command[-2:] != ["-c", "pytest"]
    )


def _options_of(config: pytest.Config) -> dict[str, Any]:
    given = config.known_args_namespace
    options = {name: getattr(given, f"tilecheck_{name}") for name in _OPTIONS}
    workers = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 0))
    if options["jobs"] is None and workers:
        options["jobs"] = max(len(os.sched_getaffinity(0)) // workers, 1)
    return options | {"checks": given.tilecheck_check}


class Session:
    def __init__(self, options: dict[str, Any]) -> None:
        self._blocks = ExitStack()
        # It holds the options and the compilers' hooks, and has what no test answers for.
        self._outside = self._blocks.enter_context(simulate(**options))
        self._records_of_children = self._blocks.enter_context(children.reporting())
        self._told_from_outside = 0
        self._phase: Run | None = None
        self._launches = 0
        self._tests: dict[str, bool] = {}  # whether each that ran has launched a kernel

    def close(self) -> None:
        with suppress(Error):  # they have been told, or came from printing a failure's tensors
            self._blocks.close()

    def _checked(self, options: dict[str, Any]) -> Generator[None, None, None]:
        __tracebackhide__ = True
        self._phase = None
        advice.begin()
        try:
            with simulate(**options) as self._phase:
                try:
                    return (yield)
                finally:
                    add_records(self._records_of_children())
        except (Error, pytest.skip.Exception, pytest.xfail.Exception) as raised:
            error = error_for(self._phase.findings) if self._phase else None
            if error is None:
                raise
            cause = raised.__cause__ if isinstance(raised, Error) else None
            if cause is None:
                raise error from None
            # It takes over the test's own traceback, which says more than that of the block's end.
            raise error.with_traceback(cause.__traceback__) from cause.with_traceback(None)

    def _error_from_outside(self) -> Error | None:
        add_records(self._records_of_children())
        findings = self._outside.findings
        error = error_for(findings[self._told_from_outside :])
        self._told_from_outside = len(findings)
        return error

    def pytest_configure(self, config: pytest.Config) -> None:
        # A suite that makes errors of its own warnings does not mean these.
        category = f"{KernelWarning.__module__}.{KernelWarning.__name__}"
        config.addinivalue_line("filterwarnings", f"default::{category}")
        # These are about the allocator that was chosen for PyTorch here.
        config.addinivalue_line("filterwarnings", "ignore:Attempting uncaptured free")
        config.addinivalue_line("filterwarnings", "ignore:freeAsync.* on an uncaptured")

    def pytest_report_header(self) -> str:
        settings = _native.settings()
        return f"tilecheck: cuda is a simulated {settings.device}, with seed {settings.seed}"

    @pytest.hookimpl(wrapper=True)
    def pytest_make_collect_report(self) -> Generator[None, pytest.CollectReport, Any]:
        """Modules, and conftest.py before them, may run kernels as they are imported."""
        report = yield
        if error := self._error_from_outside():
            report.outcome = "failed"
            report.longrepr = "\n\n".join(filter(None, [str(error), report.longreprtext]))
            report.sections += advice.sections(error.findings)
        return report

    def _run_phase(self, item: pytest.Item) -> Generator[None, None, None]:
        __tracebackhide__ = True
        options: dict[str, Any] = {}
        for mark in reversed(list(item.iter_markers("tilecheck"))):
            if mark.args:
                raise TypeError("the mark `tilecheck` takes only options by name")
            options |= mark.kwargs
        return (yield from self._checked(options))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, None, None]:
        __tracebackhide__ = True
        return (yield from self._run_phase(item))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        __tracebackhide__ = True
        return (yield from self._run_phase(item))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self) -> Generator[None, None, None]:
        __tracebackhide__ = True
        return (yield from self._checked({}))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, Any]:
        report = yield
        findings = self._phase.findings if self._phase else []
        # Its attributes travel from xdist's workers.
        vars(report)["tilecheck_launches"] = len(self._phase.launches) if self._phase else 0
        error = error_for(findings)
        if error and not (call.excinfo and isinstance(call.excinfo.value, Error)):
            # unittest puts its own outcome in the place of what was raised.
            report.sections.append(("tilecheck", str(error)))
            if report.skipped and not hasattr(report, "wasxfail"):
                report.outcome, report.longrepr = "failed", str(error)
        if report.failed:
            report.sections += advice.sections(findings)
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        launches = getattr(report, "tilecheck_launches", 0)
        self._launches += launches
        if launches or (report.when == "call" and not report.skipped):
            self._tests[report.nodeid] = self._tests.get(report.nodeid, False) or launches > 0

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._tests:
            launches = f"{self._launches} launch{'' if self._launches == 1 else 'es'}"
            tests = f"{sum(self._tests.values())} of {len(self._tests)} tests"
            terminalreporter.write_line(f"tilecheck: {launches} ran on the simulator, in {tests}")
