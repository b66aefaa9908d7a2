"""Comprehensions, conditionals, lambdas and arguments that are put together wrongly."""

import re
from collections.abc import Iterator

from heal_action.search.syntax.broken_statement import BrokenStatement
from heal_action.search.syntax.fixes import Fix, combine, insert, replace, wrap
from heal_action.search.syntax.tokens import CLOSER_OF, OPENER_OF


def comprehensions(stmt: BrokenStatement) -> Iterator[Fix]:
    for at in stmt.find("for"):
        if stmt.enclosing[at] in stmt.partner:
            yield from _brackets(stmt, stmt.enclosing[at], at)
            yield from _clauses(stmt, stmt.enclosing[at], at)
        elif at and not stmt.is_header:
            first = stmt.item_start(at, ("=", "return"))
            yield wrap(3.5, "Put the comprehension in brackets", stmt[first].start, stmt.last.end, "[", "]")
    for at in stmt.find("in"):
        if stmt[at - 2].text in CLOSER_OF and stmt[at - 1].kind == "name":
            yield insert(3.5, "Add the missing `for`", stmt[at - 1].end, f" for {stmt[at - 1].text}")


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
    if at == opener + 1 and stmt[at + 1].kind == "name":
        yield insert(4.0, "Give the comprehension its item", stmt[at].start, f"{stmt[at + 1].text} ").as_guess()
    elif test < at < otherwise:
        turned = f"{stmt.between(at, closer - 1)} {stmt.between(test, at - 1)}"
        yield replace(3.0, "Put the `if` after the `for`", stmt[test].start, stmt[closer - 1].end, turned)
    elif at < test < otherwise < closer:
        turned = f"{stmt.between(test, closer - 1)} {stmt.between(at, test - 1)}"
        yield replace(3.0, "Put `if` and `else` before the `for`", stmt[at].start, stmt[closer - 1].end, turned)


def conditionals(stmt: BrokenStatement) -> Iterator[Fix]:
    for at in stmt.find("if"):
        end = stmt.next_at_depth(at, ",", "for", "else")
        if at and stmt[end].text != "else":
            yield insert(4.2, "Give the conditional an `else`", stmt[end - 1].end, " else None").as_guess()
    for at in stmt.find("else"):
        if at and stmt[at + 1].text == "return" and stmt[0].text == "return":
            yield stmt.drop(2.5, at + 1, "Remove the second `return`")
        if at and stmt[at + 2].text == "=" and stmt[at + 1].text == stmt[0].text:
            yield replace(2.5, "Remove the second assignment", stmt[at + 1].start, stmt[at + 3].start, "")
    for at in stmt.find("and", "or"):
        subject = stmt.item_start(at, ("if", "elif", "while", "and", "or", "return", "=", ","))
        test = stmt.next_at_depth(subject, "<", ">", "<=", ">=", "==", "!=")
        if stmt[at + 1].text in ("<", ">", "<=", ">=", "==", "!=") and subject < test < at:
            name = stmt.between(subject, test - 1)
            yield insert(3.0, f"Repeat `{name}` in the second comparison", stmt[at].end, f" {name}")


def lambdas(stmt: BrokenStatement) -> Iterator[Fix]:
    for at in stmt.find("lambda"):
        colon = stmt.next_at_depth(at, ":")
        if stmt[colon + 1].text == "return":
            yield stmt.drop(2.0, colon + 1, "Remove `return` from the lambda")
        if stmt.partner.get(at + 1) == colon - 1:
            bare, summary = " " + stmt.between(at + 2, colon - 2), "Remove the brackets around the parameters"
            fix = replace(2.0, summary, stmt[at].end, stmt[colon].start, bare)
            # In Python 2, `lambda (key, value):` took one tuple and unpacked it.
            unpacks = colon > at + 4 and stmt[stmt.enclosing[at] - 1].text != "reduce"
            yield fix.as_guess() if unpacks else fix


def ellipses(stmt: BrokenStatement) -> Iterator[Fix]:
    """Dots that stand for "and so on" where no value may."""
    for at in stmt.find("..."):
        if stmt.enclosing[at] >= 0 and (dots := re.compile(r"\.+(?:, *)?").match(stmt.text, stmt[at].start)):
            is_last = stmt.text[dots.end() :].lstrip()[:1] in OPENER_OF
            start = (
                stmt[at - 2].end if is_last and stmt[at - 1].text == "," and not stmt[at].starts_line else dots.start()
            )
            yield replace(3.5, "Remove the `...` that stands for more", start, dots.end(), "").as_guess()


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
        quoted = [
            at - 1 for at in marks if stmt[at].text == "=" and re.fullmatch(r"""['"]\w+['"]""", stmt[at - 1].text)
        ]
        if quoted:
            bare = (stmt.swap(0, at, stmt[at].text[1:-1]) for at in quoted)
            yield combine(3.0, "Remove the quotes around the argument's name", bare)


def argument_order(stmt: BrokenStatement) -> Iterator[Fix]:
    """An unnamed argument after a named one. It can be repaired in several ways, so these are guesses."""
    for sign in [at for at in stmt.find("=") if stmt.inside(at) == "("][:12]:
        first, after = stmt.item_start(sign), stmt.next_at_depth(sign, ",") + 1
        end = stmt.next_at_depth(after, ",", "=")
        if stmt[after - 1].text != "," or end == after or stmt[end].text == "=" or stmt[after].text[:1] == "*":
            continue
        if stmt[0].text in ("def", "async"):
            yield insert(3.4, "Give the parameter a default", stmt[end - 1].end, "=None").as_guess()
        elif end == after + 1 and stmt[after].kind == "name":
            yield insert(3.4, "Name the argument", stmt[after].start, f"{stmt[after].text}=").as_guess()
        elif stmt[after].text != "...":
            turned = f"{stmt.between(after, end - 1)}, {stmt.between(first, after - 2)}"
            summary = "Put the unnamed argument first"
            yield replace(3.4, summary, stmt[first].start, stmt[end - 1].end, turned).as_guess()
