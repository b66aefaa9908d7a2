"""What spaces, line breaks and the text in strings say about where a statement's brackets and quotes belong."""

import re
from collections.abc import Iterator

from heal_action.search.syntax.broken_statement import BrokenStatement
from heal_action.search.syntax.penalties.values import Penalty
from heal_action.search.syntax.project_style import ProjectStyle
from heal_action.search.syntax.tokens import CLOSER_OF, OPENER_OF, indent_at, line_start, width


def misaligned_lines(stmt: BrokenStatement) -> Iterator[tuple[int, float]]:
    """The tokens that start a line where their brackets would not put them, and the penalty for each."""
    item_columns: dict[int, int] = {}
    for at, token in enumerate(stmt.tokens):
        opener = stmt.enclosing[at]
        if not token.starts_line or opener < 0:
            continue
        column, margin = _column(stmt, at), _margin(stmt, opener)
        hangs = stmt[opener + 1].starts_line
        expected = item_columns.get(opener, None if hangs else _column(stmt, opener + 1))
        if token.text in OPENER_OF:
            if column not in (margin, expected, _column(stmt, opener)):
                yield at, 2.0
            elif not hangs:
                yield at, 0.7
        elif column <= margin and column != expected:
            yield at, 3.0
        elif expected is not None and column != expected:
            yield at, 2.0 if stmt[at - 1].text == "," else 1.0
        if opener + 1 == at or stmt[at - 1].text == ",":
            item_columns.setdefault(opener, column)


def layout_penalties(stmt: BrokenStatement) -> Iterator[Penalty]:
    for _, cost in misaligned_lines(stmt):
        yield Penalty(cost, "goes against the indentation")
    for at, token in enumerate(stmt.tokens):
        if at and (cost := _spacing(stmt, at)):
            yield Penalty(cost, "goes against the spacing")
        if token.text == "(" and not stmt.is_call_or_index(at) and (cost := _needless_pair(stmt, at)):
            yield Penalty(cost, "leaves needless brackets")
        if token.text in OPENER_OF and not token.starts_line and stmt[stmt.enclosing[at] + 1].starts_line:
            yield Penalty(0.7 * (stmt.enclosing[at] >= 0), "closes a hanging bracket in mid-line")


def _spacing(stmt: BrokenStatement, at: int) -> float:
    before, token, space = stmt[at - 1], stmt[at], stmt.space_before(at)
    if stmt.is_call_or_index(at) and space and before.text not in ("print", "match", "case"):
        return 4.0 if token.starts_line else 2.0
    if token.starts_line:
        return 0.0
    if before.kind == token.kind == "string":
        return 3.0
    if token.text in OPENER_OF and before.text == ",":
        return 1.5 if space or stmt.is_call_or_index(stmt.enclosing[at]) else 0.5
    if space and "." in (before.text, token.text) and before.kind != "keyword" != token.kind:
        return 2.5
    if token.text == "=" and stmt.inside(at) == "(" and space and stmt[0].text not in ("def", "async"):
        return 1.0
    if token.text in ("*", "**", "-") and before.ends_value and space and not stmt.space_before(at + 1):
        return 2.0
    return 0.4 if space and (before.text in CLOSER_OF or token.text in OPENER_OF) else 0.0


def _needless_pair(stmt: BrokenStatement, opener: int) -> float:
    closer = stmt.partner.get(opener, opener)
    if closer == opener + 2:
        return 2.0
    own = [stmt[at] for at in range(opener + 1, closer) if stmt.enclosing[at] == opener]
    if not own or any(token.starts_line or token.text in (",", "yield", ":=") for token in own):
        return 0.0
    if all(token.is_atom or token.text in (".", *CLOSER_OF) for token in own):
        return 2.0
    before, after = stmt[opener - 1].text, stmt[closer + 1].text
    if any(token.text == "for" for token in own):
        return 1.0 if (before, after) == ("(", ")") else 0.0
    return 1.0 if before in ("(", "=", ",", "return") and after in (")", ",", "") else 0.0


def _column(stmt: BrokenStatement, at: int) -> int:
    start = stmt[at].start
    return width(stmt.text[line_start(stmt.text, start) : start])


def _margin(stmt: BrokenStatement, at: int) -> int:
    return width(indent_at(stmt.text, stmt[at].start))


def string_penalties(string: str, style: ProjectStyle, broken: list[str]) -> Iterator[Penalty]:
    """Signs that a string made by a fix starts or ends in the wrong place."""
    body = string.lstrip("rRbBuUfF")[1:-1]
    reason = "puts code inside a string"
    if len(body) > 1 and any(body.count(opener) != body.count(closer) for opener, closer in ("()", "[]", "{}")):
        yield Penalty(2.5, reason)
    if len(body) > 2 and re.search(r"^[,)\]] |\w=$|[,+%] ?$|^ (?:if|in|and|or|[+%]) ", body):
        yield Penalty(1.0, reason)
    if re.search(r"  #|\+ ?\w+\(.*\)$|^.{0,3}\.join\(.*\)$|\.format\(.*\)$|^.{1,3} \* \S|%[sdr].* % [\w(]", body):
        yield Penalty(2.5, reason)
    name = re.search(r"(?:, | [+%] | (?:if|in|else) )([\w.]+)$|^([\w.]+)(?:, | [+%] )", body)
    word = name[1] or name[2] if name else ""
    if word and (word[0].isdigit() or style.is_defined(word.partition(".")[0], broken)):
        yield Penalty(1.5, reason)
