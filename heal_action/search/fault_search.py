"""One search for all the failing tests of a command: reproduce, rank, then try guesses from the likeliest down."""

from collections.abc import Iterator
from itertools import islice

from heal_action.core.records import CommandRun
from heal_action.diagnose.context import Context
from heal_action.project.project import is_test
from heal_action.search import bisection
from heal_action.search.candidate_filter import ByChanceError, CandidateFilter, Survivor, merged
from heal_action.search.candidates import Pool
from heal_action.search.localization import Coverage, Suspect, rank
from heal_action.search.mutant import Guess
from heal_action.search.outline import lines_of, outline
from heal_action.search.suspect_change import Change
from heal_action.search.trials import Clock, OutOfTimeError, Trials

FIRST_GUESSES, FIRST_SCORE = 80, 0.1
"""So many, at lines this suspicious, come before tracing the passing tests, which costs more than a run of them."""
MOST_GUESSES = 3000
MOST_UNSCREENED = 3


class FaultSearch:
    def __init__(self, context: Context, run: CommandRun) -> None:
        self._context, self.run = context, run
        self._project, self._failures = context.project, list(run.failures.values())
        self._clock = Clock(context.session, reserve=0 if run.killed else 2 * run.seconds)
        self._trials = Trials(context, run, self._clock)
        self.change = Change.of(self._project)
        self._coverage = Coverage()
        self.sieve = CandidateFilter(context, run, self._trials, self._clock, self.change, {})
        self._stream = self._search()
        self.survivor: Survivor | None = None
        """The latest, until it is taken."""
        self.remarks: list[str] = []
        self.is_explained = False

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
            except ByChanceError:
                self.remarks.append("The tests do not fail in the same way each time, so nothing was guessed.")
            finally:
                self._trials.close()
        return self.survivor

    def take(self) -> None:
        self.survivor, self.sieve.was_wrong = None, True

    def _search(self) -> Iterator[Survivor]:
        self._say("Looking for the culprit")
        is_test_run = self.run.outcomes or any("pytest" in word for word in self.run.command.argv)
        if not is_test_run or not self._trials.reproduce():
            if self.run.outcomes and self._trials.control.tests:
                raise ByChanceError
            yield from self._unscreened()
            return
        lines = self._trials.control.lines
        failing = [lines.get(test, {}) for test in self._trials.control.failed if test in self.run.failures]
        on_import = lines.get("", {})
        self._coverage = Coverage([on_import] if self._trials.fails_on_import else failing, (), on_import)
        self._bisect()
        ran = merged(self._coverage.failing)
        sieve = self.sieve = CandidateFilter(self._context, self.run, self._trials, self._clock, self.change, ran)
        pool, suspects = Pool(self._project, self.change, self._failures), self.suspects()
        # What was lost or exchanged is the usual culprit, and costs nothing to think of.
        yield from sieve.sift([guess for guess in pool.reversals(suspects) if guess.cost < 0.5])
        if self.change.code:
            likeliest = [each for each in suspects if each.score >= FIRST_SCORE]
            yield from sieve.sift(pool.guesses(likeliest)[:FIRST_GUESSES])
        if not sieve.is_futile:
            self._trace_passing_tests()
            guesses = pool.guesses(self.suspects())[:MOST_GUESSES]
            yield from sieve.sift(guesses)
            yield from sieve.sift([guess for guess in guesses if self._runs_on_import(guess)], on_import=True)
            yield from sieve.second_chances()
            yield from sieve.pairs(guesses)

    def _say(self, message: str) -> None:
        self._context.session.log.doing("repair", "search", message)

    def _unscreened(self) -> Iterator[Survivor]:
        """A command that cannot be screened gets only the likeliest reversals, and the judge tries those."""
        guesses = Pool(self._project, self.change, self._failures).reversals(self.suspects())
        fit = (guess for guess in guesses if guess.cost < 3 and not self.sieve.intent.objection(guess))
        yield from map(Survivor, islice(fit, MOST_UNSCREENED))

    def _bisect(self) -> None:
        """Unless the change has a part in what the failing tests run."""
        involved = {*self._coverage.on_import, *merged(self._coverage.failing)}
        if any(path in involved or is_test(path) for path in self.change.before):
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

    def _runs_on_import(self, guess: Guess) -> bool:
        function = outline(self._project.source(guess.path)).function_at(guess.line)
        body = range(function.body[0].lineno, lines_of(function).stop) if function else ()
        return not self._trials.fails_on_import and not self._coverage.on_import.get(guess.path, set()).isdisjoint(body)
