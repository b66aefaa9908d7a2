"""Statements and literals that only Python 2 accepts."""

import re
from collections.abc import Iterator

from heal_action.search.syntax.broken_statement import BrokenStatement
from heal_action.search.syntax.fixes import Change, Fix, combine, replace

# The summary, the whole token, and how Python 3 writes it.
_SPELLINGS = (
    ("Write `!=` for `<>`", re.compile("<>"), "!="),
    ("Remove the `L` after the number", re.compile(r"(?i)(\d+|0x[\da-f]+)l"), r"\1"),
    ("Write `r` for the prefix `ur`", re.compile(r"(?is)u(r['\"].*)"), r"\1"),
)


def old_statements(stmt: BrokenStatement) -> Iterator[Fix]:
    for at in stmt.find("print", "raise", "except"):
        if not stmt.starts_statement(at) or stmt[at + 1].text in ("", "=", ".", ":"):
            continue
        last = stmt.statement_end(at)
        commas = [comma for comma in stmt.outermost(",") if at < comma <= last]
        match stmt[at].text:
            case "print" if stmt[at + 1].text != "(" or (
                stmt.space_before(at + 1) and stmt.partner.get(at + 1) != last
            ):
                yield _print(stmt, at, last)
            case "raise" if len(commas) == 1:
                yield _raise(stmt, commas[0], last)
            case "except" if commas and stmt[commas[0] + 2].text in (":", ""):
                cost = 1.0 if stmt[commas[0] + 1].text[:1].islower() or len(stmt[commas[0] + 1].text) == 1 else 5.5
                start, end = stmt[commas[0] - 1].end, stmt[commas[0] + 1].start
                yield replace(cost, "Name the exception with `as`", start, end, " as ")


def _print(stmt: BrokenStatement, at: int, last: int) -> Fix:
    summary, end = "Call `print` as a function", stmt[last].end
    if stmt[last].text == ",":
        return replace(1.0, summary, stmt[at].end, end, f'({stmt.between(at + 1, last)} end=" ")')
    return Fix(1.0, summary, (Change(stmt[at].end, stmt[at + 1].start, "("), Change(end, end, ")")))


def _raise(stmt: BrokenStatement, comma: int, last: int) -> Fix:
    value = stmt.between(comma + 1, last)
    call = value if stmt.partner.get(comma + 1) == last and value[0] == "(" else f"({value})"
    return replace(1.5, "Call the exception with its message", stmt[comma - 1].end, stmt[last].end, call)


def old_literals(stmt: BrokenStatement) -> Iterator[Fix]:
    for summary, pattern, template in _SPELLINGS:
        found = ((at, pattern.fullmatch(token.text)) for at, token in enumerate(stmt.tokens))
        if fixes := [stmt.swap(0, at, match.expand(template)) for at, match in found if match]:
            yield combine(1.0, summary, fixes)
    # `chmod(path, 0755)` is octal, but `date(2020, 01, 09)` only pads.
    padded = [at for at, token in enumerate(stmt.tokens) if re.fullmatch(r"0+[1-9]\d*", token.text)]
    if padded:
        modes = any(re.fullmatch(r"0[0-7]{3,}", stmt[at].text) for at in padded)
        plain = (stmt.swap(0, at, stmt[at].text.lstrip("0")) for at in padded)
        yield combine(4.5 if modes else 1.5, "Remove the leading zero", plain)
        octal = (stmt.swap(0, at, "0o" + stmt[at].text[1:]) for at in padded)
        same = all(int(stmt[at].text) < 8 for at in padded)
        yield combine(1.5 if modes else 6.0 if same else 2.2, "Write the octal number with `0o`", octal)
    ticks = list(stmt.find("`"))
    if ticks and len(ticks) % 2 == 0:
        calls = (
            replace(0, "", stmt[at].start, stmt[at].end, ")" if nth % 2 else "repr(") for nth, at in enumerate(ticks)
        )
        yield combine(3.0, "Write `repr()` for backticks", calls)
        if ticks == [0, len(stmt) - 1]:
            yield combine(1.5, "Remove the backticks", (stmt.drop(0, at) for at in ticks))
