"""Comprehensions and arguments that are put together wrongly."""

import re
from collections.abc import Iterator

from heal_action.search.syntax.broken_statement import BrokenStatement
from heal_action.search.syntax.fixes import Fix, combine, replace, wrap


def comprehensions(stmt: BrokenStatement) -> Iterator[Fix]:
    for at in stmt.find("for"):
        if stmt.enclosing[at] in stmt.partner:
            yield from _brackets(stmt, stmt.enclosing[at], at)
            yield from _clauses(stmt, stmt.enclosing[at], at)


def _brackets(stmt: BrokenStatement, opener: int, at: int) -> Iterator[Fix]:
    closer, first = stmt.partner[opener], stmt.item_start(at, (",", "="))
    if first > opener + 1:
        yield wrap(3.0, "Put the tuple in brackets", stmt[opener + 1].start, stmt[at - 1].end)
    source = stmt.next_at_depth(at, "in") + 1
    comma = stmt.next_at_depth(source, ",")
    if stmt.is_call_or_index(opener):
        for end in {comma, closer}:
            yield wrap(2.5, "Put the generator in brackets", stmt[first].start, stmt[end - 1].end)
    elif comma < (end := stmt.next_at_depth(source, "if", "for")):
        yield wrap(3.0, "Put the tuple in brackets", stmt[source].start, stmt[end - 1].end)


def _clauses(stmt: BrokenStatement, opener: int, at: int) -> Iterator[Fix]:
    closer = stmt.partner[opener]
    test, otherwise = stmt.next_at_depth(opener + 1, "if"), stmt.next_at_depth(opener + 1, "else")
    if test < at < otherwise:
        turned = f"{stmt.between(at, closer - 1)} {stmt.between(test, at - 1)}"
        yield replace(3.0, "Put the `if` after the `for`", stmt[test].start, stmt[closer - 1].end, turned)
    elif at < test < otherwise < closer:
        turned = f"{stmt.between(test, closer - 1)} {stmt.between(at, test - 1)}"
        yield replace(3.0, "Put `if` and `else` before the `for`", stmt[at].start, stmt[closer - 1].end, turned)


def arguments(stmt: BrokenStatement) -> Iterator[Fix]:
    for opener in sorted({stmt.enclosing[at] for at in stmt.find(":", "=")} & stmt.partner.keys()):
        if stmt[opener].text != "(" or not stmt.is_call_or_index(opener) or stmt.is_header:
            continue
        marks = [at for at in stmt.find(":", "=") if stmt.enclosing[at] == opener and stmt[at - 2].text in "(,"]
        colons = [at for at in marks if stmt[at].text == ":"]
        if colons and all(stmt[at - 1].kind == "name" for at in colons):
            named = (replace(0, "", stmt[at - 1].end, stmt[at + 1].start, "=") for at in colons)
            yield combine(3.0, "Name the argument with `=`", named)
        elif colons and stmt[colons[0] - 1].kind == "string":
            start, end = stmt[colons[0] - 1].start, stmt[stmt.next_at_depth(colons[-1], ",") - 1].end
            yield wrap(3.0, "Put the dictionary in braces", start, end, "{", "}")
        names = (at - 1 for at in marks if stmt[at].text == "=")
        if quoted := [at for at in names if re.fullmatch(r"""['"]\w+['"]""", stmt[at].text)]:
            bare = (stmt.swap(0, at, stmt[at].text[1:-1]) for at in quoted)
            yield combine(3.0, "Remove the quotes around the argument's name", bare)
