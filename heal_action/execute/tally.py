"""Keeps the session's record of the tests up to date: how many ran and why, and what kept any from running."""

from typing import NamedTuple

from heal_action.core.records import Command, CommandRun
from heal_action.core.report import TESTS
from heal_action.execute.session import Session
from heal_action.execute.unrunnable import Reasons


class _Count(NamedTuple):
    ran: int
    unaffected: int
    total: int
    why: str
    reasons: Reasons
    cached: bool = False


class Tally:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._latest: dict[Command, _Count] = {}

    def __contains__(self, command: Command) -> bool:
        return command in self._latest

    def add(self, run: CommandRun, collected: int, why: str, reasons: Reasons) -> None:
        """The latest whole run of a command replaces what was said of it. `why` is for when no test was left out."""
        ran, unaffected = len(run.outcomes), len(run.unaffected)
        total = max(collected, ran + unaffected)
        if run.cut:
            rest = f"{total - ran - unaffected} of {total} tests" if total > ran + unaffected else "the rest"
            reasons = reasons | self._time_limit(rest, after_failure=not run.ok)
        self._replace(run.command, _Count(ran, unaffected, total, why, reasons, run.cached))

    def out_of_time(self, command: Command) -> None:
        """There was no time to run it on the files as they stand."""
        earlier = self._latest.get(command, _Count(0, 0, 0, "", {}))
        self._replace(command, earlier._replace(reasons=self._time_limit("the rest" if earlier.ran else "they")))

    def _time_limit(self, which: str, *, after_failure: bool = False) -> Reasons:
        if not (limit := self._session.policy.time_limit):
            return {f"{which} did not run within the time limit": "Raise --max-time."}
        if after_failure:
            return {f"{which} did not run, since the hook stops soon after a failure": "Run `heal` for all of them."}
        cure = "They go first next time. Run `heal` to finish now, or raise `hook-time`."
        return {f"{which} did not run within the hook's {limit:g} s": cure}

    def _replace(self, command: Command, count: _Count) -> None:
        session, counts = self._session, self._latest.values()
        for cause in (cause for each in counts for cause in each.reasons):
            session.checks.pop((TESTS, cause), None)
        self._latest[command] = count
        for cause, cure in (reason for each in counts for reason in each.reasons.items()):
            session.not_checked(TESTS, cause, cure)
        ran, unaffected = sum(each.ran for each in counts), sum(each.unaffected for each in counts)
        why = next((each.why for each in counts if each.why), "")
        if unaffected:
            why = f"{unaffected} passed before, and nothing that they use has changed"
        if ran or unaffected:
            detail = f"{ran} of {sum(each.total for each in counts)} tests" + f"; {why}" * bool(why)
            session.ran(TESTS, detail, cached=all(each.cached for each in counts))
