"""Triple quotes that are cut short or missing.

A long string that is left open ends where the next one starts, so the typo is at or shortly before the fault.
"""

import re
from collections.abc import Iterator
from itertools import takewhile

from heal_action.search.syntax.fixes import Fix, insert, replace
from heal_action.search.syntax.grammar import tree_of
from heal_action.search.syntax.outline import Fault
from heal_action.search.syntax.tokens import Token, indent_at, iter_tokens, line_end, line_start, statements

_OPENING = re.compile(r"[rRbBuUfF]{0,2}(\"{3}|'{3})")
_SHORT_OPENING = re.compile(r"""(?:^[ \t]*|[=(] ?)[rf]?("{1,2}(?!")|'{1,2}(?!'))""", re.MULTILINE)
_LAST_WORD = re.compile(r"(?<=\S)[ \t]*\n")
_LOOKS_LIKE_CODE = re.compile(r"[(=@]|^\w+: |^(?:def|class|return|if|for|import|from|with|try|raise|pass|while)\b")


def triple_quotes(text: str, fault: Fault) -> Iterator[Fix]:
    unpaired = [quotes for quotes in ('"""', "'''") if text.count(quotes) % 2]
    if not unpaired:
        return
    start = fault.before[-3:][0].statement.start if fault.before else 0
    reached = takewhile(lambda token: token.start <= fault.statement.end, iter_tokens(text, start))
    strings = [(token, opening) for token in reached if (opening := _OPENING.match(token.text))]
    for token, opening in strings[:4]:
        yield from _close(text, token, token.start + opening.start(1), opening[1])
    for quotes in unpaired:
        yield from _open(text, fault, quotes)


def _close(text: str, token: Token, at: int, quotes: str) -> Iterator[Fix]:
    body, quote = text[: token.end - 3 * (token.kind == "string")], quotes[0]
    other = "'''" if quote == '"' else '"""'
    short = re.compile(rf"(?<![{quote}\\])(?:{quote}{{1,2}}|{other})(?=[ \t]*$|[),.]| %)", re.MULTILINE)
    code = next(_code_starts(body, at), len(body))
    for match in list(short.finditer(body, at + 3))[:12]:
        line = body[max(line_start(body, match.start()), at + 3) : match.start()]
        if not (line.count(quote) % 2 and len(match[0]) == 1) and not line.endswith(("= ", "(", "return ")):
            cost = 1.5 + (len(match[0]) == 1) + 3 * (match.start() > code)
            yield replace(cost, "Complete the closing triple quotes", *match.span(), quotes)
    for passed, end in zip(range(2), _code_starts(body, at), strict=False):
        closing = f"\n{indent_at(text, at)}{quotes}" if "\n" in body[at:end] else quotes
        yield insert(3.5 + 2 * passed, "Close the triple quotes", end, closing)


def _code_starts(body: str, at: int) -> Iterator[int]:
    """The ends of those lines of a string after which code seems to resume."""
    margin = len(indent_at(body, at))
    for _, line in zip(range(300), _LAST_WORD.finditer(body, at + 3), strict=False):
        after = next(statements(body[line.end() : line.end() + 3000]), None)
        is_comment = body[line_start(body, line.start()) : line.start()].lstrip().startswith("#")
        may_be_code = after and not is_comment and len(after.indent) <= margin and _LOOKS_LIKE_CODE.search(after.code)
        if after and may_be_code and tree_of(after):
            yield line.start()


def _open(text: str, fault: Fault, quotes: str) -> Iterator[Fix]:
    this = fault.statement
    closing = text.find(quotes, this.start)
    start = fault.before[-1].statement.start if fault.before else 0
    for match in _SHORT_OPENING.finditer(text, start, line_end(text, this.start)):
        if match[1][0] == quotes[0] and match.end() <= closing:
            yield replace(3.0 - 0.5 * len(match[1]), "Complete the opening triple quotes", *match.span(1), quotes)
