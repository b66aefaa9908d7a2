"""Runs a job's tests under unittest, and under the runners built on it, such as Django's."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any

from . import fork_server


def attach() -> None:
    suite = sys.modules["unittest.suite"].TestSuite
    original = suite.run

    def run(whole: Any, result: Any, *rest: Any, **named: Any) -> Any:
        suite.run = original
        if "_pytest" in sys.modules:
            return original(whole, result, *rest, **named)
        tests = {str(test.id()): test for test in _flattened(whole)}
        if connections := getattr(sys.modules.get("django.db"), "connections", None):
            connections.close_all()  # Forks cannot share a socket.
        fork_server.before_tests()
        wanted = tests if fork_server.job["tests"] is None else fork_server.job["tests"]
        chosen = [tests[name] for name in wanted if name in tests and not fork_server.is_known_failing(name)]
        suite(chosen).run(_recorder())
        return fork_server.finish()

    suite.run = run
    fork_server.before_imports()


def _flattened(suite: Any) -> Iterator[Any]:
    for member in suite:
        yield from _flattened(member) if hasattr(member, "addTest") else [member]


def _recorder() -> Any:
    import unittest

    class Recorder(unittest.TestResult):
        running = False
        outcome = "passed"
        error: BaseException | None = None

        def startTest(self, test: Any) -> None:
            self.running, self.outcome, self.error = True, "passed", None
            fork_server.test_starts(str(test.id()))

        def stopTest(self, test: Any) -> None:
            self.running = False
            if not fork_server.test_ends(str(test.id()), self.outcome, self.error):
                self.stop()

        def addError(self, test: Any, err: Any) -> None:
            self.outcome, self.error = "failed", self.error or err[1]
            if not self.running:  # A class or a module could not be set up.
                self.stopTest(test)

        addFailure = addError

        def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
            if err:
                self.addError(test, err)

        def addSkip(self, test: Any, reason: str) -> None:
            self.outcome = "skipped"

        def addExpectedFailure(self, test: Any, err: Any) -> None:
            self.outcome = "skipped"

        def addUnexpectedSuccess(self, test: Any) -> None:
            self.outcome = "failed"

    return Recorder()
