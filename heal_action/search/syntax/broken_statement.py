"""The tokens and brackets of a broken statement, for the rules that look for typos in it."""

import re
from collections.abc import Iterator
from functools import cached_property

from heal_action.search.syntax.fixes import Fix, replace
from heal_action.search.syntax.grammar import ParseError
from heal_action.search.syntax.tokens import BLOCK_KEYWORDS, CLOSER_OF, OPENER_OF, Token, tokenize

_NEAR = 3


class BrokenStatement:
    """Indexing gives a token, or an empty one beyond either end, so that rules can look around freely."""

    def __init__(self, text: str, error: ParseError | None = None) -> None:
        self.text = text
        self.error = error or ParseError(0, 0, "")
        self.tokens = tokenize(text)
        self.partner: dict[int, int] = {}
        self.enclosing: list[int] = []
        """For each token the index of the bracket around it, or -1. A closer is inside its own pair."""
        stack = [-1]
        for at, token in enumerate(self.tokens):
            self.enclosing.append(stack[-1])
            if token.text in CLOSER_OF:
                stack.append(at)
            elif token.text in OPENER_OF and len(stack) > 1:
                opener = stack.pop()
                self.partner |= {opener: at, at: opener}

    def __len__(self) -> int:
        return len(self.tokens)

    def __getitem__(self, at: int) -> Token:
        if 0 <= at < len(self.tokens):
            return self.tokens[at]
        edge = self.tokens[-1].end if at > 0 and self.tokens else 0
        return Token("edge", "", edge, edge)

    @property
    def last(self) -> Token:
        return self[len(self) - 1]

    @property
    def is_header(self) -> bool:
        soft = self[0].text in ("match", "case") and (self[1].starts_value or self[1].text == "-")
        return soft or self[0].text in BLOCK_KEYWORDS

    @cached_property
    def near_error(self) -> list[int]:
        """The tokens around either end of the parse error, and around the first `gaps`."""
        ends = [sum(token.end <= offset for token in self.tokens) for offset in self.error[:2]]
        near = {at for end in ends for at in range(end - _NEAR, end + _NEAR)}
        near.update(side for at in self.gaps[:4] for side in (at - 1, at))
        everything = range(len(self))
        return list(everything) if len(self) <= 24 else sorted(near.intersection(everything))

    @cached_property
    def gaps(self) -> list[int]:
        """Tokens that start a value right after another value, other than calls, subscripts and joined strings."""
        return [
            at
            for at, (before, token) in enumerate(zip(self.tokens, self.tokens[1:], strict=False), 1)
            if before.ends_value
            and token.starts_value
            and token.text not in ("(", "[")
            and not before.kind == token.kind == "string"
            and not (token.text == "not" and self[at + 1].text == "in")
        ]

    def find(self, *texts: str) -> Iterator[int]:
        return (at for at, token in enumerate(self.tokens) if token.text in texts)

    def outermost(self, *texts: str) -> list[int]:
        return [at for at in self.find(*texts) if self.enclosing[at] < 0]

    def inside(self, at: int) -> str:
        """The bracket that is open at a token."""
        return self[self.enclosing[at]].text if 0 <= at < len(self) else ""

    def space_before(self, at: int) -> str:
        return self.text[self[at - 1].end : self[at].start]

    def between(self, first: int, last: int) -> str:
        return self.text[self[first].start : self[last].end]

    def is_call_or_index(self, opener: int) -> bool:
        """Whether a bracket belongs to a call or a subscript."""
        return self[opener].text in ("(", "[") and self[opener - 1].ends_value

    def starts_statement(self, at: int) -> bool:
        return at == 0 or (self.enclosing[at] < 0 and self[at - 1].text in (":", ";"))

    def statement_end(self, at: int) -> int:
        """The last token of the simple statement that holds a token."""
        return next((end - 1 for end in self.outermost(";") if end > at), len(self) - 1)

    def item_start(self, at: int, stops: tuple[str, ...] = (",",)) -> int:
        """The first token of the comma-separated item that runs up to a token."""
        while at > 0 and self[at - 1].text not in (*stops, *CLOSER_OF):
            at = self.partner.get(at - 1, at - 1)
        return at

    def next_at_depth(self, at: int, *texts: str) -> int:
        """The first of these tokens from `at` on in the same brackets; else their closer, or the end."""
        while at < len(self) and self[at].text not in (*texts, *OPENER_OF):
            at = self.partner.get(at, at) + 1
        return at

    def swap(self, cost: float, at: int, text: str, summary: str = "") -> Fix:
        """Replaces a token, with the spaces that a word needs."""
        token = self[at]
        summary = summary or f"Write `{text}` for `{token.text}`"
        if text[:1].isalpha() and token.kind == "symbol":
            before = re.match(r"[^\s(\[{]", self.text[token.start - 1 : token.start])
            text = " " * bool(before) + text + " " * (not self.space_before(at + 1))
        return replace(cost, summary, token.start, token.end, text)

    def drop(self, cost: float, at: int, summary: str = "") -> Fix:
        """Removes a token, and the space that would be left over."""
        before, token, after = self[at - 1], self[at], self[at + 1]
        start, end, text = token.start, token.end, ""
        ends_line = after.starts_line or after.kind == "edge"
        if ends_line and token.starts_line and at and not self.text[end:].partition("\n")[0].strip():
            start = self.text.rfind("\n", 0, start)
        elif not token.starts_line and (ends_line or after.text in (",", ":", *OPENER_OF)):
            start = before.end
        elif not ends_line and (token.starts_line or self.space_before(at) or before.text in CLOSER_OF):
            end = after.start
        elif at and before.end == start and end == after.start and before.kind != "symbol" != after.kind:
            text = " "
        return replace(cost, summary or f"Remove the stray `{token.text}`", start, end, text)
