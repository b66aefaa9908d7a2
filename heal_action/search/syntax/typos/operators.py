"""Operators that are mistyped or left out, and comprehensions and arguments that are put together wrongly."""

import builtins
import re
from collections.abc import Iterator
from itertools import count

from heal_action.search.syntax.broken_statement import BrokenStatement
from heal_action.search.syntax.fixes import Change, Fix, combine, insert, replace, wrap

_CONDITIONS = ("if", "elif", "while", "assert", "and", "or", "not", "return")
_NO_OPERAND = re.compile(r"self|cls|None|True|False|_*[A-Z]+[a-z]\w*")
_PLACEHOLDER = re.compile(r"%(\(\w+\))?[-+#\d.]*[sdfrixXeg]")


def equals_signs(stmt: BrokenStatement) -> Iterator[Fix]:
    signs = list(stmt.find("="))
    for at in signs if len(signs) < 20 else [at for at in signs if at in stmt.near_error]:
        before, after = stmt[at - 1], stmt[at + 1]
        tested = any(token.text in _CONDITIONS for token in stmt.tokens[:at])
        cost = 1.5 if tested else 2.5 if _in_subscript(stmt, at) else 4.7 if stmt.enclosing[at] >= 0 else 6.5
        yield stmt.swap(cost, at, "==", "Compare with `==`")
        yield from _assignment_expression(stmt, at) if tested else ()
        if tested and after.text == "True":
            plain = replace(cost + 0.2, "Test the value itself", before.end, after.end, "")
            yield plain.as_reading("a test for any true value")
        if after.text in ("<", ">", "!") and not stmt.space_before(at + 1):
            yield replace(2.0, f"Write `{after.text}=`", stmt[at].start, after.end, after.text + "=")
        if before.text in ("<", ">", "!", "=", "+", "-", "*", "/", ":") and stmt.space_before(at):
            cost = 2.5 + 1.5 * (before.text == "=" and not tested)
            yield replace(cost, f"Write `{before.text}=`", before.start, stmt[at].end, before.text + "=")


def _assignment_expression(stmt: BrokenStatement, at: int) -> Iterator[Fix]:
    """`if found = search()`. Nobody names a constant or another name that way."""
    name, last = stmt[at - 1], stmt.next_at_depth(at, ":", ",", "and", "or", "for", "else") - 1
    groups = stmt[at - 2].text == "(" and not stmt.is_call_or_index(at - 2)
    if name.kind != "name" or not (groups or stmt[at - 2].text in _CONDITIONS):
        return
    value = stmt.tokens[at + 1 : last + 1]
    if len(value) < 2 or all(token.kind != "name" for token in value) or stmt[last].text.isupper():
        return
    fix = stmt.swap(1.7, at, ":=", "Assign with `:=`")
    if not groups and (at > 2 or stmt[0].text in ("return", "assert")):
        fix = combine(fix.cost, fix.summary, (fix, wrap(0, "", name.start, stmt[last].end)))
    yield fix.as_reading("an assignment with `:=`")


def dictionary_signs(stmt: BrokenStatement) -> Iterator[Fix]:
    if signs := [at for at in stmt.find("=", "=>", "->") if stmt.inside(at) == "{"]:
        colons = [replace(0, "", stmt[at - 1].end, stmt[at].end, ":") for at in signs]
        summary = f"Write `:` for `{stmt[signs[0]].text}` in the dictionary"
        yield combine(2.0, summary, colons)
        if all(stmt[at - 1].kind == "name" and stmt[at - 2].text in "{," for at in signs):
            keys = [stmt.swap(0, at - 1, f'"{stmt[at - 1].text}"') for at in signs]
            yield combine(2.5, f"{summary}, and quote its keys", [*keys, *colons])


def _in_subscript(stmt: BrokenStatement, at: int) -> bool:
    while (at := stmt.enclosing[at]) >= 0:
        if stmt[at].text == "[" and stmt.is_call_or_index(at):
            return True
    return False


def missing_operators(stmt: BrokenStatement) -> Iterator[Fix]:
    for at in stmt.gaps[:4]:
        if not stmt[at].starts_line:
            yield from _beside_string(stmt, at)
        if stmt[at - 1].kind == "name" or stmt[at - 1].text in ("]", ")"):
            yield from _after_name(stmt, at)
        yield insert(6.8, "Add the missing `+`", stmt[at - 1].end, " +").as_guess()


def split_numbers(stmt: BrokenStatement) -> Iterator[Fix]:
    """`10 000` and `1. 5` may each be one number."""
    pairs = [at for at in stmt.gaps if stmt[at - 1].kind == stmt[at].kind == "number" and not stmt[at].starts_line]
    if pairs and all(re.fullmatch(r"\d{1,3} \d{3}(?:\.\d+)?", stmt.between(at - 1, at)) for at in pairs):
        joints = (replace(0, "", stmt[at - 1].end, stmt[at].start, "_") for at in pairs)
        yield combine(1.9, "Join the digits with `_`", joints).as_reading("one number")
    elif len(pairs) == 1 and stmt[pairs[0] - 1].text.endswith("."):
        start, end = stmt[pairs[0] - 1].end, stmt[pairs[0]].start
        end += stmt[pairs[0]].text.startswith(".")
        yield replace(2.2, "Join the parts of the number", start, end, "").as_reading("one number")


def dotted_numbers(stmt: BrokenStatement) -> Iterator[Fix]:
    """`1.000.000` may be one number, and `10.0.0.1` or `1.2.3` is text."""
    joints = [at for at in stmt.gaps if stmt[at - 1].kind == stmt[at].kind == "number" and not stmt.space_before(at)]
    fixes = []
    for first in (at - 1 for at in joints if at - 1 not in joints):
        last = next(at for at in count(first + 1) if at + 1 not in joints)
        digits = stmt.between(first, last)
        value = digits.replace(".", "_") if re.fullmatch(r"\d{1,3}(\.\d{3})+", digits) else f'"{digits}"'
        fixes += [replace(0, "", stmt[first].start, stmt[last].end, value)] if digits.count(".") > 1 else []
    if fixes:
        yield combine(1.9, "Write the dotted digits as one value", fixes).as_reading("one value")


def operators_for_commas(stmt: BrokenStatement) -> Iterator[Fix]:
    """Where a comma fits, an operator often does too. One operator stands for all."""
    takes_commas = stmt[0].text in ("return", "yield", "assert", "print")
    gaps = [at for at in stmt.gaps if takes_commas or stmt.enclosing[at] >= 0]
    operators = [_operator(stmt, at) for at in gaps]
    is_row = len(gaps) > 1 and all(stmt[at - 1].kind == stmt[at].kind == "number" for at in gaps)
    if gaps and all(operators) and not is_row and not any(at + 1 in gaps for at in gaps):
        pairs = zip(gaps, operators, strict=True)
        fixes = (replace(0, "", stmt[at - 1].end, stmt[at].start, f" {operator} ") for at, operator in pairs)
        fix = combine(2.0 + 0.9 * len(gaps), f"Add the missing `{operators[0]}`", fixes)
        yield fix.as_reading(f"a missing operator, such as `{operators[0]}`")


def _operator(stmt: BrokenStatement, at: int) -> str:
    """One that could stand before a token, if any."""
    before, token = stmt[at - 1], stmt[at]
    if token.starts_line or (before.kind == token.kind == "number" and not stmt.space_before(at)):
        return ""
    is_text = "string" in (before.kind, token.kind)
    if is_text and (stmt[0].text == "print" or hasattr(str, token.text)):  # `print` shows it either way.
        return ""
    sides = (before.text,) if stmt[at + 1].text in (".", "(", "[") else (before.text, token.text)
    return "" if any(map(_NO_OPERAND.fullmatch, sides)) else "+" if is_text else "*"


def _beside_string(stmt: BrokenStatement, at: int) -> Iterator[Fix]:
    before, token, opener = stmt[at - 1], stmt[at], stmt.enclosing[at]
    if token.kind == "string" and before.text in ("f", "r", "b", "u", "rb", "fr"):
        yield replace(1.0, "Remove the space after the string's prefix", before.end, token.start, "")
    if before.kind == "string" and stmt[at + 1].text == "(" and hasattr(str, token.text):
        yield replace(1.2, "Add the missing `.`", before.end, token.start, ".")
    elif before.kind == "string" and _PLACEHOLDER.search(before.text):
        is_printed = opener <= 0 or stmt[opener - 1].text == "print"
        fix = insert(1.0 if is_printed else 3.0, "Add the missing `%`", before.end, " %")
        yield fix if is_printed else fix.as_reading("formatting with `%`")
    first, end = stmt.item_start(at), stmt.next_at_depth(at, ",")
    if "string" in (before.kind, token.kind) and stmt.next_at_depth(first, "+") < end:
        cost = 1.0 if stmt.next_at_depth(opener + 1, ",") >= end else 2.5
        yield replace(cost, "Add the missing `+`", before.end, token.start, " + ")


def _after_name(stmt: BrokenStatement, at: int) -> Iterator[Fix]:
    before, token = stmt[at - 1], stmt[at]
    start, end = before.end, before.end if token.starts_line else token.start
    tight = start == token.start
    assigns = stmt.enclosing[at] < 0 and stmt[0].kind == "name" and not stmt.outermost("=")
    has_value = token.kind != "name" or stmt[at + 1].text in ("(", ".", "[")
    yield replace(4.0 if assigns and has_value else 5.0, "Add the missing `=`", start, end, " = " if assigns else "=")
    if assigns and has_value and not tight:
        yield replace(5.0, "Add the missing `+=`", start, end, " += ").as_reading("an update, such as `+=`")
    yield replace(2.5 if tight and stmt[at + 1].text == "(" else 5.5, "Add the missing `.`", start, end, ".")
    yield replace(6.5, "Add the missing `==`", start, end, " == ").as_guess()
    if before.kind == token.kind == "name":
        is_bound = stmt[at + 1].text == "=" or stmt[at - 2].text in ("def", "class")
        yield replace(4.7 if is_bound else 5.5, "Join the name with `_`", start, end, "_")
        yield replace(6.0, "Remove the space in the name", start, end, "")
    if before.kind == "name":
        is_callable = callable(getattr(builtins, before.text, None)) or stmt[at - 2].text in ("def", "raise")
        for last in {stmt.next_at_depth(at, ":", ",", "for") - 1, stmt.next_at_depth(at, ":") - 1}:
            changes = Change(start, end, "("), Change(stmt[last].end, stmt[last].end, ")")
            cost = 2.8 if is_callable else 4.5 if stmt.enclosing[at] < 0 else 6.0
            yield Fix(cost, f"Add the brackets after `{before.text}`", changes)


def dictionary_commas(stmt: BrokenStatement) -> Iterator[Fix]:
    """A comma in place of the colon after a key: `{"a": 1, "b", 2}`."""
    for opener in sorted({stmt.enclosing[at] for at in stmt.find(":") if stmt.inside(at) == "{"})[:5]:
        colons = [at for at in stmt.find(":") if stmt.enclosing[at] == opener]
        for colon in colons:
            key = stmt.next_at_depth(colon, ",") + 1
            if stmt[key - 1].text == "," == stmt[key + 1].text and stmt[key].kind == stmt[colon - 1].kind:
                yield stmt.swap(3.0, key + 1, ":")
        if stmt[opener + 2].text == "," and colons[0] > opener + 4:
            yield stmt.swap(3.0, opener + 2, ":")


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
