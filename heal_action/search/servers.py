"""The fork servers of one search. Trials run side by side only while their tests are seen to share nothing."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from queue import SimpleQueue

from heal_action.core.threads import side_by_side
from heal_action.execute.fork_server import ForkServer, Job, JobResult, Launch, Start
from heal_action.execute.session import Session

SECONDS_BEFORE_MORE_SERVERS = 1
"""Of trials. Most searches are over before another server would have started."""


class Servers:
    def __init__(self, session: Session, launch: Callable[[], Launch], seconds_left: Callable[[], float]) -> None:
        self._session, self._launch, self._seconds_left = session, launch, seconds_left
        self._servers: dict[tuple[int, Start], ForkServer] = {}
        self._spent = 0.0
        self._are_isolated = True

    @property
    def width(self) -> int:
        """How many jobs may run at once."""
        return self._session.jobs if self._are_isolated and self._spent >= SECONDS_BEFORE_MORE_SERVERS else 1

    def run(self, job: Job, starts: Sequence[Start], seconds: float | None = None, number: int = 0) -> JobResult:
        """From the first of `starts` at which its edits can be made."""
        result, began = JobResult(), time.monotonic()
        for start in starts:
            if (number, start) not in self._servers:
                self._servers[number, start] = ForkServer(self._session, self._launch(), start)
            left = self._seconds_left()
            result = self._servers[number, start].run(job, left if seconds is None else min(seconds, left))
            if result.ending != "unsupported":
                break
        self._are_isolated &= not result.shares
        self._spent += 0 if job.trace else time.monotonic() - began
        return result

    def run_all(self, jobs: Sequence[tuple[Job, Sequence[Start]]]) -> list[JobResult] | None:
        """None if one of them has turned out to share something, since that may have spoiled the others."""
        idle, width = SimpleQueue[int](), self.width
        for number in range(width):
            idle.put(number)

        def run(job: Job, starts: Sequence[Start]) -> JobResult:
            number = idle.get()
            try:
                return self.run(job, starts, number=number) if self._are_isolated else JobResult()
            finally:
                idle.put(number)

        results = side_by_side([partial(run, *each) for each in jobs], width)
        return results if self._are_isolated else None

    def close(self) -> None:
        side_by_side([server.close for server in self._servers.values()])
