"""Keeps the search from arguing with the author. A test that disagrees with a deliberate change may be stale."""

import ast
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from heal_action.execute.screen import Lines
from heal_action.records import Edit, Failure
from heal_action.repair.logic.change import Change, lines_at
from heal_action.repair.logic.guess import Guess, parts, quoted, words
from heal_action.repair.logic.outline import Function, bindings, is_docstring, lines_of, outline
from heal_action.repair.logic.reversals import is_leftover
from heal_action.workspace import diffs
from heal_action.workspace.project import Project, is_test
from heal_action.workspace.source import Source

_TIDYING = re.compile(r"refactor|tid(y|ie)|clean|simplif|renam|format|reorgani|restructur|no (\w+ )?change", re.I)
_COMMON = parts(
    "the and for not def self test tests return none true false else with from this that now are add get set new "
    "init main src util utils core base value values data"
)
_SLIPS = (["not"], ["+", "1"], ["-", "1"], ["(", ")"], ["*"], ["**"])


class Objection(NamedTuple):
    text: str
    deliberate: bool = False
    """The author says that this is meant, so only a person can choose between the code and the test."""


class Witnesses(NamedTuple):
    """What takes a test run to find out. Each is asked only if the answer matters."""

    passes_with: Callable[[Sequence[Edit]], bool]
    run_by_new_tests: Callable[[], Lines]
    """The lines that are run by passing tests which the change wrote."""


class Intent:
    def __init__(
        self, project: Project, change: Change, failures: Mapping[str, Failure], ran: Lines, witnesses: Witnesses
    ) -> None:
        self._project, self._change, self._failures = project, change, failures
        self._ran, self._witnesses = ran, witnesses

    def objection(self, guess: Guess) -> Objection | None:
        """Why a guess that passes the tests must still not be suggested."""
        edited = {edit.path: self._project.source(edit.path).edited(guess.edits) for edit in guess.edits}
        doubt = self._doubt(guess) if guess.kind != "oversight" and self._tests_merely_disagree else None
        if doubt and self._is_contested(guess):
            return doubt
        if self._undoes_everything(edited):
            return Objection("it would undo the whole change")
        if any(_unreachable(new) > _unreachable(self._project.source(path)) for path, new in edited.items()):
            return Objection("it would leave code that never runs")
        if guess.kind == "reversal":
            return next(self._losses(guess, edited[guess.path]), None)
        return None

    @cached_property
    def _tests_merely_disagree(self) -> bool:
        """Nothing crashed, and no failing test was written for this change."""
        return all(
            self._is_disagreement(failure) and not self._change.wrote_test(test)
            for test, failure in self._failures.items()
        )

    def _is_disagreement(self, failure: Failure) -> bool:
        place = failure.place
        if not place or is_test(place.path) or not (source := self._project.readable(place.path)):
            return failure.exception != "Timeout"
        refuses = isinstance(outline(source).statements.get(place.line), ast.Raise | ast.Assert)
        return refuses and place.line in self._change.written(place.path)

    def _is_contested(self, guess: Guess) -> bool:
        """The tests were content before the change, and none of the author's new ones speaks for the guess."""
        if guess.kind != "reversal" and not self._was_green:
            return False
        function = outline(self._project.source(guess.path)).function_at(guess.line)
        lines = lines_of(function) if function else [guess.line]
        is_vouched_for = not self._new_coverage.get(guess.path, set()).isdisjoint(lines)
        # A new test may well run the function and say nothing about the line that the old test disputes.
        return guess.kind == "reversal" or not is_vouched_for or self._takes_back(guess)

    @cached_property
    def _new_coverage(self) -> Lines:
        return self._witnesses.run_by_new_tests()

    @cached_property
    def _was_green(self) -> bool:
        olds = [old for path in self._change.code if (old := self._change.before[path])]
        if any("NotImplementedError" in old for old, _ in self._running_hunks):
            return False
        edits = [edit for old in olds for edit in diffs.edits_between(self._project.source(old.path), old.text)]
        return bool(edits) and self._witnesses.passes_with(edits)

    @cached_property
    def _running_hunks(self) -> list[tuple[str, str]]:
        """The old and new text of each part of the change that the failing tests run."""
        found = []
        for path in self._change.code:
            old, new = self._change.before[path], self._project.source(path)
            for hunk in self._change.hunks(path):
                if not self._ran.get(path, set()).isdisjoint(lines_at(hunk)):
                    was = "".join(old.lines[hunk.old_start : hunk.old_end]) if old else ""
                    found.append((was, "".join(new.lines[hunk.new_start : hunk.new_end])))
        return found

    def _takes_back(self, guess: Guess) -> bool:
        """Whether it is at a line where the author only exchanged an operator or a value."""
        old, new = self._change.before.get(guess.path), self._project.source(guess.path)
        was = words(old.line(diffs.old_line(self._change.hunks(guess.path), guess.line))) if old else []
        now = words(new.line(guess.line))
        return len(was) == len(now) and sum(one != other for one, other in zip(was, now, strict=True)) == 1

    def _doubt(self, guess: Guess) -> Objection | None:
        if saying := self._described(guess):
            return Objection(f"the change looks deliberate: {saying}", deliberate=True)
        source = self._project.source(guess.path)
        removed = Counter(word for edit in guess.edits for word in words(source.text[edit.start : edit.end]))
        added = Counter(word for edit in guess.edits for word in words(edit.text))
        differing = [*(removed - added), *(added - removed)]
        if removed - added and all(map(_is_literal, differing)) and self._takes_back(guess):
            return Objection("the change set this value, which is seldom done by accident")
        if guess.kind == "reversal":
            return None
        if guess.line not in self._change.written(guess.path):
            return Objection("it would offset the change from another line")
        running = [(words(old), words(new)) for old, new in self._running_hunks]
        if self._takes_back(guess) or all(_is_within(old, new) for old, new in running):
            return Objection("it would cancel what the change does, and nothing shows that to be a mistake")
        return None

    def _described(self, guess: Guess) -> str:
        """Where the author wrote about the code at a guess."""
        source, change = self._project.source(guess.path), self._change
        file, old = outline(source), change.before.get(guess.path)
        deleted = guess.kind == "reversal" and guess.edits[0].start == guess.edits[0].end
        function = file.function_at(guess.line) or (file.function_at(guess.line - 1) if deleted else None)
        for line in lines_of(function) if function else (guess.line - 1, guess.line):
            statement, text = file.statements.get(line), source.line(line)
            is_prose = bool(statement and is_docstring(statement)) or (abs(line - guess.line) <= 3 and "# " in text)
            prose = text.rpartition("# ")[2].strip().strip("\"'")
            if is_prose and prose and old and prose not in old.text:
                return f"{guess.path}:{line} now says {quoted(prose)}"
        code = " ".join(
            [source.line(guess.line), *(edit.text for edit in guess.edits), function.name if function else ""]
        )
        topic = {word for word in parts(code) if len(word) > 2 or (word[0].isdigit() and len(word) > 1)} - _COMMON
        for where, text in {**change.prose, "the commit message": change.messages}.items():
            for sentence in text.splitlines():
                shared = _stems(topic) & _stems(parts(sentence))
                if shared and not _TIDYING.search(sentence):
                    return f"{where} says {quoted(sentence.strip(' -*#'))}"
        return ""

    def _undoes_everything(self, edited: Mapping[str, Source]) -> bool:
        code, before = self._change.code, self._change.before
        return not edited.keys().isdisjoint(code) and all(
            _essence(edited.get(path) or self._project.source(path)) == _essence(before[path]) for path in code
        )

    def _losses(self, guess: Guess, result: Source) -> Iterator[Objection]:
        source, old = self._project.source(guess.path), self._change.before.get(guess.path)
        removed = [word for edit in guess.edits for word in words(source.text[edit.start : edit.end])]
        added = [word for edit in guess.edits for word in words(edit.text)]
        if _signatures(source) != _signatures(result):
            yield Objection("it would take back a definition or a signature")
        if "NotImplementedError" in added or (added in (["pass"], [".", ".", "."]) and removed):
            yield Objection("it would put a placeholder back")
        statement = outline(source).statements.get(guess.line)
        extra = list((Counter(removed) - Counter(added)).elements())
        is_stray = statement and words(source.segment(statement)) == removed and is_leftover(source, statement)
        if extra and extra not in _SLIPS and _is_within(added, removed) and not is_stray:
            yield Objection("it would delete behaviour that the change added")
        was, now, then = (outline(each) for each in (source, result, old or source))
        new_names = (set(bindings(was.tree)) | set(was.definitions)) - set(bindings(then.tree)) - set(then.definitions)
        for name in sorted(new_names & set(extra) & {*bindings(now.tree), *now.definitions}):
            if not now.reads(now.tree)[name]:
                yield Objection(f"it would leave the change's `{name}` unused")


def _is_literal(word: str) -> bool:
    return word[0] in "\"'0123456789" or word in ("True", "False", "None")


def _is_within(few: Sequence[str], many: Sequence[str]) -> bool:
    remaining = iter(many)
    return all(word in remaining for word in few)


def _stems(found: set[str]) -> set[str]:
    return {word[:5] if len(word) > 5 else word.removesuffix("s") for word in found}


def _unreachable(source: Source) -> int:
    file = outline(source)
    exits = (node for node in file.nodes if isinstance(node, ast.Return | ast.Raise | ast.Break | ast.Continue))
    return sum(file.block(each)[-1] is not each for each in exits)


def _signatures(source: Source) -> list[tuple[str, list[str]]]:
    definitions = (node for node in outline(source).nodes if isinstance(node, Function | ast.ClassDef))
    return sorted((each.name, list(bindings(each.args)) if isinstance(each, Function) else []) for each in definitions)


def _essence(source: Source | None) -> list[object]:
    """What a file does, without its comments, docstrings, imports and layout."""
    found: list[object] = []
    queue: list[ast.AST] = [source.tree] if source and source.tree else []
    while queue:
        node = queue.pop()
        children = [
            child
            for child in ast.iter_child_nodes(node)
            if not is_docstring(child) and not isinstance(child, ast.Import | ast.ImportFrom)
            if child is not getattr(node, "annotation", None) and child is not getattr(node, "returns", None)
        ]
        plain = [value for _, value in ast.iter_fields(node) if isinstance(value, str | bytes | int | float)]
        found.append((type(node), plain, len(children)))
        queue += children
    return found if len(found) > 1 else []
