"""Equals signs and other operators, mistyped or left out."""

import builtins
import re
from collections.abc import Iterator

from heal_action.search.syntax.broken_statement import Draft
from heal_action.search.syntax.moves import Change, Move, insert, replace, together

_CONDITIONS = ("if", "elif", "while", "assert", "and", "or", "not", "return")
_LOGS = re.compile(r"(?i)debug|info|warn|error|exception|critical|log|execute")


def equals_signs(draft: Draft) -> Iterator[Move]:
    signs = list(draft.find("="))
    for at in signs if len(signs) < 20 else [at for at in signs if at in draft.suspects]:
        before, after = draft[at - 1], draft[at + 1]
        tested = any(token.text in _CONDITIONS for token in draft.tokens[:at])
        cost = 1.5 if tested else 2.5 if _in_subscript(draft, at) else 4.7 if draft.enclosing[at] >= 0 else 6.5
        yield draft.swap(cost, at, "==", "Compare with `==`")
        if after.text in ("<", ">", "!") and not draft.space_before(at + 1):
            yield replace(2.0, f"Write `{after.text}=`", draft[at].start, after.end, after.text + "=")
        if before.text in ("<", ">", "!", "=", "+", "-", "*", "/", ":") and draft.space_before(at):
            cost = 2.5 + 1.5 * (before.text == "=" and not tested)
            yield replace(cost, f"Write `{before.text}=`", before.start, draft[at].end, before.text + "=")
    if draft[1].text == ":=":
        yield draft.swap(2.5, 1, "=")


def dictionary_signs(draft: Draft) -> Iterator[Move]:
    signs = [at for at in draft.find("=", "=>", "->") if draft.inside(at) == "{"]
    if signs:
        colons = [replace(0, "", draft[at - 1].end, draft[at].end, ":") for at in signs]
        summary = f"Write `:` for `{draft[signs[0]].text}` in the dictionary"
        yield together(2.0, summary, colons)
        if all(draft[at - 1].kind == "name" and draft[at - 2].text in "{," for at in signs):
            keys = [draft.swap(0, at - 1, f'"{draft[at - 1].text}"') for at in signs]
            yield together(2.5, f"{summary}, and quote its keys", [*keys, *colons])


def _in_subscript(draft: Draft, at: int) -> bool:
    while (at := draft.enclosing[at]) >= 0:
        if draft[at].text == "[" and draft.is_applied(at):
            return True
    return False


def missing_operators(draft: Draft) -> Iterator[Move]:
    for at in draft.gaps[:4]:
        if not draft[at].starts_line:
            yield from _beside_string(draft, at)
        if draft[at - 1].kind == "name" or draft[at - 1].text in ("]", ")"):
            yield from _after_name(draft, at)
        yield insert(6.8, "Add the missing `+`", draft[at - 1].end, " +").as_guess()
    for at in draft.suspects:
        token = draft[at]
        if token.kind == "number" and (product := re.fullmatch(r"([\d.]+)([^\W\d]\w*)", token.text)):
            yield draft.swap(4.5, at, f"{product[1]}*{product[2]}", "Add the missing `*`").as_guess()


def _beside_string(draft: Draft, at: int) -> Iterator[Move]:
    before, token, opener = draft[at - 1], draft[at], draft.enclosing[at]
    if token.kind == "string" and before.text in ("f", "r", "b", "u", "rb", "fr"):
        yield replace(1.0, "Remove the space after the string's prefix", before.end, token.start, "")
    if before.kind == "string" and draft[at + 1].text == "(" and hasattr(str, token.text):
        yield replace(1.2, "Add the missing `.`", before.end, token.start, ".")
    elif before.kind == "string" and re.search(r"%[-\d.]*[sdfr]", before.text):
        callee = draft[opener - 1].text if opener > 0 else "print"
        cost = 1.0 if callee == "print" else 5.0 if _LOGS.search(callee) else 3.0
        yield insert(cost, "Add the missing `%`", before.end, " %")
    first, end = draft.item_start(at), draft.next_beside(at, ",")
    if "string" in (before.kind, token.kind) and draft.next_beside(first, "+") < end:
        yield replace(
            1.0 if draft.next_beside(opener + 1, ",") >= end else 2.5,
            "Add the missing `+`",
            before.end,
            token.start,
            " + ",
        )


def _after_name(draft: Draft, at: int) -> Iterator[Move]:
    before, token = draft[at - 1], draft[at]
    start, end = before.end, before.end if token.starts_line else token.start
    tight = start == token.start
    assigns = draft.enclosing[at] < 0 and draft[0].kind == "name" and not draft.outermost("=")
    has_value = token.kind != "name" or draft[at + 1].text in ("(", ".", "[")
    yield replace(4.0 if assigns and has_value else 5.0, "Add the missing `=`", start, end, " = " if assigns else "=")
    yield replace(2.5 if tight and draft[at + 1].text == "(" else 5.5, "Add the missing `.`", start, end, ".")
    yield replace(6.5, "Add the missing `==`", start, end, " == ").as_guess()
    if before.kind == token.kind == "name":
        is_bound = draft[at + 1].text == "=" or draft[at - 2].text in ("def", "class")
        yield replace(4.7 if is_bound else 5.5, "Join the name with `_`", start, end, "_")
        yield replace(6.0, "Remove the space in the name", start, end, "")
    if before.kind == "name":
        is_callable = callable(getattr(builtins, before.text, None)) or draft[at - 2].text in ("def", "raise")
        for last in {draft.next_beside(at, ":", ",", "for") - 1, draft.next_beside(at, ":") - 1}:
            changes = Change(start, end, "("), Change(draft[last].end, draft[last].end, ")")
            cost = 2.8 if is_callable else 4.5 if draft.enclosing[at] < 0 else 6.0
            yield Move(cost, f"Add the brackets after `{before.text}`", changes)


def dictionary_commas(draft: Draft) -> Iterator[Move]:
    """A comma in place of the colon after a key: `{"a": 1, "b", 2}`."""
    for opener in sorted({draft.enclosing[at] for at in draft.find(":") if draft.inside(at) == "{"})[:5]:
        colons = [at for at in draft.find(":") if draft.enclosing[at] == opener]
        for colon in colons:
            key = draft.next_beside(colon, ",") + 1
            if draft[key - 1].text == "," == draft[key + 1].text and draft[key].kind == draft[colon - 1].kind:
                yield draft.swap(3.0, key + 1, ":")
        if draft[opener + 2].text == "," and colons[0] > opener + 4:
            yield draft.swap(3.0, opener + 2, ":")
