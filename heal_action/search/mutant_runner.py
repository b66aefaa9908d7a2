"""Runs mutants against the tests of one failing command, as cheaply as the suite allows."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice, zip_longest

import msgspec

from heal_action.core.errors import UnreadableError
from heal_action.core.memo import memoize
from heal_action.core.records import CommandRun, Edit
from heal_action.diagnose.context import Context
from heal_action.execute.fork_server import STARTS, Job, JobResult, Launch, Start
from heal_action.execute.session import Session
from heal_action.project.files import digest
from heal_action.search.function_swap import compiles, edited_functions
from heal_action.search.mutant import Mutant, edited_sources
from heal_action.search.servers import Servers

MAX_TRACED_TESTS = 20
MIN_TIMEOUT = 0.5
TRIALS_AHEAD = 6
"""For each server."""
SLOW_SUITE_SECONDS = 20
MAX_FILES_OF_A_SLOW_SUITE = 10
_KILLED = {"Timeout", "MemoryLimit", "MemoryError", "Crash"}


class OutOfTimeError(Exception):
    """`search-time` is spent."""


@memoize
def _past_durations(session: Session) -> list[float]:
    return []


class SearchClock:
    """`search-time` is for the whole run, and the judge's time does not count."""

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
            if session.checkpoint:
                session.checkpoint.is_unfinished = True
            raise OutOfTimeError
        return seconds


class MutantRunner:
    def __init__(self, context: Context, run: CommandRun) -> None:
        self.session, self.failed_run = context.session, run
        self.clock = SearchClock(self.session, reserve=0 if run.killed else 2 * run.seconds)
        self._commands, self._failures, self._fingerprint = context.runner, run.failures, context.fingerprint
        self._servers = Servers(self.session, self.launch, self.clock.left)
        self._ahead: dict[object, JobResult] = {}
        """The results of trials that were made before they were asked for."""
        self._starts = STARTS
        self._durations: dict[str, float] = {}
        self._reliable: set[str] = set()
        self.all_tests = self._runnable_tests()
        """In the suite's own order; None if the tests could not be collected."""
        self.failing: list[str] | None = None
        """The tests that a mutant must pass first."""
        self._in_order = False
        self.baseline = JobResult()
        """The failing tests, traced, with no edit."""

    def _runnable_tests(self) -> list[str] | None:
        run = self.failed_run
        if not run.outcomes or "" in run.failures or any("._FailedTest." in test for test in run.failures):
            return None
        files = list(dict.fromkeys(map(_file, [*run.failures, *run.outcomes])))
        if run.seconds > SLOW_SUITE_SECONDS and not run.killed:
            files = files[: max(MAX_FILES_OF_A_SLOW_SUITE, len(set(map(_file, run.failures))))]
        kept = set(files)
        return [test for test, outcome in run.outcomes.items() if outcome != "skipped" and _file(test) in kept]

    @property
    def passing(self) -> list[str]:
        return [test for test in self.all_tests or () if test not in self._failures]

    @property
    def fails_on_import(self) -> bool:
        return self.all_tests is None or any(test.endswith(".py") and "::" not in test for test in self._failures)

    @property
    def tests_in_failing_files(self) -> list[str]:
        files = set(map(_file, self._failures))
        return [test for test in self.all_tests or () if _file(test) in files]

    def launch(self) -> Launch:
        session, command = self.session, self.failed_run.command
        argv, environment = self._commands.resolved(command), self._commands.environment(command)
        return Launch(argv, session.project.root, command.cwd, environment, self.all_tests)

    def reproduce(self) -> bool:
        """Finds the cheapest way in which the tests fail as they did: alone, with their files, or after all others."""
        starts = STARTS[self.fails_on_import :] or STARTS
        selections = [None] if self.all_tests is None else [self._sample(), self.tests_in_failing_files, self.all_tests]
        strategies = [(starts, tests) for tests in selections]
        strategies += [(starts[at:], self.all_tests) for at in range(1, len(starts))]
        for number, strategy in enumerate(strategies):
            if strategy in strategies[:number]:
                continue
            self._starts, tests = strategy
            self.baseline = self.trace(tests, self.clock.left())
            if reproduced := list(filter(self._fails_as_before, self.baseline.failed)):
                self._durations = {test: self.baseline.tests[test].seconds for test in reproduced}
                self._in_order = number > 0 or self.fails_on_import
                fastest_first = sorted(reproduced, key=self._durations.__getitem__)
                untried = [test for test in self._failures if test not in self.baseline.tests]
                self.failing = tests if self._in_order else [*fastest_first, *untried]
                return True
        return False

    def _sample(self) -> list[str]:
        """Some failing tests for each exception and place."""
        groups: dict[object, list[str]] = {}
        for test, failure in self._failures.items():
            place = failure.place
            groups.setdefault((failure.exception, place and (place.path, place.line)), []).append(test)
        chosen = set([test for row in zip_longest(*groups.values()) for test in row if test][:MAX_TRACED_TESTS])
        return [test for test in self._failures if test in chosen]

    def _fails_as_before(self, test: str) -> bool:
        failure, result = self._failures.get(test), self.baseline.tests[test]
        if failure is None:
            return False
        exceptions = {failure.exception, result.exception}
        return len(exceptions) == 1 or exceptions <= _KILLED or not result.exception or self.all_tests is None

    def trace(self, tests: list[str] | None, seconds: float) -> JobResult:
        job = Job(tests, self._long_timeout, trace=True, exhaustive=True)
        return self._servers.run(job, self._starts[:1], seconds)

    def _long_timeout(self, test: str) -> float:
        failure = self._failures.get(test)
        if failure and failure.exception in _KILLED:
            return 2 * MIN_TIMEOUT
        return max(3.0, 0 if self.failed_run.killed and test else 3 * self.failed_run.seconds)

    def _timeout(self, test: str) -> float:
        if test not in self._durations:
            return self._long_timeout(test)
        if self._failures[test].exception in _KILLED:
            return MIN_TIMEOUT
        # Whichever test comes first pays for the fixtures that they share.
        first = next(iter(self.baseline.tests.values())).seconds
        return max(MIN_TIMEOUT, 4 * (self._durations[test] + first))

    def run(
        self,
        edits: Sequence[Edit],
        tests: list[str] | None,
        *,
        on_import: bool = False,
        long_timeout: bool = False,
        trace: bool = False,
    ) -> JobResult | None:
        """None if the edited code does not compile. With `on_import` the project is imported anew."""
        checkpoint, key = self.session.checkpoint, self._key(edits, tests, on_import, long_timeout, trace)
        if checkpoint and key in checkpoint.earlier:
            return msgspec.convert(checkpoint.earlier[key], JobResult)
        if not (result := self._ahead.pop((key, *(tests or ())), None)):
            if not (job := self._job(edits, tests, on_import=on_import, long_timeout=long_timeout, trace=trace)):
                return None
            result = self._servers.run(*job)
            self.clock.left()  # A result that the time limit cut short means nothing.
        if checkpoint and self.session.redact(ids := "\n".join(result.tests)) == ids:
            checkpoint.store(key, result)
        return result

    def run_ahead(self, mutants: Iterable[Mutant], *, on_import: bool) -> None:
        """Tries the first few side by side, unless the first has been. `run` takes a result only for the very job."""
        if (width := self._servers.width) == 1:
            return
        checkpoint, jobs = self.session.checkpoint, {}
        for mutant in islice(mutants, TRIALS_AHEAD * width):
            tests = self.failing_at(mutant.path, mutant.line)
            key = self._key(mutant.edits, tests, on_import, False, False)
            if (key, *(tests or ())) in self._ahead or (checkpoint and key in checkpoint.earlier):
                job = None
            else:
                job = self._job(mutant.edits, tests, on_import=on_import)
            if job:
                jobs[key, *(tests or ())] = job
            elif not jobs:
                return
        results = self._servers.run_all(list(jobs.values()))
        self.clock.left()
        self._ahead = dict(zip(jobs, results, strict=True)) if results else {}

    def _key(self, edits: Sequence[Edit], tests: list[str] | None, *options: bool) -> str:
        """The order of the tests changes as the search learns, and does not change whether all pass."""
        trial = (self._fingerprint, edits, tests and sorted(tests), *options)
        return f"trial {digest(repr(trial).encode(errors='replace'))[:24]}"

    def _job(
        self,
        edits: Sequence[Edit],
        tests: list[str] | None,
        *,
        on_import: bool,
        long_timeout: bool = False,
        trace: bool = False,
    ) -> tuple[Job, list[Start]] | None:
        project = self.session.project
        try:
            edited = edited_sources(project, edits)
        except UnreadableError:
            return None
        functions = None if on_import else edited_functions(project, edits)
        sources = {path: source.text for path, source in edited.items()}
        if not all(map(compiles, [new for _, _, new in functions] if functions else sources.values())):
            return None
        job = Job(tests, self._long_timeout if long_timeout else self._timeout, sources, functions or (), trace)
        return job, [start for start in self._starts if start != "collected" or functions]

    def fails_again(self) -> bool:
        result = self._servers.run(Job(self.failing, self._timeout), self._starts[:1])
        return not all_passed(result)

    def needs_only_a_fork(self, edits: Sequence[Edit]) -> bool:
        return self._starts[0] == "collected" and bool(edited_functions(self.session.project, edits))

    def is_unreliable(self, failed: Sequence[str], tests: list[str]) -> bool:
        """Whether tests that passed for the user fail here even with no edit. They are not run again."""
        suspected = [test for test in failed if test and test not in self._failures and test not in self._reliable]
        if not suspected:
            return False
        job = Job(tests, self._long_timeout, exhaustive=True)
        result = self._servers.run(job, self._starts[:1])
        self._reliable.update(result.passed)
        broken = set(result.failed) - self._failures.keys()
        self.all_tests = [test for test in self.all_tests or () if test not in broken]
        return not broken.isdisjoint(suspected)

    def failing_at(self, path: str, line: int) -> list[str] | None:
        """The failing tests, led by one that runs this line, so that a partial repair is noticed."""
        if self._in_order or not self.failing:
            return self.failing
        lead = next((test for test in self.failing if line in self.baseline.lines.get(test, {}).get(path, ())), None)
        return list(dict.fromkeys([lead or self.failing[0], *self.failing]))

    def reorder_tests(self, result: JobResult) -> None:
        """The test that killed one mutant is the likeliest to kill the next, so it goes first."""
        if self.failing and not self._in_order and result.failed and result.failed[0] in self.failing:
            self.failing.insert(0, self.failing.pop(self.failing.index(result.failed[0])))

    def close(self) -> None:
        self._servers.close()


def all_passed(result: JobResult | None) -> bool:
    return bool(result and result.ending == "finished" and result.passed and not result.failed)


def _file(test: str) -> str:
    return test.partition("::")[0] if "::" in test or test.endswith(".py") else test.rsplit(".", 2)[0]
