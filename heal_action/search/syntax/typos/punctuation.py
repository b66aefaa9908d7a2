"""Colons, commas, equals signs and other punctuation that is missing or stray."""

import re
from collections.abc import Iterator

from heal_action.search.syntax.broken_statement import BrokenStatement
from heal_action.search.syntax.fixes import Change, Fix, combine, insert, replace, wrap
from heal_action.search.syntax.tokens import (
    BLOCK_KEYWORDS,
    CLOSER_OF,
    OPENER_OF,
    STATEMENT_KEYWORDS,
    indent_at,
    names_a_type,
)

_COLON, _COMMA = "Add the missing colon", "Add the missing comma"
_NEIGHBOURS = {";": ":,", ".": ",", ",": ".:", ":": ",=", "=": ":"}


def block_colons(stmt: BrokenStatement) -> Iterator[Fix]:
    if stmt.is_header and stmt.last.text != ":":
        if stmt.last.text in (";", ",", ".", "then", "do"):
            yield replace(1.2, f"Write `:` for `{stmt.last.text}`", stmt[len(stmt) - 2].end, stmt.last.end, ":")
        yield insert(1.0, _COLON, stmt.last.end, ":")
        for at, token in enumerate(stmt.tokens[1:], 1):
            follows = at in stmt.gaps or token.text in STATEMENT_KEYWORDS or stmt[at - 1].text in ("else", "try")
            if follows and stmt.enclosing[at] < 0:
                yield insert(2.5, _COLON, stmt[at - 1].end, ":")
    elif stmt.last.text == ":" and not stmt.is_header:
        yield stmt.drop(4.0, len(stmt) - 1)


def inner_colons(stmt: BrokenStatement) -> Iterator[Fix]:
    """Those of dictionaries, slices, lambdas and annotations."""
    for at in stmt.gaps[:8]:
        if stmt.inside(at) in ("{", "[") or "lambda" in stmt.text or stmt[0].text in ("def", "async"):
            annotates = stmt[0].text in ("def", "async") and names_a_type(stmt[at].text)
            yield insert(1.0 if annotates else 3.0 if stmt.inside(at) == "{" else 4.0, _COLON, stmt[at - 1].end, ":")
        elif stmt.enclosing[at] < 0 and not stmt.is_header and stmt[at].kind == "name":
            yield insert(3.9, _COLON, stmt[at - 1].end, ":")
    for at in stmt.find("(", "[", "-"):
        follows_key = stmt.inside(at) == "{" and stmt[at - 1].is_atom and stmt[at - 2].text in ("{", ",")
        if follows_key and (stmt[at - 1].kind != "name" or stmt.space_before(at)):
            yield insert(2.5, _COLON, stmt[at - 1].end, ":")


def commas(stmt: BrokenStatement) -> Iterator[Fix]:
    def comma(at: int) -> Fix:
        spaced = bool(stmt.space_before(at))
        cost = (2.0 if spaced else 3.5) + 2.5 * (stmt.enclosing[at] < 0 and stmt[0].kind != "keyword")
        return insert(cost - 0.5 * stmt[at].starts_line, _COMMA, stmt[at - 1].end, "," if spaced else ", ")

    # Where no comma is needed to parse, one may still be meant: `f(a (b))`, `{1: "a" "b": 2}`.
    apart = (at for at in range(1, len(stmt)) if stmt[at - 1].ends_value and stmt.space_before(at))
    ambiguous = ("(", "[", "*", "**", "-")
    hidden = [at for at in apart if stmt[at].text in ambiguous or stmt[at - 1].kind == stmt[at].kind == "string"]
    near = set(stmt.near_error)
    yield from map(comma, stmt.gaps[:8])
    yield from (comma(at) for at in hidden if at in near or len(hidden) < 40)
    pointed = [at for at, token in enumerate(stmt.tokens) if token.kind == "number" and token.text.endswith(".")]
    if len(pointed) == 1 and pointed[0] + 1 in stmt.gaps:
        yield stmt.swap(1.0, pointed[0], stmt[pointed[0]].text[:-1] + ",", "Write `,` for `.`")
    listed = [at for at in stmt.gaps if stmt.enclosing[at] >= 0]
    for places in (listed, sorted({*listed, *(at for at in hidden if stmt.enclosing[at] >= 0)})):
        if len(places) > 1:
            words = sum(stmt[at].kind == stmt[at - 1].kind == "name" for at in places)
            yield combine(2.8 + 0.7 * min(words, 5), "Add the missing commas", map(comma, places))


def stray_tokens(stmt: BrokenStatement) -> Iterator[Fix]:
    for at in stmt.near_error:
        before, token = stmt[at - 1], stmt[at]
        if token.kind == "symbol" and token.text not in (*CLOSER_OF, *OPENER_OF):
            yield from _stray_symbol(stmt, at)
        elif token.text == before.text and token.kind != "symbol":
            yield stmt.drop(2.5 if token.kind == "keyword" else 3.0, at, f"Remove the doubled `{token.text}`")
        if token.text == "=" == stmt[at + 2].text and before.text == stmt[at + 1].text:
            yield replace(3.0, f"Remove the doubled `{before.text}=`", token.end, stmt[at + 2].end, "")


def _stray_symbol(stmt: BrokenStatement, at: int) -> Iterator[Fix]:
    before, token, after = stmt[at - 1], stmt[at], stmt[at + 1]
    if token.text == before.text:
        cost = 2.5
    elif token.text in ("`", "\\") or (token.text == "." and after.text in ("(", "[")):
        cost = 3.0
    else:
        cost = 4.0 if token.text in (".", ",", ";", ":", "?", "$") else 5.0
    # An operator that lacks its operand may be an unfinished expression.
    unfinished = after.kind == "edge" and (cost == 5.0 or (token.text == "." and before.kind == "name"))
    # `$port` may be a placeholder, and `a?.b` allows for None.
    has_meaning = (token.text, after.kind) == ("$", "name") or (token.text == "?" and after.text in (".", "["))
    yield stmt.drop(cost, at)._replace(is_guess=unfinished or has_meaning)
    for meant in _NEIGHBOURS.get(token.text, ""):
        beside = token.text == ";" or (token.text == "." and bool(stmt.space_before(at + 1)))
        spaced_dot = meant == "." and bool(stmt.space_before(at + 1))
        yield stmt.swap(3.0 if beside else 7.0 if spaced_dot else 5.0, at, meant)
    run = re.compile(r"([^\w\s])\1+").match(stmt.text, token.start)
    if run and token.text[0] != before.text[-1:] and run.end() > token.end:
        yield replace(4.7, f"Remove the stray `{run[0]}`", *run.span(), "")
        if token.text[0] == ".":
            yield replace(3.5, "Write `...`", *run.span(), "...")


def continued_lines(stmt: BrokenStatement) -> Iterator[Fix]:
    if trailing := list(re.finditer(r"(?<=\\)[ \t]+$", stmt.text, re.MULTILINE)):
        yield Fix(1.0, "Remove the space after the backslash", tuple(Change(*m.span(), "") for m in trailing))
    line_starts = (at for at in range(1, len(stmt)) if stmt[at].starts_line and stmt.enclosing[at] < 0)
    broken = [at for at in line_starts if "\\\n" not in stmt.space_before(at)]
    if not broken:
        return
    joined = all(not stmt[at - 1].ends_value or stmt[at].kind in ("symbol", "keyword") for at in broken)
    cost = 1.5 if joined else 4.7
    leads = [at for at in stmt.outermost("=", "+=", "return", "import") if at < broken[0]]
    first = 1 if stmt.is_header else leads[-1] + 1 if leads else 0
    last = len(stmt) - 1 - (stmt.last.text == ":")
    yield wrap(cost, "Put the continued lines in brackets", stmt[first].start, stmt[last].end)
    if "\\\n" in stmt.text or stmt[0].text in ("assert", "with", "for"):
        backslashes = (insert(0, "", stmt[at - 1].end, " \\") for at in broken)
        yield combine(cost - 0.5, "Add the missing backslash", backslashes)


def joined_lines(stmt: BrokenStatement) -> Iterator[Fix]:
    summary, indent = "Put each statement on its own line", indent_at(stmt.text, stmt[0].start)
    for at in range(1, len(stmt)):
        before, token = stmt[at - 1], stmt[at]
        if stmt.enclosing[at] >= 0 or token.starts_line:
            continue
        assigns = stmt[at + 1].text == "=" and stmt.next_at_depth(0, "=") < at
        begins = token.text in (*STATEMENT_KEYWORDS, "from", "if", "for")
        if stmt.is_header and token.text == "else" and stmt[at + 1].text == ":":
            yield replace(3.0, summary, before.end, token.start, f"\n{indent}")
        elif before.ends_value and (begins or at in stmt.gaps[:4]):
            plain = assigns or token.text in (*STATEMENT_KEYWORDS, "from")
            fix = replace(3.3 if plain else 5.5, summary, before.end, token.start, f"\n{indent}")
            # A lone word before a statement is no statement: it may be a keyword that this Python lacks.
            yield fix.as_guess() if at == 1 and before.kind == "name" else fix
        elif (before.text == "," and assigns) or (before.text == ";" and token.text in BLOCK_KEYWORDS):
            yield replace(3.5, summary, stmt[at - 2].end, token.start, f"\n{indent}")
        elif before.text == ":" and token.text in BLOCK_KEYWORDS and stmt.is_header:
            yield replace(3.5, summary, before.end, token.start, f"\n{indent}{indent[:1].strip(' ') or '    '}")
