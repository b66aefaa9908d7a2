"""One search for all the failing tests of a command: reproduce, rank, then try guesses from the likeliest down."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from heal_action.execute.screen import Lines, Screening
from heal_action.records import CommandRun, Edit
from heal_action.repair.base import Context
from heal_action.repair.logic import bisection
from heal_action.repair.logic.change import Change
from heal_action.repair.logic.guess import Guess
from heal_action.repair.logic.intent import Intent, Objection, Witnesses
from heal_action.repair.logic.outline import lines_of, outline
from heal_action.repair.logic.pool import Pool
from heal_action.repair.logic.ranking import Coverage, Suspect, rank
from heal_action.repair.logic.trials import Clock, OutOfTimeError, Trials, is_green
from heal_action.workspace.diffs import overlap

FIRST_GUESSES, FIRST_SCORE = 80, 0.1
"""So many, at lines this suspicious, come before tracing the passing tests, which costs more than a run of them."""
MOST_GUESSES = 3000
MOST_RIVALS_TRIED = 8
RIVAL_MARGIN = 1.5
MOST_SECOND_CHANCES = 3
MOST_PARTNERS = 150
MOST_UNSCREENED = 3
REPEATS = 5


class _ByChanceError(Exception):
    """The same code gave two results, so any edit might look right."""


class Survivor(NamedTuple):
    guess: Guess
    rivals: Sequence[Guess] = ()
    """Others that pass the failing tests."""


class Inquiry:
    def __init__(self, context: Context, run: CommandRun) -> None:
        self._context, self.run = context, run
        self._project, self._failures = context.project, list(run.failures.values())
        self._clock = Clock(context.session, reserve=0 if run.killed else 2 * run.seconds)
        self._trials = Trials(context, run, self._clock)
        self.change = Change.of(self._project)
        self._coverage = Coverage()
        self._tried: set[tuple[tuple[Edit, ...], bool]] = set()
        self._verdicts: dict[Guess, Screening | None] = {}
        self._slow: list[Guess] = []
        self._stream = self._search()
        self.survivor: Survivor | None = None
        """The latest, until it is taken."""
        self.withheld: list[tuple[Guess, Objection]] = []
        """They pass the tests, and go against the author."""
        self.partial: dict[Guess, int] = {}
        """Guesses that mend some of the failing tests, with how many."""
        self.remarks: list[str] = []
        self.is_explained = False
        self._was_wrong = False

    @property
    def attempts(self) -> int:
        return len(self._verdicts)

    def suspects(self) -> list[Suspect]:
        return rank(self._project, self.change, self._failures, self._coverage)

    def peek(self) -> Survivor | None:
        """The best guess that has not been taken. No trial is running when this returns."""
        if not self.survivor:
            try:
                with self._clock.running():
                    self.survivor = next(self._stream, None)
            except OutOfTimeError:
                self.remarks.append("The search ran out of time. Raise --search-time to let it go on.")
            except _ByChanceError:
                self.remarks.append("The tests do not fail in the same way each time, so nothing was guessed.")
            finally:
                self._trials.close()
        return self.survivor

    def take(self) -> None:
        self.survivor, self._was_wrong = None, True

    def _search(self) -> Iterator[Survivor]:
        self._say("Looking for the culprit")
        is_test_run = self.run.outcomes or any("pytest" in word for word in self.run.command.argv)
        if not is_test_run or not self._trials.reproduce():
            if self._trials.control.tests:
                raise _ByChanceError
            yield from self._unscreened()
            return
        lines = self._trials.control.lines
        failing = [lines.get(test, {}) for test in self._trials.control.failed if test in self.run.failures]
        on_import = lines.get("", {})
        self._coverage = Coverage([on_import] if self._trials.fails_on_import else failing, (), on_import)
        self._bisect()
        pool = Pool(self._project, self.change, self._failures)
        suspects = self.suspects()
        # What was lost or exchanged is the usual culprit, and costs nothing to think of.
        yield from self._sift([guess for guess in pool.reversals(suspects) if guess.cost < 0.5])
        if self.change.code:
            yield from self._sift(
                pool.guesses([each for each in suspects if each.score >= FIRST_SCORE])[:FIRST_GUESSES]
            )
        if not self.is_settled:
            self._trace_passing_tests()
            guesses = pool.guesses(self.suspects())[:MOST_GUESSES]
            yield from self._sift(guesses)
            yield from self._sift([guess for guess in guesses if self._runs_on_import(guess)], on_import=True)
            yield from self._second_chances()
            yield from self._pairs(guesses)

    def _say(self, message: str) -> None:
        self._context.session.log.doing("repair", "search", message)

    def _unscreened(self) -> Iterator[Survivor]:
        """A command that cannot be screened gets only the likeliest reversals, and the judge tries those."""
        guesses = Pool(self._project, self.change, self._failures).reversals(self.suspects())
        fit = (guess for guess in guesses if guess.cost < 3 and not self._intent.objection(guess))
        yield from map(Survivor, islice(fit, MOST_UNSCREENED))

    def _bisect(self) -> None:
        if any(path.endswith(".py") for path in self.change.before):
            return
        launch = self._trials.launch()._replace(tests=self._trials.failing)
        try:
            self.change = bisection.breaking_change(self._context.session, self.run, launch, self._clock)
        except bisection.CannotBisectError as error:
            self.remarks += filter(None, [str(error)])

    def _trace_passing_tests(self) -> None:
        if passing := self._trials.passing:
            self._say("Tracing the passing tests")
            seen = self._trials.trace(passing, self._clock.left() / 4)
            self._coverage = self._coverage._replace(passing=[lines for test, lines in seen.lines.items() if test])

    @cached_property
    def _intent(self) -> Intent:
        trials = self._trials

        def passes_with(edits: Sequence[Edit]) -> bool:
            return is_green(trials.run(edits, trials.failing, on_import=True, patient=True))

        def run_with(edits: Sequence[Edit]) -> Lines:
            seen = trials.run(edits, trials.everything, patient=True, trace=True)
            return _merged(list(seen.lines.values()) if seen else [])

        def run_by_new_tests() -> Lines:
            tests = [test for test in trials.passing if self.change.wrote_test(test)]
            traced = trials.trace(tests, self._clock.left() / 4).lines if tests and trials.control.tests else {}
            return _merged([lines for test, lines in traced.items() if test])

        ran = _merged(self._coverage.failing)
        return Intent(
            self._project, self.change, self.run.failures, ran, Witnesses(passes_with, run_with, run_by_new_tests)
        )

    @property
    def is_settled(self) -> bool:
        """The change is deliberate, so there is nothing to look for."""
        return any(objection.deliberate for _, objection in self.withheld)

    def _runs_on_import(self, guess: Guess) -> bool:
        function = outline(self._project.source(guess.path)).function_at(guess.line)
        body = range(function.body[0].lineno, lines_of(function).stop) if function else ()
        return not self._trials.fails_on_import and not self._coverage.on_import.get(guess.path, set()).isdisjoint(body)

    def _sift(self, guesses: Sequence[Guess], *, on_import: bool = False) -> Iterator[Survivor]:
        for at, guess in enumerate(guesses):
            if self.is_settled:
                return
            # Once the author's own line is in dispute, an edit elsewhere would only offset it.
            is_beside_the_point = self.withheld and guess.kind == "variation" and not self._is_written(guess)
            if (guess.edits, on_import) in self._tried or is_beside_the_point:
                continue
            self._tried.add((guess.edits, on_import))
            if self._passes(guess, on_import=on_import) and self._is_fit(guess):
                self._rule_out_chance(guess)
                rivals = [] if on_import else self._rivals(guess, guesses[at + 1 :])
                if self._keeps_the_rest(guess, on_import=on_import, thorough=bool(rivals)):
                    yield Survivor(guess, rivals)

    def _is_written(self, guess: Guess) -> bool:
        return guess.line in self.change.written(guess.path)

    def _rule_out_chance(self, guess: Guess) -> None:
        """Among hundreds of guesses, a flaky test is sure to pass one."""
        trials = self._trials
        seconds = sum(result.seconds for result in trials.control.tests.values())
        is_cheap = trials.is_quick(guess.edits) and not self.run.killed and seconds < 5
        # The more tests must all pass by chance, the less likely that is.
        for _ in range(REPEATS // len(self._failures) if is_cheap else 0):
            if not trials.fails_again():
                raise _ByChanceError

    def _passes(self, guess: Guess, *, on_import: bool = False, patient: bool = False) -> bool:
        """Whether it mends the failing tests."""
        trials, known = self._trials, guess._replace(cost=0)
        if known in self._verdicts and not on_import and not patient:
            return is_green(self._verdicts[known])
        if self.attempts % 50 == 0:
            self._say(f"Trying small edits: {self.attempts} so far")
        tests = trials.failing_at(guess.path, guess.line)
        seen = self._verdicts[known] = trials.run(guess.edits, tests, on_import=on_import, patient=patient)
        if seen and not is_green(seen):
            trials.learn(seen)
            mended = [t for t, result in seen.tests.items() if result.outcome == "passed" and t in self.run.failures]
            if mended or self._gets_further(seen):
                self.partial[guess] = len(mended)
            if seen.ending == "stopped" and not patient:
                self._slow.append(guess)
        return is_green(seen)

    def _gets_further(self, seen: Screening) -> bool:
        """A crash has given way to another of its kind, further down."""
        for test in seen.failed:
            was, now = self._trials.control.tests.get(test), seen.tests[test]
            if was and (was.exception, was.path) == (now.exception, now.path) and now.line > was.line:
                return True
        return False

    def _is_fit(self, guess: Guess) -> bool:
        if objection := self._intent.objection(guess):
            self.withheld.append((guess, objection))
        return not objection

    def _rivals(self, best: Guess, later: Sequence[Guess]) -> list[Guess]:
        outcome = _result(self._context, best)
        near = [
            each for each in later if each.cost < best.cost + RIVAL_MARGIN and not set(each.edits) < set(best.edits)
        ]
        rivals = []
        with suppress(OutOfTimeError):
            for each in near[:MOST_RIVALS_TRIED]:
                if self._trials.is_quick(each.edits) and self._passes(each) and not self._intent.objection(each):
                    rivals += [each] * (_result(self._context, each) != outcome)
        return rivals

    def _keeps_the_rest(self, guess: Guess, *, on_import: bool = False, thorough: bool = False) -> bool:
        """The judge runs the whole suite anyway, so here that is worth it only when there is cause for doubt."""
        trials = self._trials
        tests = trials.everything if thorough or self._was_wrong else trials.neighbours
        if not tests or set(tests) <= set(trials.failing or ()):
            return True
        try:
            seen = trials.run(guess.edits, tests, on_import=on_import, patient=True)
        except OutOfTimeError:
            return True
        if not seen or is_green(seen):
            return True
        self._was_wrong = True
        return trials.is_unreliable(seen.failed, tests)

    def _second_chances(self) -> Iterator[Survivor]:
        """A test that failed early may need longer to pass, or need the tests before it."""
        for guess in self._slow[:MOST_SECOND_CHANCES]:
            if self._passes(guess, patient=True) and self._is_fit(guess) and self._keeps_the_rest(guess):
                yield Survivor(guess)
        for guess in self._most_promising():
            if is_green(self._trials.run(guess.edits, self._trials.everything, patient=True)) and self._is_fit(guess):
                yield Survivor(guess)

    def _most_promising(self) -> list[Guess]:
        return [] if self.is_settled else sorted(self.partial, key=lambda each: each.cost)[:MOST_SECOND_CHANCES]

    def _pairs(self, guesses: Sequence[Guess]) -> Iterator[Survivor]:
        """Two faults at once. The first edit must already help on its own."""
        for first in self._most_promising():
            if self._intent.objection(first):
                continue
            others = (
                guess
                for guess in guesses
                if (guess.path, guess.line) != (first.path, first.line)
                and not any(overlap(one, other) for one in first.edits for other in guess.edits)
            )
            for second in islice(others, MOST_PARTNERS):
                pair = _both(first, second)
                fit = is_green(self._trials.run(pair.edits, self._trials.failing)) and not self._intent.objection(
                    second
                )
                if fit and self._is_fit(pair) and self._keeps_the_rest(pair, thorough=True):
                    yield Survivor(pair)


def _both(first: Guess, second: Guess) -> Guess:
    return first._replace(
        edits=first.edits + second.edits,
        summary=f"{first.summary}, and {second.summary[0].lower()}{second.summary[1:]}",
        kind=first.kind if first.kind == second.kind else "variation",
        evidence=first.evidence + second.evidence,
    )


def _result(context: Context, guess: Guess) -> list[str]:
    return [context.project.source(path).edited(guess.edits).text for path in sorted({e.path for e in guess.edits})]


def _merged(tests: Sequence[Lines]) -> Lines:
    merged: Lines = {}
    for lines in tests:
        for path, numbers in lines.items():
            merged.setdefault(path, set()).update(numbers)
    return merged
