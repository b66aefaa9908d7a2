"""Generates the mutants for a list of suspicious statements, likeliest first."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from math import log

from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import line_range
from heal_action.core.memo import memoize
from heal_action.core.records import Edit, Failure
from heal_action.project.project import Project, is_test
from heal_action.search import mutations
from heal_action.search.localization import Suspect
from heal_action.search.lookups import function_at
from heal_action.search.mutant import Mutant
from heal_action.search.mutations.site import Site
from heal_action.search.naturalness import Naturalness
from heal_action.search.reverts import Reverts
from heal_action.search.suspect_change import SuspectChange, lines_at

MAX_STATEMENTS = 120
MAX_HUNKS = 60
MIN_SCORE = 0.02
SUSPICIOUSNESS_WEIGHT = 1.2


class MutantGenerator:
    def __init__(self, project: Project, change: SuspectChange, failures: Sequence[Failure]) -> None:
        self._project, self._change, self._failures = project, change, failures
        self._naturalness: Naturalness | None = None

    def mutants(self, suspects: Sequence[Suspect]) -> list[Mutant]:
        found = self.reverts(suspects)
        # No mutation supplies an undefined name, though one may well hide the error.
        if not any(failure.exception == "NameError" for failure in self._failures):
            self._naturalness = self._naturalness or Naturalness(self._project, (suspect.path for suspect in suspects))
            for suspect in suspects[:MAX_STATEMENTS]:
                if suspect.score >= MIN_SCORE:
                    mutants = self._at(suspect.path, suspect.line, self._naturalness)
                    found += [_with_suspiciousness(mutant, suspect.score) for mutant in mutants]
        return _ranked(found)

    @memoize
    def _at(self, path: str, line: int, naturalness: Naturalness) -> list[Mutant]:
        source = self._project.source(path)
        site = Site(self._project, source, scopes_of(source).statements[line], self._failures)
        return list(map(naturalness.rescored, mutations.at(site)))

    def reverts(self, suspects: Sequence[Suspect]) -> list[Mutant]:
        return _ranked([mutant for path in self._change.code for mutant in self._reverts(path, suspects)])

    def _reverts(self, path: str, suspects: Sequence[Suspect]) -> Iterator[Mutant]:
        if not (old := self._change.before[path]):
            return
        source, hunks = self._project.source(path), self._change.hunks(path)
        statements, reverts = scopes_of(source).statements, Reverts(old, source, hunks)
        scores = {suspect.line: suspect.score for suspect in suspects if suspect.path == path}
        ranked = []
        for hunk in hunks:
            here = {statements[line].lineno for line in lines_at(hunk) if line in statements}
            # The function above may have lost its last lines to whatever follows it now.
            above = [hunk.new_start] * (hunk.old_end > hunk.old_start)
            functions = {function_at(source, line) for line in (*above, *lines_at(hunk))}
            around = {line for function in functions if function for line in line_range(function)}
            # Coverage says nothing about a deletion, or about code outside functions.
            in_function = any(function_at(source, line) for line in lines_at(hunk))
            floor = 0.1 if not in_function or hunk.new_start == hunk.new_end else 0
            score = max([floor, *(scores.get(line, 0) for line in here), *(scores.get(at, 0) / 2 for at in around)])
            if score > 0:
                ranked.append((score, hunk))
        for score, hunk in sorted(ranked, reverse=True)[:MAX_HUNKS]:
            for mutant in reverts.of(hunk):
                penalty = self._revert_penalty if any(edit.end > edit.start for edit in mutant.edits) else 0
                yield _with_suspiciousness(mutant._replace(cost=mutant.cost + penalty), score)

    @cached_property
    def _revert_penalty(self) -> float:
        """When old code crashes on what new code gives it, finishing the change is better than reverting it."""
        places = (failure.place for failure in self._failures)
        crashes = [place for place in places if place and not is_test(place.path)]
        return 3.5 * bool(crashes and all(crash.line not in self._change.written(crash.path) for crash in crashes))


def _with_suspiciousness(mutant: Mutant, score: float) -> Mutant:
    return mutant._replace(cost=mutant.cost - SUSPICIOUSNESS_WEIGHT * log(score))


def _ranked(mutants: list[Mutant]) -> list[Mutant]:
    """Likeliest first, without duplicates."""
    best: dict[tuple[Edit, ...], Mutant] = {}
    for mutant in sorted(mutants, key=lambda mutant: mutant.cost):
        best.setdefault(mutant.edits, mutant)
    return list(best.values())
