"""Runs a job's tests under pytest, in the job's order and in one process.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import os
from collections.abc import Generator
from contextlib import suppress
from typing import Any

import pytest

from . import channel, fork_server, garbage, pytest_output

channel.remove_from_variable("PYTEST_PLUGINS", __name__, ",")
garbage.pytest_has_started()
fork_server.before_imports()

_uncollected: dict[str, BaseException | None] = {}
_current: dict[str, Any] = {}
"""The outcome and the error of the test that is running."""


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config: Any) -> Generator[None, Any, None]:
    early_config.known_args_namespace.cov_source = []  # pytest-cov would take the one trace function.
    raised = (yield).excinfo
    if raised and type(raised[1]).__name__ == "ConftestImportFailure":
        fork_server.before_tests()
        fork_server.test_ends("", "failed", raised[1].__cause__ or raised[1])
        fork_server.finish()


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: Any) -> None:
    option = config.option
    option.dist, option.numprocesses, option.tx = "no", 0, []
    option.continue_on_collection_errors, option.maxfail, option.usepdb = True, 0, False
    option.tbstyle, option.basetemp = "native", os.path.join(channel.FOLDER, "pytest")
    pytest_output.limit(config)


@pytest.hookimpl(tryfirst=True)
def pytest_collection(session: Any) -> None:
    tests = fork_server.job["tests"] if fork_server.job else fork_server.request["tests"]
    if tests is not None:
        files = (os.path.join(channel.request["root"], test.partition("::")[0]) for test in tests)
        session.config.args = [file for file in dict.fromkeys(files) if os.path.exists(file)]
        if not session.config.args:
            fork_server.before_tests()
            fork_server.finish()


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector: Any) -> Generator[None, Any, None]:
    report = (yield).get_result()
    if report.failed:
        error = getattr(getattr(getattr(report, "call", None), "excinfo", None), "value", None)
        wrapped = type(error).__name__ == "CollectError" and getattr(error, "__cause__", None)
        _uncollected[channel.test_id(collector.config, collector.nodeid)] = wrapped or error


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(call: Any) -> Generator[None, Any, None]:
    report = (yield).get_result()
    if not report.passed and _current["outcome"] != "failed":
        _current.update(outcome=report.outcome, error=call.excinfo.value if call.excinfo and report.failed else None)


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session: Any) -> None:
    items = {channel.test_id(item.config, item.nodeid): item for item in session.items}
    # Describing a failure takes longer than most tests, and nobody reads it.
    for item in session.items:
        item.repr_failure = item._repr_failure_py = lambda *arguments, **named: ""
    fork_server.before_tests()
    wanted = fork_server.job["tests"]
    asked = {name for test in wanted or () for name in (test, test.partition("::")[0])}
    for name, error in _uncollected.items():
        counts = (wanted is None or name in asked) and not fork_server.is_known_failing(name)
        if counts and not fork_server.test_ends(name, "failed", error):
            fork_server.finish()
    _run(_chosen(items, wanted))
    with suppress(Exception):  # Fixtures that outlive a test may hold a server or a database.
        session._setupstate.teardown_exact(None)
    fork_server.finish()


def _chosen(items: dict[str, Any], wanted: list[str] | None) -> list[tuple[str, Any]]:
    names = list(items) if wanted is None else []
    for test in wanted or ():
        if test in items:
            names.append(test)
        elif "::" not in test:
            names += [name for name in items if name.startswith((f"{test}::", f"{test}/"))]
    return [(name, items[name]) for name in dict.fromkeys(names) if not fork_server.is_known_failing(name)]


def _run(tests: list[tuple[str, Any]]) -> None:
    for at, (name, item) in enumerate(tests):
        _current.update(outcome="passed", error=None)
        fork_server.test_starts(name)
        item.config.hook.pytest_runtest_protocol(item=item, nextitem=tests[at + 1][1] if at + 1 < len(tests) else None)
        if not fork_server.test_ends(name, _current["outcome"], _current["error"]):
            return
