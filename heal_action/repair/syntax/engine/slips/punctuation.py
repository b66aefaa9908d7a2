"""Colons, commas, equals signs and other small marks, lost or left over."""

import re
from collections.abc import Iterator

from heal_action.repair.syntax.engine.draft import Draft
from heal_action.repair.syntax.engine.moves import Change, Move, insert, replace, together, wrap
from heal_action.repair.syntax.engine.tokens import CLOSER_OF, OPENER_OF, STATEMENT_KEYWORDS, indent_at

_COLON, _COMMA = "Add the missing colon", "Add the missing comma"
_CONDITIONS = ("if", "elif", "while", "assert", "and", "or", "not")
_NEIGHBOURS = {";": ":,", ".": ",", ",": ".:", ":": ",=", "=": ":", "->": ":", "=>": ":", ":=": "="}


def colons(draft: Draft) -> Iterator[Move]:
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
    for at in draft.gaps[:8]:
        if draft.inside(at) in ("{", "[") or "lambda" in draft.text or draft[0].text in ("def", "async"):
            yield insert(3.0 if draft.inside(at) == "{" else 4.0, _COLON, draft[at - 1].end, ":")
        elif draft.enclosing[at] < 0 and not draft.is_header and draft[at].kind == "name":
            yield insert(3.0, _COLON, draft[at - 1].end, ":")
    for at in draft.suspects:
        if draft[at - 1].ends_value and draft[at].text in ("(", "[", "-") and draft.inside(at) == "{":
            yield insert(3.0, _COLON, draft[at - 1].end, ":")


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
    listed = [at for at in draft.gaps if draft.enclosing[at] >= 0]
    for places in (listed, sorted({*listed, *(at for at in hidden if draft.enclosing[at] >= 0)})):
        if len(places) > 1:
            words = sum(draft[at].kind == draft[at - 1].kind == "name" for at in places)
            yield together(2.8 + 0.7 * min(words, 5), "Add the missing commas", map(comma, places))


def equals_signs(draft: Draft) -> Iterator[Move]:
    signs = list(draft.find("="))
    for at in signs if len(signs) < 20 else [at for at in signs if at in draft.suspects]:
        tested = any(token.text in (*_CONDITIONS, "return") for token in draft.tokens[:at])
        cost = 1.5 if tested else 3.0 if _in_subscript(draft, at) else 4.7 if draft.enclosing[at] >= 0 else 6.5
        yield draft.swap(cost, at, "==", "Compare with `==`")
        if draft[at + 1].text in ("<", ">", "!") and not draft.space_before(at + 1):
            meant = draft[at + 1].text + "="
            yield replace(2.0, f"Write `{meant}`", draft[at].start, draft[at + 1].end, meant)
        if draft[at - 1].text in ("<", ">", "!", "=", "+", "-", "*", "/", ":") and draft.space_before(at):
            meant = draft[at - 1].text + "="
            yield replace(2.5 + 1.5 * (meant == "==" and not tested), f"Write `{meant}`", *_span(draft, at), meant)
    if in_dict := [at for at in signs if draft.inside(at) == "{"]:
        pairs = (replace(0, "", draft[at - 1].end, draft[at].end, ":") for at in in_dict)
        yield together(2.0, "Write `:` for `=` in the dictionary", pairs)
    for at in draft.gaps[:4]:
        if draft[at - 1].kind == "name" or draft[at - 1].text == "]":
            yield from _operators(draft, at)
        else:
            yield insert(7.0, "Add the missing `+`", draft[at - 1].end, " +").as_guess()


def _in_subscript(draft: Draft, at: int) -> bool:
    opener = draft.enclosing[at]
    return opener >= 0 and ((draft[opener].text == "[" and draft.is_applied(opener)) or _in_subscript(draft, opener))


def _span(draft: Draft, at: int) -> tuple[int, int]:
    return draft[at - 1].start, draft[at].end


def _operators(draft: Draft, at: int) -> Iterator[Move]:
    before, token = draft[at - 1], draft[at]
    start, end = before.end, before.end if token.starts_line else token.start
    assigns = draft.enclosing[at] < 0 and draft[0].kind == "name" and not draft.outermost("=")
    yield replace(4.0 if assigns else 5.0, "Add the missing `=`", start, end, " = " if assigns else "=")
    yield replace(5.5, "Add the missing `.`", start, end, ".")
    yield replace(6.5, "Add the missing `==`", start, end, " == ").as_guess()
    yield replace(6.8, "Add the missing `+`", start, end, " + ").as_guess()
    if before.kind == token.kind == "name":
        yield replace(4.8, "Join the name with `_`", start, end, "_")
        yield replace(5.5, "Remove the space in the name", start, end, "")
    if before.kind == "name":
        last = len(draft) - 1 - (draft.last.text == ":")
        if draft.enclosing[at] < 0:
            changes = Change(start, end, "("), Change(draft[last].end, draft[last].end, ")")
            yield Move(4.5, f"Add the brackets of the call to `{before.text}`", changes)


def stray_marks(draft: Draft) -> Iterator[Move]:
    for at in draft.suspects:
        before, token, after = draft[at - 1], draft[at], draft[at + 1]
        doubled = token.text == before.text
        if token.kind == "symbol" and token.text not in (*CLOSER_OF, *OPENER_OF):
            mark = token.text in (".", ",", ";", ":", "\\", "`", "?", "$")
            move = draft.drop(2.5 if doubled else 4.0 if mark else 5.0, at)
            # An operator that lacks its operand may be all that is left of a thought.
            unfinished = before.ends_value and not after.starts_value and token.text not in (",", ";", ":", "`", "\\")
            yield move.as_guess() if unfinished and not doubled and after.kind == "edge" else move
            for meant in _NEIGHBOURS.get(token.text, ""):
                beside = token.text in (";", "=>") or (token.text == "." and bool(draft.space_before(at + 1)))
                yield draft.swap(3.0 if beside else 5.0, at, meant)
        elif token.kind == "keyword" and len(draft) > 1:
            yield draft.drop(2.5, at, f"Remove the doubled `{token.text}`") if doubled else draft.drop(6.5, at)
        elif doubled and token.is_atom:
            yield draft.drop(3.0, at, f"Remove the doubled `{token.text}`")
        if token.text == "=" and draft[at + 2].text == "=" and before.text == after.text:
            yield replace(3.0, f"Remove the doubled `{before.text}=`", token.end, draft[at + 2].end, "")
        if token.text == "." and before.text == "." and not draft.space_before(at):
            yield replace(5.0, "Write `...`", before.start, token.end, "...")


def line_breaks(draft: Draft) -> Iterator[Move]:
    if trailing := list(re.finditer(r"(?<=\\)[ \t]+$", draft.text, re.MULTILINE)):
        yield Move(1.0, "Remove the space after the backslash", tuple(Change(*m.span(), "") for m in trailing))
    broken = [
        at
        for at in range(1, len(draft))
        if draft[at].starts_line and draft.enclosing[at] < 0 and "\\\n" not in draft.space_before(at)
    ]
    if broken:
        leads = [at for at in draft.outermost("=", "+=", "return", "if", "elif", "while", "import") if at < broken[0]]
        first = leads[-1 if draft[0].text not in ("if", "elif", "while") else 0] + 1 if leads else 0
        last = len(draft) - 1 - (draft.last.text == ":")
        joined = all(not draft[at - 1].ends_value or draft[at].kind in ("symbol", "keyword") for at in broken)
        cost = 3.0 if joined else 5.0
        yield wrap(cost, "Put the continued lines in brackets", draft[first].start, draft[last].end)
        backslashes = (insert(0, "", draft[at - 1].end, " \\") for at in broken)
        yield together(cost + (-0.5 if "\\\n" in draft.text else 0.5), "Add the missing backslash", backslashes)
    for at in range(1, len(draft)):
        begins = at in draft.gaps[:4] or draft[at].text in (*STATEMENT_KEYWORDS, "from", "if", "for")
        if begins and draft.enclosing[at] < 0 and draft[at - 1].ends_value and not draft[at].starts_line:
            newline = "\n" + indent_at(draft.text, draft[0].start)
            yield replace(5.0, "Put each statement on its own line", draft[at - 1].end, draft[at].start, newline)
