"""Finds the plausible mutants: they pass the failing tests, break no other, and respect the author's intent."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from heal_action.core.records import Edit
from heal_action.execute.fork_server import JobResult
from heal_action.project.diffs import overlap
from heal_action.project.project import Project
from heal_action.search.intent import Intent, Objection
from heal_action.search.mutant import Mutant, edited_sources
from heal_action.search.mutant_runner import MutantRunner, OutOfTimeError, all_passed

MAX_ALTERNATIVES_TRIED = 8
ALTERNATIVE_COST_MARGIN = 1.5
MAX_RETRIES = 3
MAX_SECOND_EDITS = 150
FLAKINESS_RERUNS = 5


class FlakyTestError(Exception):
    """The same code gave two results, so any edit might look right."""


class PlausiblePatch(NamedTuple):
    mutant: Mutant
    alternatives: Sequence[Mutant] = ()
    """Other mutants that pass the failing tests."""


class Validator:
    def __init__(self, runner: MutantRunner, intent: Intent) -> None:
        self._runner, self._intent, self._run = runner, intent, runner.failed_run
        self._tried: set[tuple[tuple[Edit, ...], bool]] = set()
        self._timed_out: list[Mutant] = []
        self.results: dict[Mutant, JobResult | None] = {}
        self.withheld: list[tuple[Mutant, Objection]] = []
        """Mutants that pass the tests, but go against the author's intent."""
        self.partial: dict[Mutant, int] = {}
        """Mutants that help, with the number of failing tests that they repair."""
        self.had_false_positive = False
        """A mutant has passed the failing tests and still been rejected."""

    @property
    def change_is_deliberate(self) -> bool:
        return any(objection.deliberate for _, objection in self.withheld)

    @property
    def should_stop(self) -> bool:
        """With new tests it goes on: an edit that passes both them and the old ones shows that none is stale."""
        return self.change_is_deliberate and not self._intent.new_tests

    def validate(self, mutants: Sequence[Mutant], *, on_import: bool = False) -> Iterator[PlausiblePatch]:
        for at, mutant in enumerate(mutants):
            if self.should_stop:
                return
            if (mutant.edits, on_import) in self._tried or (self.withheld and self._intent.only_compensates(mutant)):
                continue
            coming = (other for other in islice(mutants, at, None) if (other.edits, on_import) not in self._tried)
            self._runner.run_ahead(coming, on_import=on_import)
            self._tried.add((mutant.edits, on_import))
            if self._passes(mutant, on_import=on_import) and self._respects_intent(mutant):
                self._check_for_flakiness(mutant)
                alternatives = [] if on_import else self._alternatives(mutant, mutants[at + 1 :])
                if self._breaks_no_test(mutant, on_import=on_import, thorough=bool(alternatives)):
                    yield PlausiblePatch(mutant, alternatives)

    def _check_for_flakiness(self, mutant: Mutant) -> None:
        """Among hundreds of mutants, a flaky test is sure to pass one."""
        runner = self._runner
        seconds = sum(result.seconds for result in runner.baseline.tests.values())
        is_cheap = runner.needs_only_a_fork(mutant.edits) and not self._run.killed and seconds < 5
        # The more tests must all pass by chance, the less likely that is.
        for _ in range(FLAKINESS_RERUNS // len(self._run.failures) if is_cheap else 0):
            if not runner.fails_again():
                raise FlakyTestError

    def _passes(self, mutant: Mutant, *, on_import: bool = False, long_timeout: bool = False) -> bool:
        """Whether the failing tests pass with it."""
        runner, key = self._runner, mutant._replace(cost=0)
        if key in self.results and not on_import and not long_timeout:
            return all_passed(self.results[key])
        if len(self.results) % 50 == 0:
            runner.session.log.doing("repair", "search", f"Trying small edits: {len(self.results)} so far")
        tests = runner.failing_at(mutant.path, mutant.line)
        result = self.results[key] = runner.run(mutant.edits, tests, on_import=on_import, long_timeout=long_timeout)
        if result and not all_passed(result):
            runner.reorder_tests(result)
            repaired = self._run.failures.keys() & result.passed
            if repaired or self._gets_further(result):
                self.partial[mutant] = len(repaired)
            if result.ending == "stopped" and not long_timeout:
                self._timed_out.append(mutant)
        return all_passed(result)

    def _gets_further(self, result: JobResult) -> bool:
        """Whether a test now raises the same exception further down the same file."""
        baseline = self._runner.baseline.tests
        pairs = ((baseline[test], result.tests[test]) for test in result.failed if test in baseline)
        return any((old.exception, old.path) == (new.exception, new.path) and new.line > old.line for old, new in pairs)

    def _respects_intent(self, mutant: Mutant) -> bool:
        if objection := self._intent.objection(mutant):
            self.withheld.append((mutant, objection))
        return not objection

    def _alternatives(self, best: Mutant, later: Sequence[Mutant]) -> list[Mutant]:
        """Nearly as likely mutants that also pass the failing tests, with different code."""
        project, max_cost = self._runner.session.project, best.cost + ALTERNATIVE_COST_MARGIN
        best_code, found = _texts(best, project), []
        near = [other for other in later if other.cost < max_cost and not set(other.edits) < set(best.edits)]
        with suppress(OutOfTimeError):
            for other in near[:MAX_ALTERNATIVES_TRIED]:
                passes = self._runner.needs_only_a_fork(other.edits) and self._passes(other)
                if passes and not self._intent.objection(other) and _texts(other, project) != best_code:
                    found.append(other)
        return found

    def _breaks_no_test(self, mutant: Mutant, *, on_import: bool = False, thorough: bool = False) -> bool:
        """The judge runs the whole suite anyway, so here that is worth it only when there is cause for doubt."""
        runner = self._runner
        tests = runner.all_tests if thorough or self.had_false_positive else runner.tests_in_failing_files
        if not tests or set(tests) <= set(runner.failing or ()):
            return True
        try:
            result = runner.run(mutant.edits, tests, on_import=on_import, long_timeout=True)
        except OutOfTimeError:
            return True
        if not result or all_passed(result):
            return True
        self.had_false_positive = True
        return runner.is_unreliable(result.failed, tests)

    def retry_near_misses(self) -> Iterator[PlausiblePatch]:
        """A test that failed early may need longer to pass, or need the tests before it."""
        for mutant in self._timed_out[:MAX_RETRIES]:
            passes = self._passes(mutant, long_timeout=True)
            if passes and self._respects_intent(mutant) and self._breaks_no_test(mutant):
                yield PlausiblePatch(mutant)
        for mutant in self._most_promising():
            result = self._runner.run(mutant.edits, self._runner.all_tests, long_timeout=True)
            if all_passed(result) and self._respects_intent(mutant):
                yield PlausiblePatch(mutant)

    def _most_promising(self) -> list[Mutant]:
        return [] if self.should_stop else sorted(self.partial, key=lambda mutant: mutant.cost)[:MAX_RETRIES]

    def validate_pairs(self, mutants: Sequence[Mutant]) -> Iterator[PlausiblePatch]:
        """For two faults at once. The first edit must already help on its own."""
        for first in self._most_promising():
            if self._intent.objection(first):
                continue
            for second in islice((other for other in mutants if _are_apart(first, other)), MAX_SECOND_EDITS):
                pair = _combined(first, second)
                if not all_passed(self._runner.run(pair.edits, self._runner.failing)) or self._intent.objection(second):
                    continue
                if self._respects_intent(pair) and self._breaks_no_test(pair, thorough=True):
                    yield PlausiblePatch(pair)


def _texts(mutant: Mutant, project: Project) -> dict[str, str]:
    return {path: source.text for path, source in edited_sources(project, mutant.edits).items()}


def _are_apart(first: Mutant, second: Mutant) -> bool:
    overlaps = (overlap(one, other) for one in first.edits for other in second.edits)
    return (first.path, first.line) != (second.path, second.line) and not any(overlaps)


def _combined(first: Mutant, second: Mutant) -> Mutant:
    return first._replace(
        edits=first.edits + second.edits,
        summary=f"{first.summary}, and {second.clause}",
        kind=first.kind if first.kind == second.kind else "variation",
        evidence=first.evidence + second.evidence,
    )
