"""Hides valid text from the search: the middle of long lists, and f-strings that only a newer Python can read."""

import re
from collections.abc import Iterator
from itertools import groupby

from heal_action.search.syntax.grammar import Grammar, SyntaxCheck
from heal_action.search.syntax.tokens import Statement, iter_tokens, line_end, statements

_LONG = 1200
_KEPT = 2
"""Items left at each end of a run, for their neighbours to be compared with."""
# Private-use characters stand in for what is hidden.
_FOLD = "\U0010ff00"
_FOLDED = re.compile(rf"# {_FOLD}(\d+)")
_MASK = {ord(character): 0x10FF01 + at for at, character in enumerate("\"'{}\\\n")}
_UNMASK = {mask: character for character, mask in _MASK.items()}
_F_STRING = re.compile(r"""(?i:r?[ft]r?)("{3}|'{3}|["'])""")


class Folded:
    """A long statement with comments in place of its runs of valid items."""

    def __init__(self, text: str, grammar: Grammar) -> None:
        self._hidden: list[str] = []
        pieces, done = [], 0
        items = _items(text, grammar) if len(text) > _LONG and _FOLD not in text else ()
        for (shape, _), group in groupby(items, key=lambda item: (item[0], item[1].indent)):
            run = [statement for _, statement in group]
            if shape and len(run) > 2 * _KEPT:
                start, end = run[_KEPT].start, run[-_KEPT - 1].end
                pieces += [text[done:start], f"# {_FOLD}{len(self._hidden)}"]
                self._hidden.append(text[start:end])
                done = end
        self.text = "".join([*pieces, text[done:]])

    def unfold(self, text: str) -> str | None:
        """None if an edit removed a placeholder comment."""
        if not self._hidden:
            return text
        whole, count = _FOLDED.subn(lambda fold: self._hidden[int(fold[1])], text)
        return whole if count == len(self._hidden) else None


def _items(text: str, grammar: Grammar) -> Iterator[tuple[str, Statement]]:
    """Each item that has lines of its own, with the brackets in which it parses; none if it is broken."""
    start = line_end(text, 0) + 1
    while start < len(text) and (item := next(statements(text, start), None)):
        grammar.work += (item.end - item.start) // 10
        shapes = ("[%s]", "{%s}", "f(%s)") if item.code.endswith(",") and not item.unpaired else ()
        shape = next((form for form in shapes if not grammar.error(item._replace(code=form % item.code))), "")
        yield shape, item
        start = (item.end if shape else line_end(text, item.start)) + 1


def mask_f_strings(text: str, newer_python: SyntaxCheck) -> str:
    """Since Python 3.12 a field may hold the string's own quotes and line breaks, which would end it here."""
    if any(chr(mask) in text for mask in _UNMASK):
        return text
    offset = 0
    for _ in range(200):
        cut = (
            (token, opening)
            for token in iter_tokens(text, offset)
            if (opening := _F_STRING.match(token.text)) and token.text.count("{") > token.text.count("}")
        )
        token, opening = next(cut, (None, None))
        if token is None or opening is None:
            break
        first, quote = token.start + opening.end(), opening[1]
        ends = [found.start() for found in re.compile(quote).finditer(text, first, first + 2000)][:40]
        verdicts = newer_python([text[token.start : end + len(quote)] for end in ends], False)
        last = next((end for end, fine in zip(ends, verdicts, strict=True) if fine), None)
        offset = token.end if last is None else last + len(quote)
        if last is not None:
            text = text[:first] + text[first:last].translate(_MASK) + text[last:]
    return text


def unmask(text: str) -> str:
    return text.translate(_UNMASK)
