"""Narrows and orders a run of unittest or of Django's runner, and records what its tests use."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any, Callable

from . import channel, schedule


def attach(is_the_run: Callable[[Any], bool]) -> None:
    suite = sys.modules["unittest.suite"].TestSuite
    original = suite.run

    def run(whole: Any, result: Any, *rest: Any, **named: Any) -> Any:
        suite.run = original  # Inner suites are left alone.
        try:
            if is_the_run(result):
                _prepare(whole, result)
            return original(whole, result, *rest, **named)
        finally:
            suite.run = run

    suite.run = run


def _prepare(whole: Any, result: Any) -> None:
    only = channel.request["only"]
    tests = [(str(test.id()), _file(test)) for test in _flattened(whole)]
    if only is None:
        schedule.announce(tests)
        _arrange(whole, schedule.is_due)
    elif not any(" " in name or "._FailedTest." in name for name in only):  # These stand for a module or a class.
        channel.send("narrowed")
        wanted = set(only)
        schedule.announce([test for test in tests if test[0] in wanted])
        _arrange(whole, wanted.__contains__)
    _follow(result)


def _flattened(suite: Any) -> Iterator[Any]:
    for member in suite:
        yield from _flattened(member) if hasattr(member, "addTest") else [member]


def _file(test: Any) -> str:
    doctest_file = getattr(getattr(test, "_dt_test", None), "filename", None)
    file = doctest_file or getattr(sys.modules.get(type(test).__module__), "__file__", None)
    return channel.relative(file) if file else ""


def _arrange(suite: Any, is_wanted: Callable[[str], bool]) -> None:
    """In place, since a suite may be of a class with its own way of running."""
    if not hasattr(suite, "_tests"):
        return
    for member in suite._tests:
        _arrange(member, is_wanted)
    # A module that could not be imported is always reported.
    suite._tests[:] = [
        member
        for member in suite._tests
        if hasattr(member, "addTest") or type(member).__name__ == "_FailedTest" or is_wanted(str(member.id()))
    ]
    if schedule.reorders:
        suite._tests.sort(key=lambda member: min(map(_position, _flattened([member])), default=(False, 0)))


def _position(test: Any) -> tuple[bool, int]:
    rank = -1 if type(test).__name__ == "_FailedTest" else schedule.rank(str(test.id()), _file(test))
    return schedule.empties_the_database(type(test)), rank


class _Usage:
    """What runs between two tests sets up the next one's class or module, or tears down the last one's."""

    def __init__(self) -> None:
        from .usage import recorder

        self._recorder = recorder
        self._test = self._file = ""
        self._set_up: set[str] = set()
        recorder.switch(set())

    def start(self, test: Any) -> None:
        file = _file(test)
        between = self._recorder.switch(set(), file)
        if self._test and between:
            self._recorder.send(self._test, between)
        self._set_up = between | self._set_up if file == self._file else between
        self._test, self._file = str(test.id()), file

    def stop(self, test: Any) -> None:
        self._recorder.send(str(test.id()), self._recorder.switch(set(), "") | self._set_up)

    def finish(self) -> None:
        if self._test:
            self._recorder.send(self._test, self._recorder.switch(None, ""))


def _follow(result: Any) -> None:
    usage = _Usage() if "usage" in channel.request else None
    start, stop, finish = result.startTest, result.stopTest, result.stopTestRun

    def start_test(test: Any) -> None:
        if usage:
            usage.start(test)
        start(test)

    def stop_test(test: Any) -> None:
        stop(test)
        if usage:
            usage.stop(test)
        if schedule.should_stop():
            result.stop()

    def stop_run() -> None:
        if usage:
            usage.finish()
        finish()

    result.startTest, result.stopTest, result.stopTestRun = start_test, stop_test, stop_run
