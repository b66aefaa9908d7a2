"""Operators, keywords, braces and comments from other languages."""

import re
from collections.abc import Iterator

from heal_action.search.syntax.broken_statement import BrokenStatement
from heal_action.search.syntax.fixes import Change, Fix, combine, replace
from heal_action.search.syntax.tokens import BLOCK_KEYWORDS, OPENER_OF, line_end, line_start, tokenize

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
_DECLARATIONS = frozenset(
    ("var", "let", "const", "local", "int", "float", "double", "bool", "boolean", "string", "String", "char", "long")
)


def other_operators(stmt: BrokenStatement) -> Iterator[Fix]:
    for written, meant in _OPERATORS.items():
        if found := [at for at in stmt.find(written) if written != "=>" or stmt.inside(at) != "{"]:
            swaps = [stmt.swap(0, at, meant) for at in found]
            cost = 4.0 if written == "->" else (2.0 if stmt[0].kind == "keyword" else 4.7) if written == "=>" else 1.5
            yield combine(cost, swaps[0].summary, swaps)
    last = len(stmt) - 1 - (stmt.last.text == ";")
    sign = stmt[last].text
    if sign in ("+", "-") and stmt[last - 1].text == sign and stmt[last - 2].ends_value:
        yield replace(1.5, f"Write `{sign}= 1` for `{sign * 2}`", stmt[last - 2].end, stmt.last.end, f" {sign}= 1")
    for at in stmt.find("?"):
        yield from _conditional(stmt, at)
    for at in stmt.find("//"):
        if not stmt[at].starts_line and not stmt.space_before(at):
            continue
        cost = 1.0 if stmt[at].starts_line or not stmt[at - 1].ends_value else 3.0
        yield replace(cost, "Start the comment with `#`", stmt[at].start, stmt[at].end, "#")


def _conditional(stmt: BrokenStatement, at: int) -> Iterator[Fix]:
    opener = stmt.enclosing[at]
    level = [later for later in range(at, len(stmt)) if stmt.enclosing[later] == opener]
    colon = next((later for later in level if stmt[later].text == ":"), None)
    if colon and stmt[colon + 1].text not in ("", *OPENER_OF):
        first = stmt.item_start(at, (",", "=", "return", ":"))
        turned = f"{stmt.between(at + 1, colon - 1)} if {stmt.between(first, at - 1)} else "
        yield replace(2.0, "Write `a if test else b`", stmt[first].start, stmt[colon + 1].start, turned)


def other_words(stmt: BrokenStatement) -> Iterator[Fix]:
    first, second = stmt[0], stmt[1]
    if first.text in _FIRST_WORDS:
        yield stmt.swap(1.8, 0, _FIRST_WORDS[first.text])
    if first.text in _DECLARATIONS and second.kind == "name" and stmt[2].text == "=":
        yield stmt.drop(2.0, 0, f"Remove the declaration `{first.text}`")
    for at in stmt.find("where", "when"):
        if at in stmt.gaps:
            yield stmt.swap(2.5, at, "if")
    for at in stmt.find("new"):
        if stmt[at + 1].kind == "name" and stmt[at + 1].text[0].isupper():
            yield stmt.drop(1.5, at, "Remove `new`")


def braces_and_comments(text: str, start: int, end: int) -> Iterator[Fix]:
    """Blocks in braces and `/* */` comments, which reach over several statements."""
    if comment := re.compile(r"([ \t]*)/\*.*?\*/[ \t]*$", re.DOTALL | re.MULTILINE).match(text, start):
        lines = comment[0].replace("/*", "", 1).removesuffix("*/").split("\n")
        words = [line.strip().lstrip("*").strip() for line in lines]
        rewritten = "\n".join(f"{comment[1]}# {line}" for line in words if line)
        yield replace(1.5, "Start the comment with `#`", *comment.span(), rewritten)
    if re.compile(r"\{[ \t]*$", re.MULTILINE).search(text, start, line_end(text, min(end + 1, len(text)))):
        changes = list(_block_braces(text))
        if changes:
            yield Fix(2.5, "Write blocks with colons, not braces", tuple(changes))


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
