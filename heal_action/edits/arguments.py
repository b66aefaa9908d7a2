"""Rewrites the arguments of a call, keeping the layout of those that stay."""

import ast
import os
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from heal_action.core.records import Edit
from heal_action.project.source import Source

_REMARK = re.compile(r"\A(,?)([ \t]*#[^\r\n]*)")
_PARTS = re.compile(r"((?:\s|#[^\n]*\n)*)(\*\*\s*|\w+\s*=(?!=)\s*|)(.*)", re.DOTALL)


class Argument(NamedTuple):
    keyword: str | None
    value: ast.expr | str
    """One of the call's own, or new code."""


def arguments_of(call: ast.Call) -> list[Argument]:
    """In the order of the source. `**options` has the keyword `**`."""
    given = [
        *(Argument(None, node) for node in call.args),
        *(Argument(each.arg or "**", each.value) for each in call.keywords),
    ]
    return sorted(given, key=lambda each: (getattr(each.value, "lineno", 0), getattr(each.value, "col_offset", 0)))


class _Piece(NamedTuple):
    """An argument as it is written."""

    lead: str
    """The space, line breaks and whole-line comments before it."""
    prefix: str
    """`name=` or `**`."""
    code: str
    remark: str = ""
    """The comment after it."""


def with_arguments(source: Source, call: ast.Call, wanted: Sequence[Argument]) -> Edit:
    old = arguments_of(call)
    values = [each.value for each in old if isinstance(each.value, ast.expr)]
    if values and source.end(values[0]) == source.end(call):  # A generator shares the call's brackets.
        codes = (
            _prefix(each) + (source.segment(values[0]) if each.value in values else str(each.value)) for each in wanted
        )
        return source.replace(values[0], f"({', '.join(codes)})")
    start, end = _find(source, "(", source.end(call.func)) + 1, source.end(call) - 1
    pieces, tail = _pieces(source, start, end, values)
    is_one_a_line = bool(pieces) and all("\n" in piece.lead for piece in pieces)
    indent = "\n" + pieces[0].lead.rpartition("\n")[2] if pieces else ""
    written: list[_Piece] = []
    follows = 0
    for each in wanted:
        piece = _Piece(indent if is_one_a_line else " ", _prefix(each), str(each.value))
        if isinstance(each.value, ast.expr):
            at = values.index(each.value)
            # A line break before a dropped argument stays, and the first argument's place is no one else's.
            breaks = [other.lead for other in pieces[max(follows, 1) : at + 1][::-1] if "\n" in other.lead]
            lead = breaks[0] if breaks else pieces[at].lead if at else piece.lead
            piece = pieces[at]._replace(lead=lead, prefix=pieces[at].prefix if each == old[at] else piece.prefix)
            follows = at + 1
        written.append(piece._replace(lead=pieces[0].lead if pieces else "") if not written else piece)
    return _smallest(source, start, end, _joined(written, tail))


def _pieces(source: Source, start: int, end: int, values: list[ast.expr]) -> tuple[list[_Piece], str]:
    """And what follows the last: a comma, or a line break."""
    if not values:
        return [], ""
    closing = re.compile(r"(?:\s*\))*").match(source.text, source.end(values[-1]), end)
    stop = closing.end() if closing else end
    bounds = [start - 1, *(_find(source, ",", source.end(value)) for value in values[:-1]), stop]
    texts = [*(source.text[left + 1 : right] for left, right in pairwise(bounds)), source.text[stop:end]]
    pieces = []
    for at in range(len(values)):
        remark = _REMARK.match(texts[at + 1])
        texts[at + 1] = _REMARK.sub(r"\1", texts[at + 1])
        parts = _PARTS.fullmatch(texts[at])
        assert parts
        pieces.append(_Piece(parts[1], parts[2], parts[3], remark[2] if remark else ""))
    return pieces, texts[-1]


def _joined(pieces: list[_Piece], tail: str) -> str:
    text, remark = "", ""
    for piece in pieces:
        text += "," * bool(text) + _after(remark, piece.lead) + piece.prefix + piece.code
        remark = piece.remark
    comma = "," * tail.lstrip().startswith(",")
    return text and text + comma + _after(remark, tail.replace(comma, "", 1))


def _after(remark: str, space: str) -> str:
    """A comment ends its line."""
    return remark + "\n" * bool(remark and "\n" not in space) + space


def _prefix(argument: Argument) -> str:
    return {None: "", "**": "**"}.get(argument.keyword, f"{argument.keyword}=")


def _find(source: Source, mark: str, start: int) -> int:
    """The next such mark outside comments. No string may come first."""
    found = re.compile(rf"(?:#.*\n|[^#])*?({re.escape(mark)})").match(source.text, start)
    assert found
    return found.start(1)


def _smallest(source: Source, start: int, end: int, text: str) -> Edit:
    """So that an edit within an argument that stays does not collide with it."""
    old = source.text[start:end]
    head = len(os.path.commonprefix([old, text]).removesuffix("\r"))
    tail = len(os.path.commonprefix([old[head:][::-1], text[head:][::-1]]).removesuffix("\n"))
    return Edit(source.path, start + head, end - tail, text[head : len(text) - tail])
