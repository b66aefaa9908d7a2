"""Generates the mutants for a list of suspicious statements, likeliest first."""

import ast
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from math import log

from heal_action.analysis.changes.change_set import changes_of
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import line_range
from heal_action.core.memo import memoize
from heal_action.core.records import Edit, Failure
from heal_action.project.project import Project, is_test
from heal_action.project.source import Source
from heal_action.search import mutations
from heal_action.search.localization import Suspect
from heal_action.search.lookups import function_at, names_bound, names_read
from heal_action.search.mutant import Mutant, old_and_new_text, words
from heal_action.search.mutations.site import Site
from heal_action.search.reverts import Reverts
from heal_action.search.suspect_change import SuspectChange, lines_at

MAX_STATEMENTS = 120
MAX_HUNKS = 60
MIN_SCORE = 0.02
SUSPICIOUSNESS_WEIGHT = 1.2
MAX_CHARACTERS = 200_000

Trigram = tuple[str, ...]


class MutantGenerator:
    def __init__(self, project: Project, change: SuspectChange, failures: Sequence[Failure]) -> None:
        self._project, self._change, self._failures = project, change, failures
        self._naturalness: Naturalness | None = None

    def mutants(self, suspects: Sequence[Suspect]) -> list[Mutant]:
        found = self.reverts(suspects)
        # No mutation supplies a missing name, though one may well hide the error.
        if not any(map(self._lacks_a_name, self._failures)):
            self._naturalness = self._naturalness or Naturalness(self._project, (suspect.path for suspect in suspects))
            for suspect in suspects[:MAX_STATEMENTS]:
                if suspect.score >= MIN_SCORE:
                    mutants = self._at(suspect.path, suspect.line, self._naturalness)
                    found += [_with_suspiciousness(mutant, suspect.score) for mutant in mutants]
        return _ranked(found)

    def _lacks_a_name(self, failure: Failure) -> bool:
        """It is undefined, or the change removed or renamed it."""
        is_lookup = failure.exception in ("AttributeError", "ImportError") and failure.name
        is_gone = is_lookup and any(
            lost.is_global or lost.owner for lost in changes_of(self._project).of_name(failure.name)
        )
        return failure.exception == "NameError" or bool(is_gone)

    @memoize
    def _at(self, path: str, line: int, naturalness: "Naturalness") -> list[Mutant]:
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


def _trigrams(text: list[str]) -> list[Trigram]:
    return list(zip(text, text[1:], text[2:], strict=False))


class Naturalness:
    """Prefers the mutant that reads like the rest of the project, by a count of token trigrams."""

    def __init__(self, project: Project, suspected: Iterable[str]) -> None:
        self._project = project
        self._counts: Counter[Trigram] = Counter()
        room = MAX_CHARACTERS
        for path in dict.fromkeys([*suspected, *project.python_files]):
            if room > 0 and not is_test(path) and (source := project.readable(path)):
                self._counts.update(_trigrams(words(source.text)))
                room -= len(source.text)

    def rescored(self, mutant: Mutant) -> Mutant:
        edits = [edit for edit in mutant.edits if edit.path == mutant.path]
        source = self._project.source(mutant.path)
        first, last = source.position(min(e.start for e in edits))[0], source.position(max(e.end for e in edits))[0]
        old, new = map(words, old_and_new_text(source, source.offset(first), source.offset(last + 1), edits))
        adjustments = [self._idiom(old, new), *_variable_use(source, mutant.line, Counter(old), Counter(new))]
        evidence = tuple(text for weight, text in adjustments if weight <= -0.3)
        cost = mutant.cost + sum(weight for weight, _ in adjustments)
        return mutant._replace(cost=cost, evidence=mutant.evidence + evidence)

    def _idiom(self, old: list[str], new: list[str]) -> tuple[float, str]:
        was, now = Counter(_trigrams(old)), Counter(_trigrams(new))

        def familiarity(trigrams: Counter[Trigram]) -> float:
            counts = [max(self._counts[trigram] - was[trigram], 0) for trigram in trigrams]
            return sum(log(1 + min(count, 6)) for count in counts) / len(counts) if counts else 0.5

        gain = familiarity(now - was) - familiarity(was - now)
        return max(-0.7, min(0.7, -0.5 * gain)), "the project has similar code elsewhere"


def _variable_use(source: Source, line: int, old: Counter[str], new: Counter[str]) -> Iterable[tuple[float, str]]:
    if not (function := function_at(source, line)):
        return
    reads, bound = names_read(function), names_bound(function)
    documented = set(words(ast.get_docstring(function, clean=False) or ""))
    for name in new - old:
        if name in bound and not reads[name] and name not in ("self", "cls") and name[0] != "_":
            yield -1.5, f"`{name}` was never read"
        elif name in documented and len(name) > 3 and name.isidentifier() and name not in ("return", "None"):
            yield -0.15, ""
    for name, lost in (old - new).items():
        if name in bound and reads[name] == lost:
            yield 2.0, ""
