"""Runs guesses against the tests of one failing command, as cheaply as the suite allows."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import zip_longest
from weakref import WeakKeyDictionary

from heal_action.core.errors import UnreadableError
from heal_action.core.records import CommandRun, Edit
from heal_action.diagnose.context import Context
from heal_action.execute.fork_server import STARTS, Job, Launch, Screen, Screening, Start, TestResult
from heal_action.execute.session import Session
from heal_action.search.function_swap import compiles, edited_functions

MOST_TRACED = 20
SHORTEST_LIMIT = 0.5
SLOW_SUITE_SECONDS = 20
MOST_FILES_OF_A_SLOW_SUITE = 10
_KILLED = {"Timeout", "MemoryLimit", "MemoryError", "Crash"}

_spent: WeakKeyDictionary[Session, float] = WeakKeyDictionary()


class OutOfTimeError(Exception):
    """`search-time` is spent."""


class Clock:
    """`search-time` is for the whole run, and the judge's time does not count."""

    def __init__(self, session: Session, reserve: float) -> None:
        self._session, self._reserve = session, reserve
        self._since = time.monotonic()

    @contextmanager
    def running(self) -> Iterator[None]:
        self._since = time.monotonic()
        try:
            yield
        finally:
            _spent[self._session] = _spent.get(self._session, 0) + time.monotonic() - self._since

    def left(self) -> float:
        """Raises `OutOfTimeError` if nothing is."""
        session = self._session
        spent = _spent.get(session, 0) + time.monotonic() - self._since
        seconds = min(session.settings.search_time - spent, session.budget.remaining - self._reserve)
        if seconds <= 0:
            raise OutOfTimeError
        return seconds


class Trials:
    def __init__(self, context: Context, run: CommandRun, clock: Clock) -> None:
        self._context, self._run, self._clock = context, run, clock
        self._screens: dict[Start, Screen] = {}
        self._starts = STARTS
        self._durations: dict[str, float] = {}
        self._sound: set[str] = set()
        self.everything = self._within_reach()
        """In the suite's own order; None if the tests could not be collected."""
        self.failing: list[str] | None = None
        """What a guess must pass first."""
        self._in_order = False
        self.control = Screening()
        """The failing tests, traced, with no edit."""

    def _within_reach(self) -> list[str] | None:
        run = self._run
        if not run.outcomes or "" in run.failures or any("._FailedTest." in test for test in run.failures):
            return None
        files = list(dict.fromkeys(map(_file, [*run.failures, *run.outcomes])))
        if run.seconds > SLOW_SUITE_SECONDS and not run.killed:
            files = files[: max(MOST_FILES_OF_A_SLOW_SUITE, len(set(map(_file, run.failures))))]
        kept = set(files)
        return [test for test, outcome in run.outcomes.items() if outcome != "skipped" and _file(test) in kept]

    @property
    def passing(self) -> list[str]:
        return [test for test in self.everything or () if test not in self._run.failures]

    @property
    def fails_on_import(self) -> bool:
        return self.everything is None or any(test.endswith(".py") and "::" not in test for test in self._run.failures)

    @property
    def neighbours(self) -> list[str]:
        """The tests in the files that have failures, in order."""
        files = set(map(_file, self._run.failures))
        return [test for test in self.everything or () if _file(test) in files]

    def launch(self) -> Launch:
        context, command = self._context, self._run.command
        argv, environment = context.runner.resolved(command), context.session.interpreter.environment
        return Launch(argv, context.project.root, command.cwd, environment, self.everything)

    def reproduce(self) -> bool:
        """Finds the cheapest way in which the tests fail as they did: alone, with their files, or after all others."""
        starts = STARTS[self.fails_on_import :] or STARTS
        ways: list[tuple[int, list[str] | None]] = [(0, self._sample()), (0, self.neighbours), (0, self.everything)]
        if self.everything is None:
            ways = [(0, None)]
        ways += [(at, ways[-1][1]) for at in range(1, len(starts))]
        for number, (at, tests) in enumerate(ways):
            if (at, tests) in ways[:number]:
                continue
            self._starts = starts[at:]
            self.control = self.trace(tests, self._clock.left())
            alike = [test for test in self.control.failed if self._is_as_before(test, self.control.tests[test])]
            if alike:
                self._durations = {test: self.control.tests[test].seconds for test in alike}
                self._in_order = number > 0 or self.fails_on_import
                untried = [test for test in self._run.failures if test not in self.control.tests]
                self.failing = tests if self._in_order else [*sorted(alike, key=self._durations.__getitem__), *untried]
                return True
        return False

    def _sample(self) -> list[str]:
        """Some from each way of failing."""
        groups: dict[object, list[str]] = {}
        for test, failure in self._run.failures.items():
            place = failure.place
            groups.setdefault((failure.exception, place and (place.path, place.line)), []).append(test)
        chosen = set([test for row in zip_longest(*groups.values()) for test in row if test][:MOST_TRACED])
        return [test for test in self._run.failures if test in chosen]

    def _is_as_before(self, test: str, result: TestResult) -> bool:
        failure = self._run.failures.get(test)
        if failure is None:
            return False
        exceptions = {failure.exception, result.exception}
        return len(exceptions) == 1 or exceptions <= _KILLED or not result.exception or self.everything is None

    def trace(self, tests: Sequence[str] | None, seconds: float) -> Screening:
        job = Job(tests, self._patient_limit, trace=True, exhaustive=True)
        return self._screen(self._starts[0]).run(job, min(seconds, self._clock.left()))

    def _patient_limit(self, test: str) -> float:
        failure = self._run.failures.get(test)
        if failure and failure.exception in _KILLED:
            return 2 * SHORTEST_LIMIT
        return max(3.0, 0 if self._run.killed and test else 3 * self._run.seconds)

    def _limit(self, test: str) -> float:
        if test not in self._durations:
            return self._patient_limit(test)
        if self._run.failures[test].exception in _KILLED:
            return SHORTEST_LIMIT
        # Whichever test comes first pays for the fixtures that they share.
        first = next(iter(self.control.tests.values())).seconds
        return max(SHORTEST_LIMIT, 4 * (self._durations[test] + first))

    def run(
        self,
        edits: Sequence[Edit],
        tests: Sequence[str] | None,
        *,
        on_import: bool = False,
        patient: bool = False,
        trace: bool = False,
    ) -> Screening | None:
        """None if the edited code does not compile. With `on_import` the project is imported anew."""
        project = self._context.project
        try:
            edited = {path: project.source(path).edited(edits) for path in {edit.path for edit in edits}}
        except UnreadableError:
            return None
        functions = None if on_import else edited_functions({path: project.source(path) for path in edited}, edits)
        sources = {path: source.text for path, source in edited.items()}
        if not all(map(compiles, [new for _, _, new in functions] if functions else sources.values())):
            return None
        job = Job(tests, self._patient_limit if patient else self._limit, sources, functions or (), trace)
        seen = Screening()
        for start in self._starts:
            if start != "collected" or functions:
                seen = self._screen(start).run(job, self._clock.left())
                if seen.ending != "unfit":
                    break
        self._clock.left()
        return seen

    def fails_again(self) -> bool:
        seen = self._screen(self._starts[0]).run(Job(self.failing, self._limit), self._clock.left())
        return not is_green(seen)

    def is_quick(self, edits: Sequence[Edit]) -> bool:
        """Whether a trial needs no more than a fork."""
        sources = {edit.path: self._context.project.source(edit.path) for edit in edits}
        return self._starts[0] == "collected" and bool(edited_functions(sources, edits))

    def is_unreliable(self, failed: Sequence[str], tests: Sequence[str]) -> bool:
        """Whether tests that passed for the user fail here even with no edit. They are not asked again."""
        suspected = [test for test in failed if test and test not in self._run.failures and test not in self._sound]
        if not suspected:
            return False
        job = Job(tests, self._patient_limit, exhaustive=True)
        seen = self._screen(self._starts[0]).run(job, self._clock.left())
        self._sound.update(test for test, result in seen.tests.items() if result.outcome == "passed")
        broken = set(seen.failed) - self._run.failures.keys()
        self.everything = [test for test in self.everything or () if test not in broken]
        return not broken.isdisjoint(suspected)

    def failing_at(self, path: str, line: int) -> list[str] | None:
        """The failing tests, led by one that runs this line, so that mending only some of them shows."""
        if self._in_order or not self.failing:
            return self.failing
        lead = next((test for test in self.failing if line in self.control.lines.get(test, {}).get(path, ())), None)
        return list(dict.fromkeys([lead or self.failing[0], *self.failing]))

    def learn(self, seen: Screening) -> None:
        """The test that felled one guess is the likeliest to fell the next."""
        if self.failing and not self._in_order and seen.failed and seen.failed[0] in self.failing:
            self.failing.insert(0, self.failing.pop(self.failing.index(seen.failed[0])))

    def _screen(self, start: Start) -> Screen:
        if start not in self._screens:
            self._screens[start] = Screen(self._context.session, self.launch(), start)
        return self._screens[start]

    def close(self) -> None:
        for screen in self._screens.values():
            screen.close()


def is_green(seen: Screening | None) -> bool:
    passed = seen and any(result.outcome == "passed" for result in seen.tests.values())
    return bool(seen and passed and seen.ending == "finished" and not seen.failed)


def _file(test: str) -> str:
    return test.partition("::")[0] if "::" in test or test.endswith(".py") else test.rsplit(".", 2)[0]
