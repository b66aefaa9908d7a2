"""Operators, keywords, braces and comments from other languages, and what only Python 2 accepts."""

import re
from collections.abc import Iterator

from heal_action.search.syntax.broken_statement import BrokenStatement
from heal_action.search.syntax.fixes import Change, Fix, combine, replace
from heal_action.search.syntax.tokens import BLOCK_KEYWORDS, line_end, line_start, tokenize

_OPERATORS = {"&&": "and", "||": "or", "!": "not", "===": "==", "!==": "!=", "=>": ">=", "->": "."}
_FIRST_WORDS = {
    **dict.fromkeys(("function", "func", "fn", "fun", "define", "void"), "def"),
    **dict.fromkeys(("elseif", "elsif"), "elif"),
    "catch": "except",
    "throw": "raise",
    "foreach": "for",
    "switch": "match",
    "include": "import",
}
_DATE = re.compile(r"\d+(?:[-/]\d+)+")
_PERMISSIONS = re.compile(r"(?i)chmod|mode(?!l)|umask|mkdir|makedirs|mkfifo|perm|os\.open")
# The summary, the whole token, and how Python 3 writes it.
_SPELLINGS = (
    ("Write `!=` for `<>`", re.compile("<>"), "!="),
    ("Remove the `L` after the number", re.compile(r"(?i)(\d+|0x[\da-f]+)l"), r"\1"),
    ("Write `r` for the prefix `ur`", re.compile(r"(?is)u(r['\"].*)"), r"\1"),
)


def other_operators(stmt: BrokenStatement) -> Iterator[Fix]:
    for written, meant in _OPERATORS.items():
        if found := [at for at in stmt.find(written) if written != "=>" or stmt.inside(at) != "{"]:
            swaps = [stmt.swap(0, at, meant) for at in found]
            cost = 4.0 if written == "->" else (2.0 if stmt[0].kind == "keyword" else 4.7) if written == "=>" else 1.5
            yield combine(cost, swaps[0].summary, swaps)
            # Arrays and query builders are combined with `&` and `|`, in an argument or an index.
            if written in ("&&", "||") and not stmt.is_header and stmt.is_call_or_index(stmt.enclosing[found[0]]):
                single = [stmt.swap(0, at, written[0]) for at in found]
                yield combine(2.0, single[0].summary, single).as_reading(f"`{written[0]}`")
    for at in stmt.find("//"):
        if stmt[at].starts_line or stmt.space_before(at):
            cost = 1.0 if stmt[at].starts_line or not stmt[at - 1].ends_value else 3.0
            yield replace(cost, "Start the comment with `#`", stmt[at].start, stmt[at].end, "#")


def other_words(stmt: BrokenStatement) -> Iterator[Fix]:
    if meant := _FIRST_WORDS.get(stmt[0].text):
        yield stmt.swap(1.8, 0, meant)


def braces_and_comments(text: str, start: int, end: int) -> Iterator[Fix]:
    """Blocks in braces and `/* */` comments, which reach over several statements."""
    if comment := re.compile(r"([ \t]*)/\*.*?\*/[ \t]*$", re.DOTALL | re.MULTILINE).match(text, start):
        lines = comment[0].replace("/*", "", 1).removesuffix("*/").split("\n")
        words = [line.strip().lstrip("*").strip() for line in lines]
        rewritten = "\n".join(f"{comment[1]}# {line}" for line in words if line)
        yield replace(1.5, "Start the comment with `#`", *comment.span(), rewritten)
    ends_in_brace = re.compile(r"\{[ \t]*$", re.MULTILINE).search(text, start, line_end(text, min(end + 1, len(text))))
    if ends_in_brace and (changes := tuple(_block_braces(text))):
        yield Fix(2.5, "Write blocks with colons, not braces", changes)


def _block_braces(text: str) -> Iterator[Change]:
    tokens = tokenize(text)
    opens_block: list[bool] = []
    first = ""
    for at, token in enumerate(tokens):
        before = tokens[at - 1]
        if (token.starts_line and token.text != "{") or (before.text == "}" and token.text in BLOCK_KEYWORDS):
            first = token.text
        if token.text == "{":
            header = first in BLOCK_KEYWORDS or first in _FIRST_WORDS
            ends_line = not text[token.end : line_end(text, token.end)].strip()
            opens_block.append(header and ends_line and (before.ends_value or before.text in (first, ":")))
            if opens_block[-1] and "#" not in text[before.end : token.start]:
                yield Change(before.end, token.end, "" if before.text == ":" else ":")
        elif token.text == "}" and opens_block and opens_block.pop():
            rest = text[token.end : line_end(text, token.end)]
            if token.starts_line and not rest.strip(" \t;"):
                yield Change(line_start(text, token.start) - 1, token.end + len(rest), "")
            else:
                yield Change(token.start, token.end + len(rest) - len(rest.lstrip()), "")


def old_statements(stmt: BrokenStatement) -> Iterator[Fix]:
    for at in stmt.find("print", "raise", "except"):
        if not stmt.starts_statement(at) or stmt[at + 1].text in ("", "=", ".", ":"):
            continue
        last = stmt.statement_end(at)
        commas = [comma for comma in stmt.outermost(",") if at < comma <= last]
        is_call = stmt[at + 1].text == "(" and (not stmt.space_before(at + 1) or stmt.partner.get(at + 1) == last)
        match stmt[at].text:
            case "print" if not is_call:
                yield _print(stmt, at, last)
            case "raise" if len(commas) == 1:
                yield _raise(stmt, commas[0], last)
            case "except" if commas and stmt[commas[0] + 2].text in (":", ""):
                name, start = stmt[commas[0] + 1], stmt[commas[0] - 1].end
                fix = replace(
                    1.0 if name.text[:1].islower() else 5.5, "Name the exception with `as`", start, name.start, " as "
                )
                # Since Python 3.14 this is a list of exceptions, and some of them, like `timeout`, are in lower case.
                yield fix if len(name.text) <= 3 else fix.as_guess()


def _print(stmt: BrokenStatement, at: int, last: int) -> Fix:
    summary, end = "Call `print` as a function", stmt[last].end
    if stmt[last].text == ",":
        fix = replace(1.0, summary, stmt[at].end, end, f'({stmt.between(at + 1, last)} end=" ")')
    else:
        fix = Fix(1.0, summary, (Change(stmt[at].end, stmt[at + 1].start, "("), Change(end, end, ")")))
    # A message reads the same in both versions. A computed value, such as `a / b` or `map(f, a)`, may not.
    return fix._replace(needs_python_3=stmt[at + 1].kind != "string")


def _raise(stmt: BrokenStatement, comma: int, last: int) -> Fix:
    value = stmt.between(comma + 1, last)
    call = value if stmt.partner.get(comma + 1) == last and value[0] == "(" else f"({value})"
    return replace(1.5, "Call the exception with its message", stmt[comma - 1].end, stmt[last].end, call)


def _leading_zeros(stmt: BrokenStatement) -> Iterator[Fix]:
    """`chmod(path, 0755)` is octal and `date(2020, 01, 09)` only pads, but `02134` may be either, or text."""
    padded = [at for at, token in enumerate(stmt.tokens) if re.fullmatch(r"0+[1-9]\d*", token.text)]
    if not padded:
        return
    modes = any(re.fullmatch(r"0[0-7]{3,}", stmt[at].text) for at in padded)
    is_mode = modes and _PERMISSIONS.search(stmt.text)
    plain = (stmt.swap(0, at, stmt[at].text.lstrip("0")) for at in padded)
    decimal = combine(4.5 if is_mode else 1.5, "Remove the leading zero", plain)
    prefixed = (stmt.swap(0, at, "0o" + stmt[at].text[1:]) for at in padded)
    octal = combine(1.5 if is_mode else 2.2, "Write the octal number with `0o`", prefixed)
    dates = list(_DATE.finditer(stmt.between(0, len(stmt.tokens) - 1)))
    start = stmt[0].start
    dates = [date for date in dates if any(date.start() <= stmt[at].start - start < date.end() for at in padded)]
    if is_mode:
        yield from (octal, decimal)
    elif dates:
        texts = (replace(0, "", start + date.start(), start + date.end(), f'"{date[0]}"') for date in dates)
        yield combine(1.5, "Put the date in quotes", texts).as_reading("a date")
    elif all(len(stmt[at].text) == 2 for at in padded):
        yield decimal
    else:
        quoted = (stmt.swap(0, at, f'"{stmt[at].text}"') for at in padded)
        yield decimal.as_reading("a decimal number")
        yield octal.as_reading("an octal number")
        yield combine(2.0, "Put the digits in quotes", quoted).as_reading("text that keeps its zeros")


def old_literals(stmt: BrokenStatement) -> Iterator[Fix]:
    for summary, pattern, template in _SPELLINGS:
        found = ((at, pattern.fullmatch(token.text)) for at, token in enumerate(stmt.tokens))
        if fixes := [stmt.swap(0, at, match.expand(template)) for at, match in found if match]:
            yield combine(1.0, summary, fixes)
    yield from _leading_zeros(stmt)
    ticks = list(stmt.find("`"))
    if ticks and len(ticks) % 2 == 0:
        calls = (Change(stmt[at].start, stmt[at].end, ")" if nth % 2 else "repr(") for nth, at in enumerate(ticks))
        yield Fix(3.0, "Write `repr()` for backticks", tuple(calls))
        if ticks == [0, len(stmt) - 1]:
            yield combine(1.5, "Remove the backticks", (stmt.drop(0, at) for at in ticks))
