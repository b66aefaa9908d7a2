"""Tokens and statements of text that may not be Python at all. Nothing here raises; newlines are line feeds."""

import builtins
import keyword
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple, cast

CLOSER_OF = {"(": ")", "[": "]", "{": "}"}
OPENER_OF = {closer: opener for opener, closer in CLOSER_OF.items()}
BLOCK_KEYWORDS = frozenset(
    ("if", "elif", "else", "for", "while", "try", "except", "finally", "with", "def", "class", "async")
)
STATEMENT_KEYWORDS = (BLOCK_KEYWORDS - {"if", "else", "for", "async"}) | frozenset(
    ("return", "raise", "import", "pass", "break", "continue", "del", "assert", "global", "nonlocal")
)
"""No expression holds these, so a line that starts with one starts a statement."""
_KEYWORDS = frozenset(keyword.kwlist) - {"True", "False", "None"}

_PREFIX = r"(?i:[ur]r|[bft]r|r[bft]|[bftru])?"
_CLOSED = "|".join(
    rf"{q * 3}(?:[^{q}\\]++|\\.|{q}(?!{q * 2}))*+{q * 3}|{q}(?!{q * 2})(?:[^{q}\\\n]++|\\.)*+{q}" for q in "\"'"
)
_UNCLOSED = r"""(?:\"{3}|'{3}).*|["'][^\n]*"""
_TOKEN = re.compile(
    rf"(?P<comment>#[^\n]*)|(?P<string>{_PREFIX}(?:{_CLOSED}))|(?P<unclosed>{_PREFIX}(?:{_UNCLOSED}))"
    r"|(?P<number>(?:\d[\d_]*\.?[\d_]*|\.\d[\d_]*)(?:[eE][-+]?\d+)?\w*)|(?P<name>\w+)|(?P<joint>\\\n)"
    r"|(?P<symbol>\.\.\.|===|!==|->|=>|<>|&&|\|\||(?:\*\*|//|<<|>>|[-+*/%&|^@<>=!:])=?|[^ \t\f\n])",
    re.DOTALL,
)
_STRUCTURE = re.compile(rf"[][(){{}}\n]|#[^\n]*|\\\n|{_CLOSED}|({_UNCLOSED})|\Z", re.DOTALL)
_CODE_LINE = re.compile(r"^\f*([ \t]*)[^ \t\f\n#]", re.MULTILINE)
_PAIR = re.compile(r"\(\)|\[\]|\{\}")
_INDENT = re.compile(r"[ \t]*")
_WORD = re.compile(r"\w+|.")

Kind = Literal["name", "keyword", "number", "string", "unclosed", "symbol", "edge"]


class Token(NamedTuple):
    kind: Kind
    text: str
    start: int
    end: int
    starts_line: bool = False

    @property
    def is_atom(self) -> bool:
        return self.kind in ("name", "number", "string") or self.text == "..."

    @property
    def ends_value(self) -> bool:
        return self.is_atom or self.text in OPENER_OF

    @property
    def starts_value(self) -> bool:
        return self.is_atom or self.text in CLOSER_OF or self.text in ("not", "lambda", "await", "~")


class Statement(NamedTuple):
    """A logical line. A block's header is a statement of its own."""

    start: int
    """Where its indentation starts."""
    end: int
    """The end of its last line, before the line feed."""
    indent: str
    code: str
    """Without the indentation and the last comment."""
    unpaired: int
    """How many of its brackets and quotes lack a partner."""

    @property
    def word(self) -> str:
        first = _WORD.match(self.code)
        return first[0] if first else ""

    @property
    def opens_block(self) -> bool:
        return self.code.endswith(":")

    @property
    def width(self) -> int:
        return width(self.indent)


def tokenize(text: str) -> list[Token]:
    """Everything but comments and layout."""
    return list(iter_tokens(text))


def iter_tokens(text: str, offset: int = 0) -> Iterator[Token]:
    done = -1
    for match in _TOKEN.finditer(text, offset):
        if match.lastgroup not in ("comment", "joint"):
            word, (start, end) = match[0], match.span()
            kind = cast(Kind, "keyword" if word in _KEYWORDS else match.lastgroup)
            yield Token(kind, word, start, end, done < 0 or text.find("\n", done, start) >= 0)
            done = end


def statements(text: str, start: int = 0) -> Iterator[Statement]:
    while line := _CODE_LINE.search(text, start):
        statement = _statement_at(text, *line.span(1))
        yield statement
        start = statement.end + 1


def _statement_at(text: str, start: int, code_start: int) -> Statement:
    brackets, depth, unclosed = [], 0, 0
    end = len(text)
    comment = (end, end)
    for match in _STRUCTURE.finditer(text, code_start):
        found = match[0]
        if found in CLOSER_OF or found in OPENER_OF:
            brackets.append(found)
            depth += 1 if found in CLOSER_OF else -1
        elif found == "\n" and (depth <= 0 or unclosed):
            end = match.start()
            break
        elif match[1]:
            unclosed += 1
        elif found.startswith("#"):
            comment = match.span()
    code = text[code_start : comment[0] if comment[1] == end else end].rstrip(" \t\f\n")
    # An open string hides the brackets after it, so it counts for more than they could.
    unpaired = 100 * unclosed or _unpaired("".join(brackets))
    return Statement(start, end, text[start:code_start], code, unpaired)


def _unpaired(brackets: str) -> int:
    removed = 1
    while removed:
        brackets, removed = _PAIR.subn("", brackets)
    return len(brackets)


def names_a_type(name: str) -> bool:
    return name.lstrip("_")[:1].isupper() or isinstance(getattr(builtins, name, None), type)


def width(indent: str) -> int:
    return len(indent.expandtabs(8))


def line_start(text: str, offset: int) -> int:
    return text.rfind("\n", 0, offset) + 1


def line_end(text: str, offset: int) -> int:
    found = text.find("\n", offset)
    return len(text) if found < 0 else found


def indent_at(text: str, offset: int) -> str:
    """The indentation of the line that holds `offset`."""
    match = _INDENT.match(text, line_start(text, offset))
    return match[0] if match else ""


def words(text: str) -> list[str]:
    """Only the tokens' texts, which is several times quicker."""
    return [match[0] for match in _TOKEN.finditer(text) if match.lastgroup not in ("comment", "joint")]
