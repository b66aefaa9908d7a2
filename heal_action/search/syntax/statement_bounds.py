"""Which lines make up a broken statement. Its brackets may be wrong, so its indentation is used too."""

import re
from collections.abc import Iterator

from heal_action.search.syntax.outline import Fault
from heal_action.search.syntax.tokens import (
    BLOCK_KEYWORDS,
    CLOSER_OF,
    OPENER_OF,
    STATEMENT_KEYWORDS,
    Token,
    indent_at,
    iter_tokens,
    line_end,
    width,
    words,
)

_MAX_TOKENS = 60_000
_ASSIGNMENT = re.compile(r"[\w.]+(?:\[[^]\n]*\])? [-+|]?= ")
_NEEDS_MORE = frozenset((",", ":", "=", "+", "-", "*", "/", "%", "|", "&", ".", "and", "or", "not", "in", *CLOSER_OF))
_CONTINUES = frozenset((",", ":", ".", "+", "%", "|", "and", "or", "as", "->", *OPENER_OF))


def statement_spans(text: str, fault: Fault) -> list[tuple[int, int]]:
    """The start and end of each stretch of text in which to look for the typo."""
    statement = fault.statement
    found = []
    if fault.kind == "statement":
        ends = list(_layout_ends(text, statement.start))
        if not statement.unpaired:
            ends = [statement.end] + [end for end in ends[:1] if _is_cut_short(text, statement.start, end)]
        elif statement.end < len(text) - 1 and not _holds_statements(text[statement.start : statement.end]):
            ends.append(statement.end)
        found = [(statement.start, end) for end in ends]
    # A bracket that closes too early, or never opens, leaves a valid first line and a broken rest.
    earlier = list(fault.before[-40:])
    while len(earlier) > 1 and earlier[-2].statement.code.endswith(","):
        earlier.pop()
    if earlier and fault.kind in ("statement", "indent"):
        start = earlier[-1].statement.start
        end = next(_layout_ends(text, start))
        dangles = earlier[-1].statement.code.endswith(",") or statement.code[0] in "+-\"'"
        may_continue = (fault.kind == "statement" or dangles) and not earlier[-1].statement.opens_block
        if end > statement.start and (may_continue or _open_brackets(text[start:end]) < 0):
            found.append((start, end))
    return list(dict.fromkeys(found))


def _is_cut_short(text: str, start: int, end: int) -> bool:
    source = text[start:end]
    first, *rest = [words(line) for line in source.split("\n")]
    dangles = bool(first) and first[-1] in _NEEDS_MORE - {":"}
    is_continued = any(line[0] in _CONTINUES for line in rest if line)
    return bool(rest) and (dangles or "\\" in first or _open_brackets(source) < 0 or is_continued)


def _holds_statements(source: str) -> bool:
    return any(token.starts_line and token.text in STATEMENT_KEYWORDS for token in list(iter_tokens(source))[1:])


def _open_brackets(source: str) -> int:
    return sum((word in CLOSER_OF) - (word in OPENER_OF) for word in words(source))


def _layout_ends(text: str, start: int) -> Iterator[int]:
    """Where the layout says that the statement ends, then up to two earlier places where it might."""
    margin = width(indent_at(text, start))
    tokens = iter_tokens(text, start)
    first = last = next(tokens)
    earlier_ends = []
    depth = int(first.text in CLOSER_OF)
    for count, token in enumerate(tokens):
        if token.starts_line and not text[last.end : token.start].lstrip(" ").startswith("\\"):
            deeper = width(indent_at(text, token.start)) - margin
            is_header = first.text in BLOCK_KEYWORDS
            if count > _MAX_TOKENS or not _continues(text, last, token, deeper, depth, is_header):
                break
            if last.text not in _NEEDS_MORE and token.text not in _CONTINUES and (is_header or deeper <= 0):
                earlier_ends.append(line_end(text, last.end))
        depth += (token.text in CLOSER_OF) - (token.text in OPENER_OF)
        last = token
    yield line_end(text, last.end)
    yield from earlier_ends[:2]


def _continues(text: str, last: Token, token: Token, deeper: int, depth: int, is_header: bool) -> bool:
    if token.text in STATEMENT_KEYWORDS or (last.text == ":" and (is_header or depth <= 0) and deeper > 0):
        return False
    if deeper > 0 or token.text in _CONTINUES:
        return True
    if _ASSIGNMENT.match(text, token.start) or token.text in ("@", "from"):
        return False
    is_data = token.kind in ("string", "number") or token.text in CLOSER_OF
    return last.text in _NEEDS_MORE - {":"} or (depth > 0 and is_data)
