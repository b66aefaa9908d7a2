"""Prefers the guess that reads like the rest of the project."""

import ast
from collections import Counter
from collections.abc import Iterable
from math import log

from heal_action.project.project import Project, is_test
from heal_action.project.source import Source
from heal_action.search.mutant import Guess, words
from heal_action.search.outline import bindings, outline

MOST_CHARACTERS = 200_000
CONTEXT = 2

Phrase = tuple[str, ...]


def _phrases(text: list[str]) -> list[Phrase]:
    return list(zip(text, text[1:], text[2:], strict=False))


class Naturalness:
    def __init__(self, project: Project, suspected: Iterable[str]) -> None:
        self._project = project
        self._seen: Counter[Phrase] = Counter()
        room = MOST_CHARACTERS
        for path in dict.fromkeys([*suspected, *project.python_files]):
            if room > 0 and not is_test(path) and (source := project.readable(path)):
                self._seen.update(_phrases(words(source.text)))
                room -= len(source.text)

    def weighed(self, guess: Guess) -> Guess:
        edits = [edit for edit in guess.edits if edit.path == guess.path]
        source = self._project.source(guess.path)
        first, last = source.position(min(e.start for e in edits))[0], source.position(max(e.end for e in edits))[0]
        start = source.offset(first)
        before = after = source.text[start : source.offset(last + 1)]
        for edit in sorted(edits, reverse=True):
            after = after[: edit.start - start] + edit.text + after[edit.end - start :]
        old, new = words(before), words(after)
        signs = [self._idiom(old, new), *_names(source, guess.line, Counter(old), Counter(new))]
        evidence = tuple(text for weight, text in signs if weight <= -0.3)
        return guess._replace(cost=guess.cost + sum(weight for weight, _ in signs), evidence=guess.evidence + evidence)

    def _idiom(self, old: list[str], new: list[str]) -> tuple[float, str]:
        was, now = Counter(_phrases(old)), Counter(_phrases(new))

        def familiarity(phrases: Counter[Phrase]) -> float:
            counts = [max(self._seen[phrase] - was[phrase], 0) for phrase in phrases]
            return sum(log(1 + min(count, 6)) for count in counts) / len(counts) if counts else 0.5

        gain = familiarity(now - was) - familiarity(was - now)
        return max(-0.7, min(0.7, -0.5 * gain)), "the project's other code reads this way"


def _names(source: Source, line: int, old: Counter[str], new: Counter[str]) -> Iterable[tuple[float, str]]:
    file = outline(source)
    if not (function := file.function_at(line)):
        return
    reads, bound = file.reads(function), bindings(function)
    documented = set(words(ast.get_docstring(function, clean=False) or ""))
    for name in new - old:
        if name in bound and not reads[name] and name not in ("self", "cls") and name[0] != "_":
            yield -1.5, f"`{name}` was never read"
        elif name in documented and len(name) > 3 and name.isidentifier() and name not in ("return", "None"):
            yield -0.15, ""
    for name, lost in (old - new).items():
        if name in bound and reads[name] == lost:
            yield 2.0, ""
