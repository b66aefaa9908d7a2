"""One search for all the failing tests of a command: reproduce, localise the fault, generate mutants, validate them."""

from collections.abc import Iterator
from itertools import islice

from heal_action.analysis.syntax_tree import line_range
from heal_action.core.records import CommandRun
from heal_action.diagnose.context import Context
from heal_action.diagnose.exception_kinds import classified
from heal_action.execute.fork_server import merged
from heal_action.project.project import is_test
from heal_action.search import bisection
from heal_action.search.candidates import MutantGenerator
from heal_action.search.intent import Intent
from heal_action.search.localization import Coverage, Suspect, rank
from heal_action.search.lookups import function_at
from heal_action.search.mutant import Mutant
from heal_action.search.mutant_runner import MutantRunner, OutOfTimeError
from heal_action.search.suspect_change import SuspectChange
from heal_action.search.validation import FlakyTestError, PlausiblePatch, Validator

FIRST_ROUND_MUTANTS, FIRST_ROUND_SCORE = 80, 0.1
"""So many, at lines this suspicious, are tried before the passing tests are traced, which is slow."""
MAX_MUTANTS = 3000
MAX_UNVALIDATED = 3


class FaultSearch:
    def __init__(self, context: Context, run: CommandRun) -> None:
        self._session, self._project, self._run = context.session, context.project, run
        self._failures = list(map(classified, run.failures.values()))
        self._runner = MutantRunner(context, run)
        self._coverage = Coverage()
        self._patches = self._search()
        self._next: PlausiblePatch | None = None
        self.change = SuspectChange.of(self._project)
        self.validator = Validator(self._runner, Intent(self._runner, self.change, {}))
        self.notes: list[str] = []
        self.is_explained = False

    def suspects(self) -> list[Suspect]:
        return rank(self._project, self.change, self._failures, self._coverage)

    def peek(self) -> PlausiblePatch | None:
        """The best patch that has not been taken. No test is running when this returns."""
        if not self._next:
            try:
                with self._runner.clock.running():
                    self._next = next(self._patches, None)
            except OutOfTimeError:
                resume = ", or run `heal fix --resume`," * bool(self._session.checkpoint)
                self.notes.append(f"The search ran out of time. Raise --search-time{resume} to let it go on.")
            except FlakyTestError:
                self.notes.append("The tests do not fail in the same way each time, so no edit is suggested.")
            finally:
                self._runner.close()
        return self._next

    def take(self) -> None:
        self._next, self.validator.had_false_positive = None, True

    def _search(self) -> Iterator[PlausiblePatch]:
        self._session.log.doing("repair", "search", "Locating the fault")
        is_test_run = self._run.outcomes or any("pytest" in word for word in self._run.command.argv)
        if not is_test_run or not self._runner.reproduce():
            if self._run.outcomes and self._runner.baseline.tests:
                raise FlakyTestError
            yield from self._unvalidated_reverts()
            return
        lines = self._runner.baseline.lines
        failing = [lines.get(test, {}) for test in self._runner.baseline.failed if test in self._run.failures]
        on_import = lines.get("", {})
        self._coverage = Coverage([on_import] if self._runner.fails_on_import else failing, (), on_import)
        self._bisect()
        intent = Intent(self._runner, self.change, merged(self._coverage.failing))
        validator = self.validator = Validator(self._runner, intent)
        generator, suspects = MutantGenerator(self._project, self.change, self._failures), self.suspects()
        # A lost statement or a replaced token is the usual cause, and such reverts are cheap to generate.
        yield from validator.validate([mutant for mutant in generator.reverts(suspects) if mutant.cost < 0.5])
        if self.change.code:
            likeliest = [suspect for suspect in suspects if suspect.score >= FIRST_ROUND_SCORE]
            yield from validator.validate(generator.mutants(likeliest)[:FIRST_ROUND_MUTANTS])
        if not validator.should_stop:
            self._trace_passing_tests()
            mutants = generator.mutants(self.suspects())[:MAX_MUTANTS]
            yield from validator.validate(mutants)
            yield from validator.validate(list(filter(self._runs_on_import, mutants)), on_import=True)
            yield from validator.retry_near_misses()
            yield from validator.validate_pairs(mutants)

    def _unvalidated_reverts(self) -> Iterator[PlausiblePatch]:
        """A command that the fork server cannot run gets only the likeliest reverts, and the judge tries those."""
        mutants = MutantGenerator(self._project, self.change, self._failures).reverts(self.suspects())
        intent = Intent(self._runner, self.change, {})
        allowed = (mutant for mutant in mutants if mutant.cost < 3 and not intent.objection(mutant))
        return map(PlausiblePatch, islice(allowed, MAX_UNVALIDATED))

    def _bisect(self) -> None:
        """Blames an earlier commit, unless the change touches a test or a file that the failing tests run."""
        involved = {*self._coverage.on_import, *merged(self._coverage.failing)}
        if any(path in involved or is_test(path) for path in self.change.before):
            return
        try:
            self.change = bisection.breaking_change(self._runner)
        except bisection.CannotBisectError as error:
            self.notes += filter(None, [str(error)])

    def _trace_passing_tests(self) -> None:
        if passing := self._runner.passing:
            self._session.log.doing("repair", "search", "Tracing the passing tests")
            result = self._runner.trace(passing, self._runner.clock.left() / 4)
            self._coverage = self._coverage._replace(passing=[lines for test, lines in result.lines.items() if test])

    def _runs_on_import(self, mutant: Mutant) -> bool:
        function = function_at(self._project.source(mutant.path), mutant.line)
        body = range(function.body[0].lineno, line_range(function).stop) if function else ()
        imported = self._coverage.on_import.get(mutant.path, set())
        return not self._runner.fails_on_import and not imported.isdisjoint(body)
