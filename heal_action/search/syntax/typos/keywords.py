"""Keywords that are misspelt, forgotten, misplaced or used as names."""

import keyword
import re
import sys
from collections.abc import Iterator

from heal_action.analysis.spelling import distance
from heal_action.search.syntax.broken_statement import BrokenStatement
from heal_action.search.syntax.fixes import Change, Fix, insert, replace, wrap
from heal_action.search.syntax.tokens import tokenize

_KEYWORDS = [word for word in (*keyword.kwlist, "match", "case") if word.islower()]
_SMALL_WORDS = ("if", "in", "is", "or", "as", "of", "for", "and", "else")
_GLUED = re.compile(r"(def|class|import|from|return|if|elif|for|while|with|raise|in|not|and|or|as|else)(\w+)")


def misspelt_keywords(stmt: BrokenStatement) -> Iterator[Fix]:
    for at in sorted({0, *stmt.near_error}):
        token = stmt[at]
        if token.kind == "name" and stmt[at - 1].text != ".":
            yield from _respell(stmt, at)
            if glued := _GLUED.fullmatch(token.text):
                cost = 1.2 if glued[2].startswith("__") else 3.5
                yield stmt.swap(cost, at, f"{glued[1]} {glued[2]}", f"Add the space after `{glued[1]}`")
        if token.text in _SMALL_WORDS:
            others = (word for word in _SMALL_WORDS if word not in (token.text, "of"))
            yield from (stmt.swap(_swap_cost(stmt, at, word), at, word) for word in others)
        if stmt[at + 1].text and (word := token.text + stmt[at + 1].text) in _KEYWORDS:
            yield replace(2.5, f"Write `{word}` as one word", token.start, stmt[at + 1].end, word)


def _swap_cost(stmt: BrokenStatement, at: int, word: str) -> float:
    earlier = [token.text for token in stmt.tokens[:at]]
    if word == "in" and earlier.count("for") > earlier.count("in"):
        return 1.5 if stmt[at].text == "of" else 3.0
    if not distance(stmt[at].text, word) or stmt[at].text == "for":
        return 6.5
    return 4.0 if at == 0 else 5.0


def _respell(stmt: BrokenStatement, at: int) -> Iterator[Fix]:
    written = stmt[at].text.lower()
    for word in _KEYWORDS:
        scrambled = sorted(written) == sorted(word)
        if written == word != stmt[at].text:
            yield stmt.swap(1.5, at, word)
        elif distance(written, word):
            yield stmt.swap(1.5 if len(word) > 3 else 2.0 if scrambled else 3.0, at, word)
        elif written != word and len(written) > 3 and (scrambled or word.endswith(written)):
            yield stmt.swap(3.2, at, word)


def forgotten_keywords(stmt: BrokenStatement) -> Iterator[Fix]:
    first = stmt[0]
    has_signature = stmt[1].text == "(" and stmt[stmt.partner.get(1, 0) + 1].text in (":", "->")
    if first.kind == "name" and has_signature and stmt.outermost(":"):
        is_class = first.text[0].isupper() and stmt[2].text != "self"
        yield insert(4.5 if is_class else 2.5, "Add the missing `def`", first.start, "def ")
        yield insert(2.5 if is_class else 5.5, "Add the missing `class`", first.start, "class ")
    if stmt.last.text == ":" and not stmt.is_header:
        yield insert(5.0, "Add the missing `if`", first.start, "if ").as_guess()
        yield insert(4.0, "Add the missing `for`", first.start, "for ")
        yield insert(4.0, "Add the missing `with`", first.start, "with ")._replace(is_guess=not stmt.outermost("as"))
    if first.kind == "name" and stmt.outermost("import"):
        yield insert(2.5, "Add the missing `from`", first.start, "from ")
    for at in stmt.gaps[:4]:
        for word, cost in _missing_words(stmt, at):
            yield insert(cost, f"Add the missing `{word}`", stmt[at - 1].end, f" {word}")


def _missing_words(stmt: BrokenStatement, at: int) -> Iterator[tuple[str, float]]:
    earlier = [token.text for token in stmt.tokens[:at]]
    if earlier.count("for") > earlier.count("in"):
        yield "in", 2.5
    if earlier[0] in ("with", "except"):
        yield "as", 0.8 if stmt[at + 1].text in (":", ",") and stmt[at].text.islower() else 3.5
    if earlier[0] == "import":
        alias = stmt[at].text
        yield "as", 1.0 if len(alias) < len(earlier[-1]) and alias not in sys.stdlib_module_names else 2.5
    if earlier[0] == "from":
        yield ("as", 3.5) if "import" in earlier else ("import", 2.5)
    if "if" in earlier or earlier[0] in ("elif", "while"):
        yield from (("and", 6.0), ("or", 6.4), ("in", 6.0))


def headers(stmt: BrokenStatement) -> Iterator[Fix]:
    first, second = stmt[0], stmt[1]
    if first.text == "else" and second.text == "if":
        yield replace(1.0, "Write `elif` for `else if`", first.start, second.end, "elif")
    elif first.text == "else" and second.text not in (":", ""):
        yield stmt.swap(2.5, 0, "elif")


def bindings(stmt: BrokenStatement) -> Iterator[Fix]:
    first = stmt[0]
    if first.text in ("global", "nonlocal") and stmt[2].text in ("=", "+="):
        indent = stmt.text[: first.start]
        yield insert(2.5, "Declare the name, then assign it", stmt[1].end, f"\n{indent}{stmt[1].text}")
    if first.text == "except" and (commas := stmt.outermost(",")):
        end = stmt.next_at_depth(0, "as", ":") - 1
        binds = len(commas) == 1 and end == commas[0] + 1 and stmt[end].text[:1].islower()
        yield wrap(5.5 if binds else 1.5, "Put the exceptions in brackets", stmt[1].start, stmt[end].end)


def bad_names(stmt: BrokenStatement) -> Iterator[Fix]:
    """The new name is heal's own choice, so these are guesses."""
    at = int(stmt[0].text in ("def", "class"))
    name = re.compile(r"\w+(?:-\w+)*(?= = )" if at == 0 else r"\w+(?:-\w+)*").match(stmt.text, stmt[at].start)
    if name and not name[0].isidentifier() and not name[0].isdecimal():
        meant = "_" * name[0][0].isdigit() + name[0].replace("-", "_")
        yield replace(3.5, f"Rename `{name[0]}` to `{meant}`", *name.span(), meant).as_guess()
    code = {token.start for token in stmt.tokens}
    if blanks := [blank for blank in re.finditer(r"<([^\W\d][\w -]*\w)>", stmt.text) if blank.start() in code]:
        names = {blank.span(): re.sub(r"\W+", "_", blank[1]) for blank in blanks}
        changes = (Change(*span, name + "_" * keyword.iskeyword(name)) for span, name in names.items())
        yield Fix(4.0, "Turn the placeholder into a name", tuple(changes), is_guess=True)


def keywords_as_names(text: str, start: int, end: int) -> Iterator[Fix]:
    """Renames a keyword wherever the file uses it as a name. The new name is heal's own choice."""
    for word in sorted({use.text.removesuffix("_") for use in _uses_as_name(text[start:end], None)}):
        uses = tuple(_uses_as_name(text, word))
        yield Fix(4.2, f"Rename `{word}`, which is a keyword, to `{word}_`", uses, is_guess=True)


def _uses_as_name(text: str, word: str | None) -> Iterator[Change]:
    """With no word given, only the uses that could be nothing else."""
    tokens = tokenize(text)
    for at, token in enumerate(tokens):
        if token.kind != "keyword" or word not in (None, token.text):
            continue
        before = "" if token.starts_line else tokens[at - 1].text
        after = tokens[at + 1].text if at + 1 < len(tokens) and not tokens[at + 1].starts_line else ""
        bound = after == "=" or before in ("def", "class", "as") or (before, after) == ("for", "in")
        bound |= (before == "." and token.text != "import") or (before in ("(", ",") and after in (",", ")"))
        infix = token.text in ("in", "is", "and", "or", "if", "else", "for", "as", "import", "from")
        prefix = token.text in ("not", "lambda", "await", "yield") and after not in ("", ",", ")", "]", ".")
        opens = not before or before in (":", ";", "async")
        read = after in (".", "+=") if opens else not prefix and not (infix and tokens[at - 1].ends_value)
        if bound or (word and read and (before, token.text) not in (("not", "in"), ("yield", "from"))):
            yield Change(token.start, token.end, token.text + "_")
