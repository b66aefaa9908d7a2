"""Keeps the search from arguing with the author. A test that disagrees with a deliberate change may be stale."""

import ast
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from heal_action.core.records import Edit, Failure
from heal_action.execute.fork_server import Lines
from heal_action.project import diffs
from heal_action.project.project import Project, is_test
from heal_action.search.documented_intent import remarks
from heal_action.search.losses import exchanged, is_within, losses
from heal_action.search.mutant import Guess, words
from heal_action.search.outline import lines_of, outline
from heal_action.search.suspect_change import Change, lines_at

_NEVER_MEANT = ("NameError", "UnboundLocalError", "Timeout", "RecursionError")


class Objection(NamedTuple):
    text: str
    deliberate: bool = False
    """The author says that this is meant, so only a person can choose between the code and the test."""


class Witnesses(NamedTuple):
    """What takes a test run to find out. Each is asked only if the answer matters."""

    passes_with: Callable[[Sequence[Edit]], bool]
    run_with: Callable[[Sequence[Edit]], Lines]
    """The lines that the tests run once these edits are made."""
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
        doubt = self._doubt(guess) if guess.kind != "oversight" and self._tests_may_be_stale else None
        if doubt and self._is_contested(guess):
            return doubt
        if loss := next(losses(self._project, self._change, guess), None):
            return Objection(loss)
        if guess.kind == "variation" and self.tests_merely_disagree and self._switches_off(guess):
            return Objection("no test would then run what the change added")
        return None

    @cached_property
    def _tests_may_be_stale(self) -> bool:
        """None of those that fail was written for this change, or fails in a way that nobody intends."""
        return bool(self._change.code) and not any(
            failure.exception in _NEVER_MEANT or self._change.wrote_test(test)
            for test, failure in self._failures.items()
        )

    @cached_property
    def tests_merely_disagree(self) -> bool:
        return self._tests_may_be_stale and all(map(self._is_disagreement, self._failures.values()))

    def _is_disagreement(self, failure: Failure) -> bool:
        place = failure.place
        if not place or is_test(place.path) or not (source := self._project.readable(place.path)):
            return True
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
        crashes = not self.tests_merely_disagree
        said = [
            remark
            for remark in remarks(self._project, self._change, guess)
            if not crashes or remark.makes_a_demand or (remark.is_pointed and guess.kind == "reversal")
        ]
        if remark := max(said, key=lambda each: each.is_pointed, default=None):
            return Objection(f"the change looks deliberate: {remark}", deliberate=remark.is_pointed)
        return None if crashes else self._doubt_from_the_diff(guess)

    def _doubt_from_the_diff(self, guess: Guess) -> Objection | None:
        removed, added = map(Counter, exchanged(self._project, guess))
        if removed - added and all(map(_is_literal, (removed - added) + (added - removed))) and self._takes_back(guess):
            return Objection("the change set this value, which is seldom done by accident")
        if guess.kind == "reversal":
            return self._new_number(removed - added)
        if guess.line not in self._change.written(guess.path):
            return Objection("it would offset the change from another line")
        running = [(words(old), words(new)) for old, new in self._running_hunks]
        if self._takes_back(guess) or all(is_within(old, new) for old, new in running):
            return Objection("it would cancel what the change does, and nothing shows that to be a mistake")
        return self._new_number(Counter(word for _, new in running for word in new))

    def _new_number(self, written: Counter[str]) -> Objection | None:
        """Tidying code brings in no rate or limit that was not there."""
        olds = (self._change.before[path] for path in self._change.code)
        known = {"0", "1", "2", *(word for old in olds if old for word in words(old.text))}
        number = next((word for word in written if word[0].isdigit() and word not in known), None)
        return Objection(f"the change brings in the number {number}, so it means to alter results") if number else None

    def _switches_off(self, guess: Guess) -> bool:
        source = self._project.source(guess.path)
        if len(source.edited(guess.edits).lines) != len(source.lines) or not self._is_contested(guess):
            return False
        still_run = self._witnesses.run_with(guess.edits)
        return any(
            (self._ran.get(path, set()) & self._change.written(path)) - still_run.get(path, set())
            for path in self._change.code
        )


def _is_literal(word: str) -> bool:
    return word[0] in "\"'0123456789" or word in ("True", "False", "None")
