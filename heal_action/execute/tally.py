"""Keeps the session's record of the tests up to date: how many ran, and what kept any from running."""

from heal_action.core.records import Command, CommandRun
from heal_action.core.report import TESTS
from heal_action.execute.session import Session
from heal_action.execute.unrunnable import Reasons


class Tally:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._latest: dict[Command, tuple[CommandRun, Reasons]] = {}

    def add(self, run: CommandRun, reasons: Reasons) -> None:
        if run.partial:
            return
        session = self._session
        for cause in self._reasons():
            session.checks.pop((TESTS, cause), None)
        self._latest[run.command] = run, reasons
        for cause, cure in self._reasons().items():
            session.not_checked(TESTS, cause, cure)
        if ran := sum(len(run.outcomes) for run, _ in self._latest.values()):
            session.ran(TESTS, f"{ran} of {ran} tests")

    def _reasons(self) -> Reasons:
        return {cause: cure for _, reasons in self._latest.values() for cause, cure in reasons.items()}
