"""Prefers the mutant that reads like the rest of the project, by a count of token trigrams."""

import ast
from collections import Counter
from collections.abc import Iterable
from math import log

from heal_action.project.project import Project, is_test
from heal_action.project.source import Source
from heal_action.search.lookups import function_at, names_bound, names_read
from heal_action.search.mutant import Mutant, old_and_new_text, words

MAX_CHARACTERS = 200_000

Trigram = tuple[str, ...]


def _trigrams(text: list[str]) -> list[Trigram]:
    return list(zip(text, text[1:], text[2:], strict=False))


class Naturalness:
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
