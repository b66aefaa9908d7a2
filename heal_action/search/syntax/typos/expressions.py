"""Comprehensions, conditionals, lambdas and arguments that are put together wrongly."""

import re
from collections.abc import Iterator

from heal_action.search.syntax.broken_statement import Draft
from heal_action.search.syntax.moves import Move, insert, replace, together, wrap
from heal_action.search.syntax.tokens import CLOSER_OF, OPENER_OF


def comprehensions(draft: Draft) -> Iterator[Move]:
    for at in draft.find("for"):
        if draft.enclosing[at] in draft.partner:
            yield from _brackets(draft, draft.enclosing[at], at)
            yield from _clauses(draft, draft.enclosing[at], at)
        elif at and not draft.is_header:
            first = draft.item_start(at, ("=", "return"))
            yield wrap(3.5, "Put the comprehension in brackets", draft[first].start, draft.last.end, "[", "]")
    for at in draft.find("in"):
        if draft[at - 2].text in CLOSER_OF and draft[at - 1].kind == "name":
            yield insert(3.5, "Add the missing `for`", draft[at - 1].end, f" for {draft[at - 1].text}")


def _brackets(draft: Draft, opener: int, at: int) -> Iterator[Move]:
    closer, first = draft.partner[opener], draft.item_start(at, (",", "="))
    if first > opener + 1:
        yield wrap(3.0, "Put the tuple in brackets", draft[opener + 1].start, draft[at - 1].end)
    source = draft.next_beside(at, "in") + 1
    comma = draft.next_beside(source, ",")
    if draft.is_applied(opener):
        for end in {comma, closer}:
            yield wrap(2.5, "Put the generator in brackets", draft[first].start, draft[end - 1].end)
    elif comma < (end := draft.next_beside(source, "if", "for")):
        yield wrap(3.0, "Put the tuple in brackets", draft[source].start, draft[end - 1].end)


def _clauses(draft: Draft, opener: int, at: int) -> Iterator[Move]:
    closer = draft.partner[opener]
    test, otherwise = draft.next_beside(opener + 1, "if"), draft.next_beside(opener + 1, "else")
    if at == opener + 1 and draft[at + 1].kind == "name":
        yield insert(4.0, "Give the comprehension its item", draft[at].start, f"{draft[at + 1].text} ").as_guess()
    elif test < at < otherwise:
        turned = f"{draft.between(at, closer - 1)} {draft.between(test, at - 1)}"
        yield replace(3.0, "Put the `if` after the `for`", draft[test].start, draft[closer - 1].end, turned)
    elif at < test < otherwise < closer:
        turned = f"{draft.between(test, closer - 1)} {draft.between(at, test - 1)}"
        yield replace(3.0, "Put `if` and `else` before the `for`", draft[at].start, draft[closer - 1].end, turned)


def conditionals(draft: Draft) -> Iterator[Move]:
    for at in draft.find("if"):
        end = draft.next_beside(at, ",", "for", "else")
        if at and draft[end].text != "else":
            yield insert(4.2, "Give the conditional an `else`", draft[end - 1].end, " else None").as_guess()
    for at in draft.find("else"):
        if at and draft[at + 1].text == "return" and draft[0].text == "return":
            yield draft.drop(2.5, at + 1, "Remove the second `return`")
        if at and draft[at + 2].text == "=" and draft[at + 1].text == draft[0].text:
            yield replace(2.5, "Remove the second assignment", draft[at + 1].start, draft[at + 3].start, "")
    for at in draft.find("and", "or"):
        subject = draft.item_start(at, ("if", "elif", "while", "and", "or", "return", "=", ","))
        test = draft.next_beside(subject, "<", ">", "<=", ">=", "==", "!=")
        if draft[at + 1].text in ("<", ">", "<=", ">=", "==", "!=") and subject < test < at:
            name = draft.between(subject, test - 1)
            yield insert(3.0, f"Repeat `{name}` in the second comparison", draft[at].end, f" {name}")


def lambdas(draft: Draft) -> Iterator[Move]:
    for at in draft.find("lambda"):
        colon = draft.next_beside(at, ":")
        if draft[colon + 1].text == "return":
            yield draft.drop(2.0, colon + 1, "Remove `return` from the lambda")
        if draft.partner.get(at + 1) == colon - 1:
            bare, summary = " " + draft.between(at + 2, colon - 2), "Remove the brackets around the parameters"
            move = replace(2.0, summary, draft[at].end, draft[colon].start, bare)
            # In Python 2, `lambda (key, value):` took one tuple and unpacked it.
            unpacks = colon > at + 4 and draft[draft.enclosing[at] - 1].text != "reduce"
            yield move.as_guess() if unpacks else move


def ellipses(draft: Draft) -> Iterator[Move]:
    """Dots that stand for "and so on" where no value may."""
    for at in draft.find("..."):
        if draft.enclosing[at] >= 0 and (dots := re.compile(r"\.+(?:, *)?").match(draft.text, draft[at].start)):
            is_last = draft.text[dots.end() :].lstrip()[:1] in OPENER_OF
            start = (
                draft[at - 2].end
                if is_last and draft[at - 1].text == "," and not draft[at].starts_line
                else dots.start()
            )
            yield replace(3.5, "Remove the `...` that stands for more", start, dots.end(), "").as_guess()


def arguments(draft: Draft) -> Iterator[Move]:
    for opener in sorted({draft.enclosing[at] for at in draft.find(":", "=")} & draft.partner.keys()):
        if draft[opener].text != "(" or not draft.is_applied(opener) or draft.is_header:
            continue
        marks = [at for at in draft.find(":", "=") if draft.enclosing[at] == opener and draft[at - 2].text in "(,"]
        colons = [at for at in marks if draft[at].text == ":"]
        if colons and all(draft[at - 1].kind == "name" for at in colons):
            named = (replace(0, "", draft[at - 1].end, draft[at + 1].start, "=") for at in colons)
            yield together(3.0, "Name the argument with `=`", named)
        elif colons and draft[colons[0] - 1].kind == "string":
            start, end = draft[colons[0] - 1].start, draft[draft.next_beside(colons[-1], ",") - 1].end
            yield wrap(3.0, "Put the dictionary in braces", start, end, "{", "}")
        quoted = [
            at - 1 for at in marks if draft[at].text == "=" and re.fullmatch(r"""['"]\w+['"]""", draft[at - 1].text)
        ]
        if quoted:
            bare = (draft.swap(0, at, draft[at].text[1:-1]) for at in quoted)
            yield together(3.0, "Remove the quotes around the argument's name", bare)


def argument_order(draft: Draft) -> Iterator[Move]:
    """An unnamed argument after a named one. It can be repaired in several ways, so these are guesses."""
    for sign in [at for at in draft.find("=") if draft.inside(at) == "("][:12]:
        first, after = draft.item_start(sign), draft.next_beside(sign, ",") + 1
        end = draft.next_beside(after, ",", "=")
        if draft[after - 1].text != "," or end == after or draft[end].text == "=" or draft[after].text[:1] == "*":
            continue
        if draft[0].text in ("def", "async"):
            yield insert(3.4, "Give the parameter a default", draft[end - 1].end, "=None").as_guess()
        elif end == after + 1 and draft[after].kind == "name":
            yield insert(3.4, "Name the argument", draft[after].start, f"{draft[after].text}=").as_guess()
        elif draft[after].text != "...":
            turned = f"{draft.between(after, end - 1)}, {draft.between(first, after - 2)}"
            summary = "Put the unnamed argument first"
            yield replace(3.4, summary, draft[first].start, draft[end - 1].end, turned).as_guess()
