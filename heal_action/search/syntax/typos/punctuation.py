"""Colons, commas, equals signs and other small marks, lost or left over."""

import re
from collections.abc import Iterator

from heal_action.search.syntax.broken_statement import Draft
from heal_action.search.syntax.moves import Change, Move, insert, replace, together, wrap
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


def block_colons(draft: Draft) -> Iterator[Move]:
    if draft.is_header and draft.last.text != ":":
        if draft.last.text in (";", ",", ".", "then", "do"):
            yield replace(1.2, f"Write `:` for `{draft.last.text}`", draft[len(draft) - 2].end, draft.last.end, ":")
        yield insert(1.0, _COLON, draft.last.end, ":")
        for at, token in enumerate(draft.tokens[1:], 1):
            follows = at in draft.gaps or token.text in STATEMENT_KEYWORDS or draft[at - 1].text in ("else", "try")
            if follows and draft.enclosing[at] < 0:
                yield insert(2.5, _COLON, draft[at - 1].end, ":")
    elif draft.last.text == ":" and not draft.is_header:
        yield draft.drop(4.0, len(draft) - 1)


def inner_colons(draft: Draft) -> Iterator[Move]:
    """Those of dictionaries, slices, lambdas and annotations."""
    for at in draft.gaps[:8]:
        if draft.inside(at) in ("{", "[") or "lambda" in draft.text or draft[0].text in ("def", "async"):
            annotates = draft[0].text in ("def", "async") and names_a_type(draft[at].text)
            yield insert(1.0 if annotates else 3.0 if draft.inside(at) == "{" else 4.0, _COLON, draft[at - 1].end, ":")
        elif draft.enclosing[at] < 0 and not draft.is_header and draft[at].kind == "name":
            yield insert(3.9, _COLON, draft[at - 1].end, ":")
    for at in draft.find("lambda"):
        if draft[at + 1].starts_value:
            yield insert(3.0, _COLON, draft[at].end, ":")
    for at in draft.find("(", "[", "-"):
        follows_key = draft.inside(at) == "{" and draft[at - 1].is_atom and draft[at - 2].text in ("{", ",")
        if follows_key and (draft[at - 1].kind != "name" or draft.space_before(at)):
            yield insert(2.5, _COLON, draft[at - 1].end, ":")


def commas(draft: Draft) -> Iterator[Move]:
    def comma(at: int) -> Move:
        spaced = bool(draft.space_before(at))
        cost = (2.0 if spaced else 3.5) + 2.5 * (draft.enclosing[at] < 0 and draft[0].kind != "keyword")
        return insert(cost - 0.5 * draft[at].starts_line, _COMMA, draft[at - 1].end, "," if spaced else ", ")

    # Where no comma is needed to parse, one may still be meant: `f(a (b))`, `{1: "a" "b": 2}`.
    hidden = [
        at
        for at in range(1, len(draft))
        if draft[at - 1].ends_value
        and draft.space_before(at)
        and (draft[at].text in ("(", "[", "*", "**", "-") or draft[at - 1].kind == draft[at].kind == "string")
    ]
    near = set(draft.suspects)
    yield from map(comma, draft.gaps[:8])
    yield from (comma(at) for at in hidden if at in near or len(hidden) < 40)
    pointed = [at for at, token in enumerate(draft.tokens) if token.kind == "number" and token.text.endswith(".")]
    if len(pointed) == 1 and pointed[0] + 1 in draft.gaps:
        yield draft.swap(1.0, pointed[0], draft[pointed[0]].text[:-1] + ",", "Write `,` for `.`")
    listed = [at for at in draft.gaps if draft.enclosing[at] >= 0]
    for places in (listed, sorted({*listed, *(at for at in hidden if draft.enclosing[at] >= 0)})):
        if len(places) > 1:
            words = sum(draft[at].kind == draft[at - 1].kind == "name" for at in places)
            yield together(2.8 + 0.7 * min(words, 5), "Add the missing commas", map(comma, places))


def stray_marks(draft: Draft) -> Iterator[Move]:
    for at in draft.suspects:
        before, token = draft[at - 1], draft[at]
        if token.kind == "symbol" and token.text not in (*CLOSER_OF, *OPENER_OF):
            yield from _stray_symbol(draft, at)
        elif token.text == before.text and token.kind != "symbol":
            yield draft.drop(2.5 if token.kind == "keyword" else 3.0, at, f"Remove the doubled `{token.text}`")
        if token.text == "=" == draft[at + 2].text and before.text == draft[at + 1].text:
            yield replace(3.0, f"Remove the doubled `{before.text}=`", token.end, draft[at + 2].end, "")


def _stray_symbol(draft: Draft, at: int) -> Iterator[Move]:
    before, token, after = draft[at - 1], draft[at], draft[at + 1]
    if token.text == before.text:
        cost = 2.5
    elif token.text in ("`", "\\") or (token.text == "." and after.text in ("(", "[")):
        cost = 3.0
    else:
        cost = 4.0 if token.text in (".", ",", ";", ":", "?", "$") else 5.0
    # An operator that lacks its operand may be all that is left of a thought.
    unfinished = after.kind == "edge" and (cost == 5.0 or (token.text == "." and before.kind == "name"))
    yield draft.drop(cost, at)._replace(invents=unfinished)
    for meant in _NEIGHBOURS.get(token.text, ""):
        beside = token.text == ";" or (token.text == "." and bool(draft.space_before(at + 1)))
        spaced_dot = meant == "." and bool(draft.space_before(at + 1))
        yield draft.swap(3.0 if beside else 7.0 if spaced_dot else 5.0, at, meant)
    run = re.compile(r"([^\w\s])\1+").match(draft.text, token.start)
    if run and token.text[0] != before.text[-1:] and run.end() > token.end:
        yield replace(4.7, f"Remove the stray `{run[0]}`", *run.span(), "")
        if token.text[0] == ".":
            yield replace(3.5, "Write `...`", *run.span(), "...")


def continued_lines(draft: Draft) -> Iterator[Move]:
    if trailing := list(re.finditer(r"(?<=\\)[ \t]+$", draft.text, re.MULTILINE)):
        yield Move(1.0, "Remove the space after the backslash", tuple(Change(*m.span(), "") for m in trailing))
    broken = [
        at
        for at in range(1, len(draft))
        if draft[at].starts_line and draft.enclosing[at] < 0 and "\\\n" not in draft.space_before(at)
    ]
    if not broken:
        return
    joined = all(not draft[at - 1].ends_value or draft[at].kind in ("symbol", "keyword") for at in broken)
    cost = 1.5 if joined else 4.7
    leads = [at for at in draft.outermost("=", "+=", "return", "import") if at < broken[0]]
    first = 1 if draft.is_header else leads[-1] + 1 if leads else 0
    last = len(draft) - 1 - (draft.last.text == ":")
    yield wrap(cost, "Put the continued lines in brackets", draft[first].start, draft[last].end)
    if "\\\n" in draft.text or draft[0].text in ("assert", "with", "for"):
        yield together(
            cost - 0.5, "Add the missing backslash", (insert(0, "", draft[at - 1].end, " \\") for at in broken)
        )


def joined_lines(draft: Draft) -> Iterator[Move]:
    summary, indent = "Put each statement on its own line", indent_at(draft.text, draft[0].start)
    for at in range(1, len(draft)):
        before, token = draft[at - 1], draft[at]
        if draft.enclosing[at] >= 0 or token.starts_line:
            continue
        assigns = draft[at + 1].text == "=" and draft.next_beside(0, "=") < at
        begins = token.text in (*STATEMENT_KEYWORDS, "from", "if", "for")
        if draft.is_header and token.text == "else" and draft[at + 1].text == ":":
            yield replace(3.0, summary, before.end, token.start, f"\n{indent}")
        elif before.ends_value and (begins or at in draft.gaps[:4]):
            plain = assigns or token.text in (*STATEMENT_KEYWORDS, "from")
            yield replace(3.3 if plain else 5.5, summary, before.end, token.start, f"\n{indent}")
        elif (before.text == "," and assigns) or (before.text == ";" and token.text in BLOCK_KEYWORDS):
            yield replace(3.5, summary, draft[at - 2].end, token.start, f"\n{indent}")
        elif before.text == ":" and token.text in BLOCK_KEYWORDS and draft.is_header:
            yield replace(3.5, summary, before.end, token.start, f"\n{indent}{indent[:1].strip(' ') or '    '}")
