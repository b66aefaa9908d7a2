"""What comes along when code is copied from a terminal, a web page, a chat or a word processor."""

import html
import re
import unicodedata
from collections.abc import Iterator

from heal_action.search.syntax.broken_statement import BrokenStatement
from heal_action.search.syntax.fixes import Change, Fix, combine, insert, replace
from heal_action.search.syntax.tokens import line_end, statements

_LOOKALIKES = {"–": "-", "—": "-", "−": "-", "×": "*", "÷": "/", "≤": "<=", "≥": ">=", "≠": "!=", "、": ","}
_CURLY_STRING = re.compile(r"""[“”„](?:[^“”"\\\n]|\\.)*[“”"]|[‘’´][^‘’´'\n]*[‘’´']""")
_MARKUP = re.compile(r"[ \t]*</?(?:br|p|pre|code|b|i|strong)[ ]?/?>")
_ENTITY = re.compile(r"&(?:lt|gt|amp|quot|nbsp|#x?[\da-fA-F]+);")
_PREFIXES = (
    (1.0, "Remove the pasted prompts", r"(?:>>>|In \[\d+\]:) ?", r"(?:>>>|\.\.\.(?!:)|In \[\d+\]:| *\.\.\.+:) ?"),
    (2.0, "Remove the pasted `>` marks", r">+ ?", r">+ ?"),
    (3.0, "Remove the pasted line numbers", r"\d+[.:|]?(?:[ \t]|$)", r"\d+[.:|]?(?:[ \t]|$)"),
    (3.0, "Remove the pasted `+` marks", r"\+", r"\+"),
)
_ARROW = re.compile(r"<+[-=]{2,}|<- |[-=]+>+ ")
_SHELL = re.compile(r"[%!$]\s?[a-z%]|(?:pip3?|conda|python3?|sudo|cd|git) [\w.-]")


def typographic_characters(stmt: BrokenStatement) -> Iterator[Fix]:
    changes, done = [], 0
    for token in stmt.tokens:
        if token.kind != "symbol" or token.text.isascii() or token.start < done:
            continue
        if string := _CURLY_STRING.match(stmt.text, token.start):
            quote, done = "'" if token.text in "‘’´" else '"', string.end()
            changes += [Change(token.start, token.end, quote), Change(done - 1, done, quote)]
        elif (plain := _plain(token.text)) is not None:
            changes.append(Change(token.start, token.end, plain))
    if changes:
        yield Fix(1.0, "Replace typographic characters with plain ones", tuple(changes))


def _plain(character: str) -> str | None:
    if unicodedata.category(character) in ("Cf", "Cc"):
        return ""
    plain = _LOOKALIKES.get(character) or unicodedata.normalize("NFKC", character)
    return plain if plain.isascii() else None


def markup(stmt: BrokenStatement) -> Iterator[Fix]:
    code = {token.start for token in stmt.tokens if token.kind == "symbol"}
    if tags := [tag for tag in _MARKUP.finditer(stmt.text) if tag.start() + tag[0].index("<") in code]:
        yield Fix(1.5, "Remove the pasted HTML tag", tuple(Change(*tag.span(), "") for tag in tags))
    if entities := [entity for entity in _ENTITY.finditer(stmt.text) if entity.start() in code]:
        plain = (Change(*entity.span(), html.unescape(entity[0]).strip("\r")) for entity in entities)
        yield Fix(1.5, "Decode the pasted HTML entities", tuple(plain))
    if stars := [at for at in {0, len(stmt) - 1} if stmt[at].text == "**"]:
        fix = combine(3.0, "Remove the pasted `**`", (stmt.drop(0, at) for at in stars))
        yield fix if 0 in stars else fix._replace(cost=3.8)


def prose(stmt: BrokenStatement) -> Iterator[Fix]:
    """Words that were meant as a comment. They become one, so none is lost."""
    first = stmt[0].start
    if "\n" in stmt.text.strip():
        return
    line = stmt.text[first:]
    words = len(re.findall(r"(?<!\S)[^\W\d_]+[,.:!?']?\w?(?!\S)", line))
    if _SHELL.match(line):
        yield insert(4.0, "Comment out the shell command", first, "# ").as_guess()
    elif not any(character.isalnum() for character in line) and not set(line) & set("()[]{}"):
        yield insert(3.5, "Make the line a comment", first, "# ")
    elif words >= 0.7 * len(line.split()) and not set(line) & set("=([{"):
        looks_like_code = stmt[0].kind == "keyword" or stmt[0].text in ("print", "exec")
        is_sentence = len(stmt.gaps) > 1 + looks_like_code or line.strip(" :") in ("or", "and")
        if is_sentence or not looks_like_code:
            yield insert(4.5 if is_sentence else 7.5, "Make the line a comment", first, "# ").as_guess()


def trailing_words(stmt: BrokenStatement) -> Iterator[Fix]:
    """Words after the code on a line that were meant as a comment."""
    summary = "Make the words after the code a comment"
    for at in stmt.find("<", "<<", "-", "->", "=>", "=="):
        if at and stmt.space_before(at) and _ARROW.match(stmt.text, stmt[at].start) and not stmt.is_header:
            cost = 2.5 if stmt[at].text[0] == "<" else 4.7
            yield replace(cost, summary, stmt[at - 1].end, stmt[at].start, "  # ")
    for at in range(1, len(stmt)):
        before, token = stmt[at - 1], stmt[at]
        if not (at in stmt.gaps[:3] or (before.text == ":" and stmt.is_header)) or token.starts_line:
            continue
        rest = stmt.text[token.start : line_end(stmt.text, token.start)]
        if token.text != "as" and re.fullmatch(r"[^\W\d_]+(?:[ ,'-]+\w+)*[.!?:]? *", rest):
            several = len(rest.split()) > 1
            cost = (3.5 if several else 6.0) + 1.5 * (before.kind == "name")
            fix = replace(cost, summary, before.end, token.start, "  # ")
            # Two words may be an operator and its operand: `10 mod 3`.
            yield fix if len(rest.split()) > 2 and before.kind != "name" else fix.as_guess()


def stray_words(stmt: BrokenStatement) -> Iterator[Fix]:
    """A word that fits nowhere. Only its author knows that it is not needed."""
    for at in stmt.gaps[:3]:
        for side in (at - 1, at):
            if stmt[side].kind in ("name", "number"):
                yield stmt.drop(6.6, side).as_guess()
        if stmt.enclosing[at] < 0 and not stmt[at].starts_line and "\n" not in stmt.text[stmt[at].start :]:
            summary = "Make the rest of the line a comment"
            yield replace(6.4, summary, stmt[at - 1].end, stmt[at].start, "  # ").as_guess()
    label = next((at for at, token in enumerate(stmt.tokens) if token.kind != "name"), 0)
    for first in {label - 1, label, label + 1}:
        is_label = stmt[first - 1].text == ":" or (first > 1 and first <= label) or stmt[first].kind == "keyword"
        if 0 < first < len(stmt) and label and is_label and stmt[first - 1].text not in ("=", "(", ".", "[", ","):
            indent = stmt.text[: stmt[0].start]
            mark = Change(len(indent), len(indent), "# ")
            line_break = Change(stmt[first - 1].end, stmt[first].start, f"\n{indent}")
            yield Fix(5.2, "Make the words before the code a comment", (mark, line_break), is_guess=True)


def line_prefixes(text: str, start: int, end: int) -> Iterator[Fix]:
    """Prompts and the like, at the start of the faulty line and of the lines that follow."""
    for cost, summary, first, others in _PREFIXES:
        if opening := re.compile(rf"([ \t]*)(?:{first})", re.MULTILINE).match(text, start):
            margin = re.compile(rf"[ \t]*?(?:{others})" if "In" in first else rf"[ \t]*(?:{others})", re.MULTILINE)
            # `In [1]: a = 1` happens to parse, so the faulty prompt need not be the first.
            earliest = re.search(r"^In \[\d+\]:", text[:start], re.MULTILINE) if "In [" in opening[0] else None
            begin = earliest.start() if earliest else start
            changes = tuple(_strip(text, begin, margin, opening[1] * (start > 0), "In" in first))
            if cost < 3 or len(changes) > 1:
                yield Fix(cost, summary, changes)
    if re.compile(r"[ \t]*(?:```|~~~)").match(text, start):
        fences = re.compile(r"^[ \t]*(?:```|~~~)\w*[ \t]*(?:\n|\Z)", re.MULTILINE)
        code = {statement.start for statement in statements(text)}
        found = tuple(Change(*fence.span(), "") for fence in fences.finditer(text) if fence.start() in code)
        yield Fix(1.0, "Remove the pasted code fence", found)


def _strip(text: str, start: int, margin: re.Pattern[str], indent: str, has_output: bool) -> Iterator[Change]:
    while start < len(text):
        if found := margin.match(text, start):
            yield Change(start, found.end(), indent)
        elif has_output and (output := re.compile(r"[ \t]*(?=Out ?\[\d+\]:)").match(text, start)):
            yield Change(output.end(), output.end(), "# ")
        elif not has_output or re.compile(r".*(?:'''|\"\"\")").match(text, start):
            return
        start = line_end(text, start) + 1
