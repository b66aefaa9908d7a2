"""Lets through the guesses that mend the failing tests, lose no other, and do not go against the author."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from heal_action.core.records import CommandRun, Edit
from heal_action.diagnose.context import Context
from heal_action.execute.fork_server import Lines, Screening
from heal_action.project.diffs import overlap
from heal_action.search.intent import Intent, Objection, Witnesses
from heal_action.search.mutant import Guess
from heal_action.search.suspect_change import Change
from heal_action.search.trials import Clock, OutOfTimeError, Trials, is_green

MOST_RIVALS_TRIED = 8
RIVAL_MARGIN = 1.5
MOST_SECOND_CHANCES = 3
MOST_PARTNERS = 150
REPEATS = 5


class ByChanceError(Exception):
    """The same code gave two results, so any edit might look right."""


class Survivor(NamedTuple):
    guess: Guess
    rivals: Sequence[Guess] = ()
    """Others that pass the failing tests."""


class CandidateFilter:
    def __init__(
        self, context: Context, run: CommandRun, trials: Trials, clock: Clock, change: Change, ran: Lines
    ) -> None:
        """`ran` is what the failing tests run."""
        self._context, self._run, self._trials = context, run, trials
        self._clock, self._change, self._ran = clock, change, ran
        self._tried: set[tuple[tuple[Edit, ...], bool]] = set()
        self._verdicts: dict[Guess, Screening | None] = {}
        self._slow: list[Guess] = []
        self.withheld: list[tuple[Guess, Objection]] = []
        """They pass the tests, and go against the author."""
        self.partial: dict[Guess, int] = {}
        """Guesses that mend some of the failing tests, with how many."""
        self.was_wrong = False
        """A guess has mended the failing tests and still been turned down."""

    @property
    def attempts(self) -> int:
        return len(self._verdicts)

    @cached_property
    def _new_tests(self) -> list[str]:
        return [test for test in self._trials.passing if self._change.wrote_test(test)]

    @cached_property
    def intent(self) -> Intent:
        trials = self._trials

        def passes_with(edits: Sequence[Edit]) -> bool:
            return is_green(trials.run(edits, trials.failing, on_import=True, patient=True))

        def run_with(edits: Sequence[Edit]) -> Lines:
            seen = trials.run(edits, trials.everything, patient=True, trace=True)
            return merged(list(seen.lines.values()) if seen else [])

        def run_by_new_tests() -> Lines:
            tests = self._new_tests
            traced = trials.trace(tests, self._clock.left() / 4).lines if tests and trials.control.tests else {}
            return merged([lines for test, lines in traced.items() if test])

        return Intent(
            self._context.project,
            self._change,
            self._run.failures,
            self._ran,
            Witnesses(passes_with, run_with, run_by_new_tests),
        )

    @property
    def is_settled(self) -> bool:
        """The author has said that the change is meant."""
        return any(objection.deliberate for _, objection in self.withheld)

    @property
    def is_futile(self) -> bool:
        """With new tests it is not: an edit that contents both them and the old ones shows that none is stale."""
        return self.is_settled and not self._new_tests

    def sift(self, guesses: Sequence[Guess], *, on_import: bool = False) -> Iterator[Survivor]:
        for at, guess in enumerate(guesses):
            if self.is_futile:
                return
            if (guess.edits, on_import) in self._tried or self._is_beside_the_point(guess):
                continue
            self._tried.add((guess.edits, on_import))
            if self._passes(guess, on_import=on_import) and self._is_fit(guess):
                self._rule_out_chance(guess)
                rivals = [] if on_import else self._rivals(guess, guesses[at + 1 :])
                if self._keeps_the_rest(guess, on_import=on_import, thorough=bool(rivals)):
                    yield Survivor(guess, rivals)

    def _is_beside_the_point(self, guess: Guess) -> bool:
        """Once the author's own line is in dispute, an edit elsewhere would only offset it."""
        in_dispute = bool(self.withheld) and self.intent.tests_merely_disagree
        return in_dispute and guess.kind == "variation" and guess.line not in self._change.written(guess.path)

    def _rule_out_chance(self, guess: Guess) -> None:
        """Among hundreds of guesses, a flaky test is sure to pass one."""
        trials = self._trials
        seconds = sum(result.seconds for result in trials.control.tests.values())
        is_cheap = trials.is_quick(guess.edits) and not self._run.killed and seconds < 5
        # The more tests must all pass by chance, the less likely that is.
        for _ in range(REPEATS // len(self._run.failures) if is_cheap else 0):
            if not trials.fails_again():
                raise ByChanceError

    def _passes(self, guess: Guess, *, on_import: bool = False, patient: bool = False) -> bool:
        """Whether it mends the failing tests."""
        trials, known = self._trials, guess._replace(cost=0)
        if known in self._verdicts and not on_import and not patient:
            return is_green(self._verdicts[known])
        if self.attempts % 50 == 0:
            self._context.session.log.doing("repair", "search", f"Trying small edits: {self.attempts} so far")
        tests = trials.failing_at(guess.path, guess.line)
        seen = self._verdicts[known] = trials.run(guess.edits, tests, on_import=on_import, patient=patient)
        if seen and not is_green(seen):
            trials.learn(seen)
            mended = [t for t, result in seen.tests.items() if result.outcome == "passed" and t in self._run.failures]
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
        if objection := self.intent.objection(guess):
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
                if self._trials.is_quick(each.edits) and self._passes(each) and not self.intent.objection(each):
                    rivals += [each] * (_result(self._context, each) != outcome)
        return rivals

    def _keeps_the_rest(self, guess: Guess, *, on_import: bool = False, thorough: bool = False) -> bool:
        """The judge runs the whole suite anyway, so here that is worth it only when there is cause for doubt."""
        trials = self._trials
        tests = trials.everything if thorough or self.was_wrong else trials.neighbours
        if not tests or set(tests) <= set(trials.failing or ()):
            return True
        try:
            seen = trials.run(guess.edits, tests, on_import=on_import, patient=True)
        except OutOfTimeError:
            return True
        if not seen or is_green(seen):
            return True
        self.was_wrong = True
        return trials.is_unreliable(seen.failed, tests)

    def second_chances(self) -> Iterator[Survivor]:
        """A test that failed early may need longer to pass, or need the tests before it."""
        for guess in self._slow[:MOST_SECOND_CHANCES]:
            if self._passes(guess, patient=True) and self._is_fit(guess) and self._keeps_the_rest(guess):
                yield Survivor(guess)
        for guess in self._most_promising():
            if is_green(self._trials.run(guess.edits, self._trials.everything, patient=True)) and self._is_fit(guess):
                yield Survivor(guess)

    def _most_promising(self) -> list[Guess]:
        return [] if self.is_futile else sorted(self.partial, key=lambda each: each.cost)[:MOST_SECOND_CHANCES]

    def pairs(self, guesses: Sequence[Guess]) -> Iterator[Survivor]:
        """Two faults at once. The first edit must already help on its own."""
        for first in self._most_promising():
            if self.intent.objection(first):
                continue
            others = (
                guess
                for guess in guesses
                if (guess.path, guess.line) != (first.path, first.line)
                and not any(overlap(one, other) for one in first.edits for other in guess.edits)
            )
            for second in islice(others, MOST_PARTNERS):
                pair = _both(first, second)
                fit = is_green(self._trials.run(pair.edits, self._trials.failing)) and not self.intent.objection(second)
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


def merged(tests: Sequence[Lines]) -> Lines:
    merged: Lines = {}
    for lines in tests:
        for path, numbers in lines.items():
            merged.setdefault(path, set()).update(numbers)
    return merged
