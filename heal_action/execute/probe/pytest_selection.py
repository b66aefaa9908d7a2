"""Applies the schedule to pytest, and records what its tests use.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

import pytest

from . import channel, schedule

_ORDERING_MARKS = {"order", "run", "dependency", "depends", "incremental"}


class Schedule:
    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, config: Any, items: list[Any]) -> Generator[None, Any, None]:
        yield
        names = {item: channel.test_id(config, item.nodeid) for item in items}
        schedule.announce([(name, _file(name)) for name in names.values()])
        # A file whose tests declare an order runs whole or not at all.
        ordered = {_file(names[item]) for item in items if any(m.name in _ORDERING_MARKS for m in item.iter_markers())}
        whole = ordered.intersection(_file(name) for name in names.values() if schedule.is_due(name))
        items[:] = [item for item in items if schedule.is_due(names[item]) or _file(names[item]) in whole]
        if schedule.reorders and not ordered:
            items.sort(key=lambda item: (_goes_last(item), schedule.rank(names[item], _file(names[item]))))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: Any) -> Generator[None, Any, None]:
        yield
        if schedule.should_stop():
            item.session.shouldstop = "heal's time is up"


class Usage:
    def __init__(self) -> None:
        from .usage import recorder

        self._recorder = recorder
        self._used: set[str] = set()
        self._fixtures: dict[Any, set[str]] = {}
        """What each fixture that outlives a test used."""

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: Any) -> Generator[None, Any, None]:
        name = channel.test_id(item.config, item.nodeid)
        self._fixtures = {fixture: used for fixture, used in self._fixtures.items() if fixture.cached_result}
        self._used = set()
        self._recorder.switch(self._used, _file(name))
        yield
        self._recorder.switch(None, "")
        self._recorder.send(name, self._used.union(*self._fixtures.values()))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> Generator[None, Any, None]:
        if request.scope == "function":
            yield
            return
        before = self._recorder.switch(self._fixtures.setdefault(fixturedef, set()))
        yield
        self._recorder.switch(before)


def _file(test: str) -> str:
    return test.partition("::")[0]


def _goes_last(item: Any) -> bool:
    marks = item.iter_markers("django_db")
    return (
        schedule.empties_the_database(getattr(item, "cls", None))
        or any(any(mark.args) or mark.kwargs.get("transaction") or mark.kwargs.get("reset_sequences") for mark in marks)
        or not {"transactional_db", "live_server"}.isdisjoint(getattr(item, "fixturenames", ()))
    )
