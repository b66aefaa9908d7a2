"""The search's time limit. `search-time` is for the whole run, and the judge's time does not count."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from heal_action.core.memo import memoize
from heal_action.execute.session import Session


class OutOfTimeError(Exception):
    """`search-time` is spent."""


@memoize
def _past_durations(session: Session) -> list[float]:
    return []


class SearchClock:
    def __init__(self, session: Session, reserve: float) -> None:
        """`reserve` seconds of the run's own time limit are left for the judge."""
        self._session, self._reserve = session, reserve
        self._since = time.monotonic()

    @contextmanager
    def running(self) -> Iterator[None]:
        self._since = time.monotonic()
        try:
            yield
        finally:
            _past_durations(self._session).append(time.monotonic() - self._since)

    def left(self) -> float:
        """Seconds. Raises `OutOfTimeError` if there are none."""
        session = self._session
        spent = sum(_past_durations(session)) + time.monotonic() - self._since
        seconds = min(session.settings.search_time - spent, session.budget.remaining - self._reserve)
        if seconds <= 0:
            raise OutOfTimeError
        return seconds
