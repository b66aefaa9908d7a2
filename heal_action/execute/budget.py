"""The time limit of a whole run."""

import time

from heal_action.core.errors import StopError


class Budget:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._started = time.monotonic()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    @property
    def remaining(self) -> float:
        return max(self._seconds - self.elapsed, 0)

    def check(self) -> None:
        if not self.remaining:
            raise StopError("max time", f"The run reached its limit of {self._seconds:g} s. Raise --max-time.")
