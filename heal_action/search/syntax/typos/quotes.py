"""Strings that are not opened, not closed, closed too early or badly escaped."""

import re
from collections.abc import Iterator

from heal_action.search.syntax.broken_statement import BrokenStatement
from heal_action.search.syntax.fixes import Change, Fix, insert, replace, wrap
from heal_action.search.syntax.tokens import Token, line_end, line_start

_OTHER = {'"': "'", "'": '"'}
_CODE_RESUMES = re.compile(
    r"[,:)\]}]|\.\w+[(\n]|  #|(?<! ) #|$| [%*][ (]| %[^\W\d]\w| \+|(?<! )(?:[+*]|%(?![sdrf]\b))| \\$"
    r"| (?:[=!]=|(?:if|else|for|in|not|is|and|or)(?: |$))"
)
_STRING_MAY_START = re.compile(r"(?:[(\[{,=:+%]|\b(?:return|in|print|else|if|and|or)\b)[ \t]*|^[ \t]*")
_ADDRESS = re.compile(r"""(?:https?://|[A-Z]:[\\/]|~?/(?=\w+/))[^\s,'"()\[\]]+(?=[\s,)\]]|$)""")
_HASH_IN_STRING = re.compile(r""" ?(#[^\s'"]*)(['"])(?!\w)""")
_MISSING = "Add the missing quote"
_MAX_LINE = 600


def unclosed_string(stmt: BrokenStatement) -> Iterator[Fix]:
    """The quote that lacks a partner may be any on its line, since each one swaps what is string and what is code."""
    broken = next(token for token in stmt.tokens if token.kind == "unclosed")
    if broken.text.lstrip("rRbBuUfF")[:3] in ('"""', "'''"):
        return
    start, end = line_start(stmt.text, broken.start), line_end(stmt.text, broken.start)
    if end - start > _MAX_LINE:
        start = broken.start
    for token in stmt.tokens:
        if token.kind in ("string", "unclosed") and start <= token.start < end:
            yield from _close(stmt, token, end)
            yield from _open(stmt, token, start)
    yield from inner_quotes(stmt)


def _quote(token: Token) -> tuple[str, int]:
    prefix = len(token.text) - len(token.text.lstrip("rRbBuUfFtT"))
    return token.text[prefix], token.start + prefix


def _close(stmt: BrokenStatement, token: Token, end: int) -> Iterator[Fix]:
    quote, at = _quote(token)
    text, passed = stmt.text, 0
    for offset in range(at + 1, min(token.end, end, at + _MAX_LINE) + 1):
        if text[offset - 1 : offset + 1] == "\\" + quote:
            yield insert(2.5, "Escape the backslash before the closing quote", offset, "\\")
        if text[offset : offset + 1] in (_OTHER[quote], "”", "’", "`"):
            unpaired = text.count(text[offset], at, offset) % 2 == 0
            cost = 3.5 if not text[at + 1 : offset].strip(_OTHER[quote]) else 1.5 if unpaired else 4.5
            yield replace(cost, "Make the quotes match", offset, offset + 1, quote)
        if _CODE_RESUMES.match(text, offset, end):
            # Whatever reads well as code probably is code, so the first place that works leads.
            ends_in_other = text[offset - 1] == _OTHER[quote] and text.count(_OTHER[quote], at, offset) % 2 == 1
            has_text = bool(text[at + 1 : offset].strip(_OTHER[quote]))
            empty_after_word = offset == at + 1 and text[at - 1 : at].isalnum()
            dangling = (ends_in_other and has_text) or empty_after_word or text[offset - 2 : offset] == "\\" + quote
            yield insert(2.0 + min(0.5 * passed, 1.5) + 1.5 * dangling, _MISSING, offset, quote)
            passed += 1
    doubled = quote in (text[at - 1 : at], text[at + 1 : at + 2])
    yield replace(2.5 if doubled else 5.0, "Remove the stray quote", at, at + 1, "")


def _open(stmt: BrokenStatement, token: Token, start: int) -> Iterator[Fix]:
    quote, at = _quote(token)
    places = [start + match.end() for match in _STRING_MAY_START.finditer(stmt.text[start:at])]
    for passed, offset in enumerate(reversed(places[-8:])):
        if offset < at:
            yield insert(3.0 + min(0.3 * passed, 1.0), _MISSING, offset, quote)


def unquoted(stmt: BrokenStatement) -> Iterator[Fix]:
    for at, token in enumerate(stmt.tokens):
        if stmt[at - 1].text in ("=", "(", "[", ",") and (place := _ADDRESS.match(stmt.text, token.start)):
            prefix = "r" * ("\\" in place[0])
            yield wrap(2.5, "Put the address in quotes", *place.span(), f'{prefix}"', '"')
        if not token.ends_value and (hidden := _HASH_IN_STRING.match(stmt.text, token.end)):
            yield insert(2.5, _MISSING, hidden.start(1), hidden[2])


def inner_quotes(stmt: BrokenStatement) -> Iterator[Fix]:
    """`'it's'`: quotes of the string's own kind inside it."""
    strings = [token for token in stmt.tokens if token.kind in ("string", "unclosed")]
    touching = [stmt[side] for at in stmt.gaps for side in (at - 1, at) if not stmt.space_before(at)]
    for token in [token for token in strings if token in touching or strings[-1].kind == "unclosed"][:6]:
        quote, first = _quote(token)
        line = stmt.text[: line_end(stmt.text, first)]
        later = [match.start() for match in re.compile(rf"(?<!\\){quote}").finditer(line, first + 1)][:9]
        prefix = stmt.text[token.start : first].lower()
        for count, last in enumerate(later[1:], 1):
            inner = later[:count]
            apostrophes = all(line[at - 1].isalpha() and line[at + 1].isalpha() for at in inner)
            cost = 1.5 if apostrophes else 2.3 + 0.2 * count + 2.7 * (count % 2 or ", " in line[inner[0] : inner[-1]])
            in_field = "f" in prefix and line.count("{", first, inner[0]) > line.count("}", first, inner[0])
            if in_field and not apostrophes and _OTHER[quote] not in line[first:last]:
                changes = tuple(Change(at, at + 1, _OTHER[quote]) for at in inner)
                yield Fix(1.5, "Use the other quotes inside the f-string", changes)
            elif _OTHER[quote] not in line[first:last]:
                outer = tuple(Change(at, at + 1, _OTHER[quote]) for at in (first, last))
                yield Fix(cost, "Use the other quotes around a string that holds quotes", outer)
            elif "r" not in prefix:
                yield Fix(cost, "Escape the quotes inside the string", tuple(Change(at, at, "\\") for at in inner))


def string_contents(stmt: BrokenStatement) -> Iterator[Fix]:
    message = stmt.error.message
    for token in (token for token in stmt.tokens if token.kind == "string"):
        prefix = token.text[: _quote(token)[1] - token.start].lower()
        if "unicodeescape" in message and re.search(r"(?<!\\)\\[UuNx]", token.text) and "r" not in prefix:
            # A raw string would change what the string's other escapes mean, unless it is a Windows path.
            is_path = re.search(r"^\w*['\"]+(?:[A-Za-z]:|\.+)\\", token.text) and "\\\\" not in token.text
            fix = replace(2.0, "Make it a raw string", token.start, token.start + (prefix == "u"), "r")
            yield fix if is_path else fix.as_guess()
        if "f" in prefix and ("f-string" in message or token.start <= stmt.error.start <= token.end):
            yield from _fields(token)


def _fields(token: Token) -> Iterator[Fix]:
    for field in re.finditer(r"(?<!\{)\{(?!\{)([\w.]+(?:\([^()]*\)|\[[^][]*\])*(?:![rsa]|:[\d.,<>]+\w?)?)", token.text):
        end = token.start + field.end()
        following = token.text[field.end()]
        if following != "}":
            yield insert(2.5, "Add the missing `}`", end, "}")
        if following in ")]":
            yield replace(2.0, f"Write `}}` for `{following}`", end, end + 1, "}")
    for field in re.finditer(r"\{[^{}]*(\})(\}(?!\}))?", token.text):
        end = token.start + field.start(1)
        if field[2]:
            yield replace(2.5, "Remove the extra `}`", end, end + 1, "")
        for opener, closer in ("()", "[]"):
            surplus = field[0].count(opener) - field[0].count(closer)
            spec = re.search(r"(?:![rsa])?(?::[^][()]*)?\}", field[0])
            if surplus > 0 and spec:
                yield insert(2.5, f"Add the missing `{closer}`", token.start + field.start() + spec.start(), closer)
            elif surplus < 0:
                at = token.start + field.start() + field[0].rindex(closer)
                yield replace(2.5, f"Remove the extra `{closer}`", at, at + 1, "")
