"""Ends a run under the commit hook: shortly before its time is up, or soon after a failure."""

import time
from collections.abc import Callable

from heal_action.core.records import Failure
from heal_action.execute.probe_client import Observation

AFTER_FAILURE_SECONDS = 2
"""For the related failures, which help the diagnosis."""
WIND_DOWN_SECONDS = 1.5
"""For the running test to end, and for fixtures to be torn down."""


class Deadline:
    def __init__(self, observation: Observation, seconds: float, blocks: Callable[[str, Failure], bool]) -> None:
        self._observation, self._blocks = observation, blocks
        self._stop_at = time.monotonic() + seconds - min(WIND_DOWN_SECONDS, seconds / 10)
        self._judged: set[str] = set()
        self.has_asked = False
        """Whether the tests were asked to stop."""

    def is_over(self) -> bool:
        """Polled while the command runs; true once it must be killed."""
        observation, now = self._observation, time.monotonic()
        observation.read()
        new = [test for test in observation.failures if test and test not in self._judged]
        self._judged.update(new)
        if any(self._blocks(test, observation.failures[test]) for test in new):
            self._stop_at = min(self._stop_at, now + AFTER_FAILURE_SECONDS)
        if now >= self._stop_at and not self.has_asked:
            self.has_asked = True
            observation.ask_to_stop()
        return now >= self._stop_at + WIND_DOWN_SECONDS
