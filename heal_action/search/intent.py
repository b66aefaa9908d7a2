"""Objects to mutants that undo a deliberate change: the failing test may be stale, and the change right."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import is_docstring, line_range
from heal_action.core.records import Failure
from heal_action.execute.fork_server import Lines, merged
from heal_action.project import diffs
from heal_action.project.project import Project, is_test
from heal_action.search.lookups import function_at
from heal_action.search.lost_work import changed_tokens, is_subsequence, lost_work
from heal_action.search.mutant import Mutant, parts, quoted, words
from heal_action.search.mutant_runner import MutantRunner, all_passed
from heal_action.search.suspect_change import SuspectChange, lines_at

_NEVER_INTENDED = ("NameError", "UnboundLocalError", "Timeout", "RecursionError")
MAX_COMMENT_DISTANCE = 3
_REFACTORING = re.compile(r"refactor|tid(y|ie)|clean|simplif|renam|reformat|reorgani|restructur|no (\w+ )?change", re.I)
_DECISION = re.compile(r"\b(now|no longer|any ?more|instead|deliberate\w*|intentional\w*|on purpose|as of)\b", re.I)
_REQUIREMENT = re.compile(r"\b(required?|requires|must|mandatory|no longer|now (takes|expects|raises|needs))\b", re.I)
_COMMON = parts(
    "the and for not def self test tests return none true false else with from this that now are add get set new "
    "init main src util utils core base value values data change changes update updates fix fixes use make work code"
)


class Objection(NamedTuple):
    text: str
    deliberate: bool = False
    """The author says that this is meant, so only a person can choose between the code and the test."""


class Intent:
    """What takes a test run to find out is computed only if the answer matters."""

    def __init__(self, runner: MutantRunner, change: SuspectChange, ran: Lines) -> None:
        """`ran` is the lines that the failing tests run."""
        self._runner, self._change, self._ran = runner, change, ran
        self._project, self._failures = runner.session.project, runner.failed_run.failures

    def objection(self, mutant: Mutant) -> Objection | None:
        """Why a mutant that passes the tests must still not be suggested."""
        sign = self._sign_of_intent(mutant) if mutant.kind != "oversight" and self._tests_may_be_stale else None
        if sign and self._is_contested(mutant):
            return sign
        if loss := next(lost_work(self._project, self._change, mutant), None):
            return Objection(loss)
        if mutant.kind == "variation" and self._only_expectations_fail and self._disables_new_code(mutant):
            return Objection("no test would then run what the change added")
        return None

    def only_compensates(self, mutant: Mutant) -> bool:
        """Once the author's own line is known to fail the tests, an edit elsewhere would only compensate for it."""
        is_elsewhere = mutant.kind == "variation" and mutant.line not in self._change.written(mutant.path)
        return is_elsewhere and self._only_expectations_fail

    @cached_property
    def new_tests(self) -> list[str]:
        """The passing tests that the change wrote."""
        return list(filter(self._change.wrote_test, self._runner.passing))

    @cached_property
    def _tests_may_be_stale(self) -> bool:
        """No failing test was written for this change, or fails in a way that nobody intends."""
        return bool(self._change.code) and not any(
            failure.exception in _NEVER_INTENDED or self._change.wrote_test(test)
            for test, failure in self._failures.items()
        )

    @cached_property
    def _only_expectations_fail(self) -> bool:
        return self._tests_may_be_stale and all(map(self._is_failed_expectation, self._failures.values()))

    def _is_failed_expectation(self, failure: Failure) -> bool:
        place = failure.place
        if not place or is_test(place.path) or not (source := self._project.readable(place.path)):
            return True
        is_check = isinstance(scopes_of(source).statements.get(place.line), ast.Raise | ast.Assert)
        return is_check and place.line in self._change.written(place.path)

    def _is_contested(self, mutant: Mutant) -> bool:
        """Whether the change is what fails the tests, and none of its new tests supports the mutant."""
        if mutant.kind != "revert" and not self._passed_before_the_change:
            return False
        function = function_at(self._project.source(mutant.path), mutant.line)
        lines = line_range(function) if function else [mutant.line]
        has_new_test = not self._new_coverage.get(mutant.path, set()).isdisjoint(lines)
        # A new test may well run the function and say nothing about the line that the old test disputes.
        return mutant.kind == "revert" or not has_new_test or self._is_at_replaced_token(mutant)

    @cached_property
    def _new_coverage(self) -> Lines:
        runner = self._runner
        if not self.new_tests or not runner.baseline.tests:
            return {}
        traced = runner.trace(self.new_tests, runner.clock.left() / 4)
        return merged(lines for test, lines in traced.lines.items() if test)

    @cached_property
    def _passed_before_the_change(self) -> bool:
        olds = [old for path in self._change.code if (old := self._change.before[path])]
        if any("NotImplementedError" in old for old, _ in self._running_hunks):
            return False
        edits = [edit for old in olds for edit in diffs.edits_between(self._project.source(old.path), old.text)]
        runner = self._runner
        return bool(edits) and all_passed(runner.run(edits, runner.failing, on_import=True, long_timeout=True))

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

    def _is_at_replaced_token(self, mutant: Mutant) -> bool:
        """Whether it is at a line where the author only replaced an operator or a value."""
        old, new = self._change.before.get(mutant.path), self._project.source(mutant.path)
        was = words(old.line(diffs.old_line(self._change.hunks(mutant.path), mutant.line))) if old else []
        now = words(new.line(mutant.line))
        return len(was) == len(now) and sum(one != other for one, other in zip(was, now, strict=True)) == 1

    def _sign_of_intent(self, mutant: Mutant) -> Objection | None:
        crashes = not self._only_expectations_fail
        notes = [
            note
            for note in author_notes(self._project, self._change, mutant)
            if not crashes or note.states_a_requirement or (note.is_specific and mutant.kind == "revert")
        ]
        if note := max(notes, key=lambda note: note.is_specific, default=None):
            return Objection(f"the change looks deliberate: {note}", deliberate=note.is_specific)
        return None if crashes else self._sign_of_intent_in_diff(mutant)

    def _sign_of_intent_in_diff(self, mutant: Mutant) -> Objection | None:
        removed, added = map(Counter, changed_tokens(self._project, mutant))
        differing = (removed - added) + (added - removed)
        only_literals = all(word[0] in "\"'0123456789" or word in ("True", "False", "None") for word in differing)
        if removed - added and only_literals and self._is_at_replaced_token(mutant):
            return Objection("the change set this value, which is seldom done by accident")
        if mutant.kind == "revert":
            return self._new_number(removed - added)
        if mutant.line not in self._change.written(mutant.path):
            return Objection("it would only compensate for the change on another line")
        running = [(words(old), words(new)) for old, new in self._running_hunks]
        if self._is_at_replaced_token(mutant) or all(is_subsequence(old, new) for old, new in running):
            return Objection("it would cancel what the change does, and nothing shows that to be a mistake")
        return self._new_number(Counter(word for _, new in running for word in new))

    def _new_number(self, written: Counter[str]) -> Objection | None:
        """A refactoring adds no new number, such as a rate or a limit."""
        olds = (self._change.before[path] for path in self._change.code)
        known = {"0", "1", "2", *(word for old in olds if old for word in words(old.text))}
        number = next((word for word in written if word[0].isdigit() and word not in known), None)
        return Objection(f"the change adds the number {number}, so new results seem intended") if number else None

    def _disables_new_code(self, mutant: Mutant) -> bool:
        source = self._project.source(mutant.path)
        if len(source.edited(mutant.edits).lines) != len(source.lines) or not self._is_contested(mutant):
            return False
        result = self._runner.run(mutant.edits, self._runner.all_tests, long_timeout=True, trace=True)
        still_run = merged(result.lines.values() if result else ())
        return any(
            (self._ran.get(path, set()) & self._change.written(path)) - still_run.get(path, set())
            for path in self._change.code
        )


class AuthorNote(NamedTuple):
    """What the author wrote about the code at a mutant: a docstring, a comment, a changelog, a commit message."""

    where: str
    text: str
    is_specific: bool
    """It is about this very line, or announces a decision. Otherwise it may only describe the function."""

    @property
    def states_a_requirement(self) -> bool:
        """If so, a caller's crash may be what the author wants."""
        return bool(_REQUIREMENT.search(self.text))

    def __str__(self) -> str:
        return f"{self.where} says {quoted(self.text)}"


def author_notes(project: Project, change: SuspectChange, mutant: Mutant) -> Iterator[AuthorNote]:
    source, old = project.source(mutant.path), change.before.get(mutant.path)
    restores = mutant.kind == "revert" and mutant.edits[0].start == mutant.edits[0].end
    function = (function_at(source, mutant.line - 1) if restores else None) or function_at(source, mutant.line)
    topic = _stems(" ".join([source.line(mutant.line) * (not restores), *(edit.text for edit in mutant.edits)]))
    for line in line_range(function) if function else (mutant.line - 1, mutant.line):
        statement, code = scopes_of(source).statements.get(line), source.line(line)
        is_comment = "# " in code and abs(line - mutant.line) <= MAX_COMMENT_DISTANCE
        text = code.rpartition("# ")[2].strip().strip("\"'")
        if (is_comment or (statement and is_docstring(statement))) and text and old and text not in old.text:
            yield AuthorNote(f"{mutant.path}:{line}", text, bool(_DECISION.search(text) or topic & _stems(text)))
    # A commit message names the functions that it touches, whatever it does to them.
    named = _stems(function.name if function else "")
    documents = [(where, text, topic | named) for where, text in change.prose.items()]
    for where, document, subject in (*documents, ("the commit message", change.messages, topic)):
        for text in document.splitlines():
            decides = _DECISION.search(text) and named & _stems(text)
            if (decides or subject & _stems(text)) and not _REFACTORING.search(text):
                yield AuthorNote(where, text.strip(" -*#"), is_specific=True)


def _stems(text: str) -> set[str]:
    distinctive = (word for word in parts(text) - _COMMON if len(word) > 2 - word[0].isdigit())
    return {word[:5] if len(word) > 5 else word.removesuffix("s") for word in distinctive}
