"""Reads a file statement by statement up to its first fault, and resumes after an edit without starting over."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import islice
from typing import Literal, NamedTuple

from heal_action.search.syntax.grammar import Grammar
from heal_action.search.syntax.tokens import Statement, statements

_FOLLOWS = {
    "elif": ("if", "elif"),
    "else": ("if", "elif", "for", "while", "except", "async"),
    "except": ("try", "except"),
    "finally": ("try", "except", "else"),
}
_MUST_PRECEDE = {"try": ("except", "finally"), "@": ("@", "def", "class", "async")}

FaultKind = Literal["statement", "indent", "dedent", "no body", "tabs", "order", "context"]


class Entry(NamedTuple):
    """A valid statement, with its place in the block structure."""

    statement: Statement
    parent: "Entry | None"
    sibling: "Entry | None"
    """The statement before it in its block."""

    def ancestry(self) -> list["Entry"]:
        """Itself, then the headers around it."""
        chain = [self]
        while parent := chain[-1].parent:
            chain.append(parent)
        return chain


class Fault(NamedTuple):
    kind: FaultKind
    statement: Statement
    """An empty one at the end of the file, if that is where something is missing."""
    before: Sequence[Entry]
    message: str = ""


def read(text: str, grammar: Grammar, known: Sequence[Entry] = (), changed_at: int = 0) -> Fault | list[Entry]:
    """The first fault, or else every statement. `known` is what was read before the text changed."""
    entries = list(known[: max(bisect_left(known, changed_at, key=lambda entry: entry.statement.end) - 1, 0)])
    for statement in statements(text, entries[-1].statement.end + 1 if entries else 0):
        grammar.work += 10
        if error := grammar.error(statement):
            return Fault("statement", statement, entries, error.message)
        placed = place(statement, entries[-1] if entries else None)
        if isinstance(placed, str):
            return Fault(placed, statement, entries)
        entries.append(placed)
    end = Statement(len(text), len(text), "", "", 0)
    placed = place(end, entries[-1] if entries else None)
    return Fault(placed, end, entries) if isinstance(placed, str) else entries


def place(statement: Statement, previous: Entry | None) -> Entry | FaultKind:
    if previous is None:
        return "indent" if statement.indent else "order" if statement.word in _FOLLOWS else Entry(statement, None, None)
    depth = _deeper(statement, previous.statement)
    if depth is None:
        return "tabs"
    if previous.statement.opens_block:
        return "no body" if depth <= 0 else "order" if statement.word in _FOLLOWS else Entry(statement, previous, None)
    return "indent" if depth > 0 else _beside(statement, previous)


def _beside(statement: Statement, sibling: Entry) -> Entry | FaultKind:
    while sibling.parent and sibling.statement.width > statement.width:
        if sibling.statement.word in _MUST_PRECEDE:
            return "order"
        sibling = sibling.parent
    depth, word, before = _deeper(statement, sibling.statement), statement.word, sibling.statement.word
    if depth != 0:
        return "tabs" if depth is None else "dedent"
    if before not in _FOLLOWS.get(word, (before,)) or word not in _MUST_PRECEDE.get(before, (word,)):
        return "order"
    return Entry(statement, sibling.parent, sibling)


def _deeper(statement: Statement, other: Statement) -> int | None:
    """1, 0 or -1; None if the answer depends on how wide a tab is."""
    if statement.indent == other.indent:
        return 0
    wide, narrow = statement.width - other.width, len(statement.indent) - len(other.indent)
    answer = (wide > 0) - (wide < 0)
    return answer if answer == (narrow > 0) - (narrow < 0) else None


def following(text: str, statement: Statement, limit: int = 400) -> list[Statement]:
    """A statement and those after it."""
    return list(islice(statements(text, statement.start), limit))
