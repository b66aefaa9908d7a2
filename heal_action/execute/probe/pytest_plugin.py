"""Records each test's result, and narrows a run to the tests that heal asked for.

Failures travel on the report, which pytest-xdist carries from its workers to the process that records.
PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import os
import sys
from collections.abc import Generator, Iterator
from functools import partial
from typing import Any

import pytest

from . import channel, garbage, pytest_output, pytest_selection
from .debugger import describe

channel.remove_from_variable("PYTEST_PLUGINS", __name__, ",")
garbage.pytest_has_started()

_REPORT_FILES = ("xmlpath", "htmlpath", "report_log", "json_report")


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: Any) -> None:
    for name in _REPORT_FILES if channel.request["tidy"] else ():
        if getattr(config.option, name, None):
            setattr(config.option, name, None)
    # One file that cannot be imported must not hide which other tests pass.
    config.option.continue_on_collection_errors = True
    if not channel.request["streamed"]:
        config.option.tbstyle = "native"  # The default style can take longer than the tests.
        pytest_output.limit(config)
    if channel.request["watch"]:
        config.pluginmanager.register(Reach(config), "heal-reach")
    config.pluginmanager.register(Recorder(config), "heal-recorder")
    config.pluginmanager.register(pytest_selection.Schedule(), "heal-schedule")
    if "usage" in channel.request:
        config.pluginmanager.register(pytest_selection.Usage(), "heal-usage")


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config: Any) -> Generator[None, Any, None]:
    if channel.request.get("serial") and getattr(config.option, "numprocesses", None):
        config.option.numprocesses = 0
    yield


class Reach:
    """Keeps the tracing of lines to where it is needed."""

    def __init__(self, config: Any) -> None:
        from . import reach

        self._reach, self._id = reach, partial(channel.test_id, config)
        reach.await_tests()
        rewrite = sys.modules.get("_pytest.assertion.rewrite")
        if rewrite and hasattr(rewrite, "_rewrite_test"):
            vars(rewrite)["_rewrite_test"] = reach.untraced(rewrite._rewrite_test)

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self._reach.test_starts(self._id(nodeid))


class Recorder:
    def __init__(self, config: Any) -> None:
        self._id = partial(channel.test_id, config)
        self._is_worker = hasattr(config, "workerinput")
        self._only: set[str] | None = None if channel.request["only"] is None else set(channel.request["only"])
        self._parents = {path for test in self._only or () for path in _file_and_folders(test)}
        if self._only is not None:
            channel.send("narrowed")

    def _wanted(self, test: str) -> bool:
        """Asked for itself, or by its file or a folder above that."""
        above = _file_and_folders(test)
        return self._only is None or test in self._only or "." in self._only or not self._only.isdisjoint(above)

    def _ignored(self, path: object) -> bool | None:
        name = channel.relative(str(path))
        leads_to_tests = name in self._parents or name == "." or name.startswith("..") or name.endswith("__init__.py")
        return None if self._only is None or leads_to_tests or self._wanted(name) else True

    if int(pytest.__version__.partition(".")[0]) >= 7:

        def pytest_ignore_collect(self, collection_path: object) -> bool | None:
            return self._ignored(collection_path)

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        if self._only is not None:
            items[:] = [item for item in items if self._wanted(self._id(item.nodeid))]

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> None:
        channel.hide_from_children()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if report.failed and (raised := getattr(getattr(report, "call", None), "excinfo", None)):
            error = raised.value
            # pytest wraps import and syntax errors in one of its own.
            wrapped = type(error).__name__ in ("CollectError", "ConftestImportFailure") and error.__cause__
            report.heal_failure = describe(wrapped or error)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, None]:
        report = (yield).get_result()
        if report.failed and call.excinfo:
            error = call.excinfo.value
            is_lookup = type(error).__name__ == "FixtureLookupError" and error.argname and not error.msg
            report.heal_failure = _missing_fixture(item, error.argname) if is_lookup else describe(error)

    def pytest_collectreport(self, report: Any) -> None:
        if not report.passed:
            self._record(report)

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        if not self._is_worker:
            channel.send("start", self._id(nodeid))

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.when == "call" or not report.passed:
            self._record(report)

    def _record(self, report: Any) -> None:
        if not self._is_worker and report.outcome in ("passed", "failed", "skipped"):
            fallback = {"exception": "Failed", "message": str(report.longrepr)[-2000:]} if report.failed else None
            channel.send("test", self._id(report.nodeid), report.outcome, getattr(report, "heal_failure", fallback))

    def pytest_warning_recorded(self, warning_message: Any) -> None:
        if not self._is_worker:
            category, text = warning_message.category.__name__, str(warning_message.message)[:1000]
            channel.send("warning", category, text, str(warning_message.filename), warning_message.lineno)


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config: Any) -> Generator[None, Any, None]:
    _limit_coverage(early_config.known_args_namespace)
    raised = (yield).excinfo
    # A broken `conftest.py` ends the run before there is any report.
    if raised and type(raised[1]).__name__ == "ConftestImportFailure":
        channel.send("crash", describe(raised[1].__cause__ or raised[1]))


def _limit_coverage(options: Any) -> None:
    """Comes before pytest-cov reads its options."""
    if not channel.request["coverage"]:
        options.cov_source = []
    elif channel.request["tidy"] and getattr(options, "cov_source", None):
        options.cov_report = {"term": None}
        os.environ["COVERAGE_FILE"] = os.path.join(channel.FOLDER, "coverage")


def _file_and_folders(test: str) -> Iterator[str]:
    file = test.partition("::")[0]
    return (file.rsplit("/", cut)[0] for cut in range(file.count("/") + 1))


def _missing_fixture(item: Any, name: str) -> dict[str, Any]:
    """pytest raises this before the test starts, so its traceback does not lead there."""
    path, line, _ = item.reportinfo()
    frame = {"path": os.path.abspath(path), "line": (line or 0) + 1, "function": item.name}
    return {"exception": "FixtureLookupError", "message": f"no fixture '{name}'", "frames": [frame], "name": name}
