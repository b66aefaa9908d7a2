"""All the guesses for a ranking of statements, likeliest first."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from math import log

from heal_action.core.records import Edit, Failure
from heal_action.project.project import Project, is_test
from heal_action.search import mutations
from heal_action.search.localization import Suspect
from heal_action.search.mutant import Guess
from heal_action.search.mutations.site import Site
from heal_action.search.naturalness import Naturalness
from heal_action.search.outline import lines_of, outline
from heal_action.search.reverts import Reversals
from heal_action.search.suspect_change import Change, lines_at

MOST_STATEMENTS = 120
MOST_HUNKS = 60
LEAST_SCORE = 0.02
PLACE_WEIGHT = 1.2


class Pool:
    def __init__(self, project: Project, change: Change, failures: Sequence[Failure]) -> None:
        self._project, self._change, self._failures = project, change, failures
        self._naturalness: Naturalness | None = None
        self._mutations: dict[tuple[str, int], list[Guess]] = {}

    def guesses(self, suspects: Sequence[Suspect]) -> list[Guess]:
        found = self.reversals(suspects)
        # No small edit supplies a name that is not there, though one may well step around it.
        if not any(failure.exception == "NameError" for failure in self._failures):
            self._naturalness = self._naturalness or Naturalness(self._project, (each.path for each in suspects))
            for suspect in suspects[:MOST_STATEMENTS]:
                if suspect.score >= LEAST_SCORE:
                    found += [_placed(guess, suspect.score) for guess in self._at(suspect, self._naturalness)]
        return _best_of_each(found)

    def _at(self, suspect: Suspect, naturalness: Naturalness) -> list[Guess]:
        place = suspect.path, suspect.line
        if place not in self._mutations:
            file = outline(self._project.source(suspect.path))
            site = Site(self._project, file, file.statements[suspect.line], self._failures)
            self._mutations[place] = [naturalness.weighed(guess) for guess in mutations.at(site)]
        return self._mutations[place]

    def reversals(self, suspects: Sequence[Suspect]) -> list[Guess]:
        return _best_of_each([guess for path in self._change.code for guess in self._reversals(path, suspects)])

    def _reversals(self, path: str, suspects: Sequence[Suspect]) -> Iterator[Guess]:
        if not (old := self._change.before[path]):
            return
        source, hunks = self._project.source(path), self._change.hunks(path)
        file, reversals = outline(source), Reversals(old, source, hunks)
        scores = {each.line: each.score for each in suspects if each.path == path}
        ranked = []
        for hunk in hunks:
            here = {file.statements[line].lineno for line in lines_at(hunk) if line in file.statements}
            # The function above may have lost its last lines to whatever follows it now.
            above = [hunk.new_start] * (hunk.old_end > hunk.old_start)
            functions = list(filter(None, map(file.function_at, [*above, *lines_at(hunk)])))
            around = {line for function in set(functions) for line in lines_of(function)}
            # What was lost leaves no trace of its own, and at the top of a module no function shows its use.
            unseen = 0.1 if not any(map(file.function_at, lines_at(hunk))) or hunk.new_start == hunk.new_end else 0
            score = max([unseen, *(scores.get(line, 0) for line in here), *(scores.get(at, 0) / 2 for at in around)])
            ranked += [(score, hunk)] * (score > 0)
        for score, hunk in sorted(ranked, reverse=True)[:MOST_HUNKS]:
            for guess in reversals.of(hunk):
                undoes_work = any(edit.end > edit.start for edit in guess.edits)
                yield _placed(guess._replace(cost=guess.cost + self._reluctance * undoes_work), score)

    @cached_property
    def _reluctance(self) -> float:
        """When old code crashes on what new code gives it, finishing the change beats taking it back."""
        places = (failure.place for failure in self._failures)
        crashes = [place for place in places if place and not is_test(place.path)]
        return 3.5 * bool(crashes and all(each.line not in self._change.written(each.path) for each in crashes))


def _placed(guess: Guess, score: float) -> Guess:
    return guess._replace(cost=guess.cost - PLACE_WEIGHT * log(score))


def _best_of_each(guesses: list[Guess]) -> list[Guess]:
    best: dict[tuple[Edit, ...], Guess] = {}
    for guess in sorted(guesses, key=lambda guess: guess.cost):
        best.setdefault(guess.edits, guess)
    return list(best.values())
