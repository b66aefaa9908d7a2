"""Keywords that are misspelt, forgotten, misplaced or used as names."""

import keyword
import re
import sys
from collections.abc import Iterator

from heal_action.repair.syntax.engine.draft import Draft
from heal_action.repair.syntax.engine.moves import Change, Move, insert, replace, together, wrap
from heal_action.repair.syntax.engine.tokens import CLOSER_OF, OPENER_OF, tokenize

_KEYWORDS = [word for word in (*keyword.kwlist, "match", "case") if word.islower()]
_SMALL_WORDS = ("if", "in", "is", "or", "as", "of", "for", "and", "else")
_GLUED = re.compile(r"(def|class|import|from|return|if|elif|for|while|with|raise|in|not|and|or|as|else)(\w+)")


def slips_apart(written: str, meant: str) -> int:
    """Letters added, dropped, changed or swapped with a neighbour; anything over two counts as three."""
    if abs(len(written) - len(meant)) > 2 or len(set(written) ^ set(meant)) > 4:
        return 3
    rows = [list(range(len(meant) + 1))]
    for i, letter in enumerate(written, 1):
        row = [i]
        for j, wanted in enumerate(meant, 1):
            row.append(min(row[-1] + 1, rows[-1][j] + 1, rows[-1][j - 1] + (letter != wanted)))
            if i > 1 and j > 1 and letter == meant[j - 2] and written[i - 2] == wanted:
                row[-1] = min(row[-1], rows[-2][j - 2] + 1)
        rows.append(row)
    return min(rows[-1][-1], 3)


def misspelt_keywords(draft: Draft) -> Iterator[Move]:
    for at in sorted({0, *draft.suspects}):
        token = draft[at]
        if token.kind == "name" and draft[at - 1].text != ".":
            yield from _respell(draft, at)
            if glued := _GLUED.fullmatch(token.text):
                yield draft.swap(3.5, at, f"{glued[1]} {glued[2]}", f"Add the space after `{glued[1]}`")
        if token.text in _SMALL_WORDS:
            for word in _SMALL_WORDS:
                if word not in (token.text, "of"):
                    yield draft.swap(4.0 if slips_apart(token.text, word) == 1 else 6.0, at, word)
        if token.text + draft[at + 1].text in _KEYWORDS and draft[at + 1].text:
            word = token.text + draft[at + 1].text
            yield replace(2.5, f"Write `{word}` as one word", token.start, draft[at + 1].end, word)


def _respell(draft: Draft, at: int) -> Iterator[Move]:
    written = draft[at].text.lower()
    for word in _KEYWORDS:
        apart = slips_apart(written, word)
        if apart == 0 and word != draft[at].text:
            yield draft.swap(1.5, at, word)
        elif apart == 1:
            scrambled = sorted(written) == sorted(word)
            yield draft.swap(1.5 if len(word) > 3 else 2.0 if scrambled else 3.0 if len(written) > 1 else 4.5, at, word)
        elif apart == 2 and len(word) > 4 and len(written) > 3:
            yield draft.swap(3.8, at, word)


def forgotten_keywords(draft: Draft) -> Iterator[Move]:
    first = draft[0]
    if first.kind == "name" and draft.outermost(":"):
        if draft[1].text == "(" and draft[draft.partner.get(1, 0) + 1].text in (":", "->"):
            is_class = first.text[0].isupper() and draft[2].text != "self"
            yield insert(4.5 if is_class else 2.5, "Add the missing `def`", first.start, "def ")
            yield insert(2.5 if is_class else 5.5, "Add the missing `class`", first.start, "class ")
        elif len(draft) == 2 and first.text[0].isupper():
            yield insert(4.0, "Add the missing `class`", first.start, "class ")
    if draft.last.text == ":" and not draft.is_header:
        yield insert(5.0, "Add the missing `if`", first.start, "if ").as_guess()
        yield insert(4.0, "Add the missing `for`", first.start, "for ")
        yield insert(4.0, "Add the missing `with`", first.start, "with ")._replace(invents=not draft.outermost("as"))
    if first.kind == "name" and draft.outermost("import"):
        yield insert(2.5, "Add the missing `from`", first.start, "from ")
    for at in draft.gaps[:4]:
        for word, cost in _missing_words(draft, at):
            yield replace(cost, f"Add the missing `{word}`", draft[at - 1].end, draft[at - 1].end, f" {word}")


def _missing_words(draft: Draft, at: int) -> Iterator[tuple[str, float]]:
    earlier = [token.text for token in draft.tokens[:at]]
    if earlier.count("for") > earlier.count("in"):
        yield "in", 2.5
    if earlier[0] in ("import", "with", "except"):
        alias = draft[at].text
        yield "as", 1.0 if len(alias) < len(earlier[-1]) and alias not in sys.stdlib_module_names else 2.5
    if earlier[0] == "from":
        yield ("as", 3.5) if "import" in earlier else ("import", 2.5)
    if "if" in earlier[1:]:
        yield "else", 4.0
    if draft[at + 1].text == "in" or draft[at + 3].text == "in":
        yield "for", 3.5
    if "if" in earlier or earlier[0] in ("elif", "while"):
        yield from (("and", 6.0), ("or", 6.4), ("in", 6.0))


def headers(draft: Draft) -> Iterator[Move]:
    first, second = draft[0], draft[1]
    if first.text == "else" and second.text == "if":
        yield replace(1.0, "Write `elif` for `else if`", first.start, second.end, "elif")
    elif first.text == "else" and second.text not in (":", ""):
        yield draft.swap(2.5, 0, "elif")
    elif first.text == "elif" and second.text == ":":
        yield draft.swap(2.5, 0, "else")
    elif first.text == "def" and draft[2].text in (":", "", "->"):
        yield insert(2.0, "Add the missing `()`", second.end, "()")
    elif first.text == "for" and second.text == "each":
        yield draft.drop(0.8, 1, "Write `for` for `for each`")
    elif first.text == "for" and second.text == "(" and draft[draft.partner.get(1, 0) + 1].text == ":":
        yield together(2.5, "Remove the brackets after `for`", (draft.swap(0, 1, ""), draft.drop(0, draft.partner[1])))
    if first.text == "def" and second.kind == "name" and draft[2].text == "=":
        yield draft.drop(4.0, 0)
    if first.text in ("def", "class") and (name := re.compile(r"\w+(?:-\w+)+").match(draft.text, second.start)):
        yield replace(3.0, "Write `_` for `-` in the name", *name.span(), name[0].replace("-", "_"))


def comparisons(draft: Draft) -> Iterator[Move]:
    for at in draft.find("is"):
        if draft[at + 1].text == "in" or (draft[at + 1].text, draft[at + 2].text) == ("not", "in"):
            yield draft.drop(2.0, at)
    for at in draft.find("not"):
        if draft[at + 1].text in ("==", "=", "is") and draft[at - 1].ends_value:
            meant = "is not" if draft[at + 1].text == "is" else "!="
            yield replace(2.5, f"Write `{meant}`", draft[at].start, draft[at + 1].end, meant)


def unfinished(draft: Draft) -> Iterator[Move]:
    """A part that was never written. What goes there is the author's choice, so these only show its place."""
    for at in draft.suspects:
        before, token = draft[at - 1], draft[at]
        if token.text == "for" and before.text in CLOSER_OF and draft[at + 1].kind == "name":
            yield insert(4.0, "Give the comprehension its item", token.start, f"{draft[at + 1].text} ").as_guess()
        if token.text in ("def", "class", "import") and draft[at + 1].kind == "number":
            yield insert(4.0, "Start the name with `_`, not a digit", draft[at + 1].start, "_").as_guess()
        if token.kind == "number" and at == 0 and draft[1].text == "=" and not token.text.isdecimal():
            yield insert(4.0, "Start the name with `_`, not a digit", token.start, "_").as_guess()
    for at in draft.find("if"):
        opener = draft.enclosing[at]
        level = [later for later in range(at, len(draft)) if draft.enclosing[later] == opener]
        end = next((later for later in level if draft[later].text in (",", "for", "else", *OPENER_OF)), len(draft))
        if at and draft[end].text == "for":
            closer = draft.partner.get(opener, len(draft))
            test, loops = draft.between(at, end - 1), draft.between(end, closer - 1)
            yield replace(
                3.0, "Put the `if` after the `for`", draft[at].start, draft[closer - 1].end, f"{loops} {test}"
            )
        if at and draft[end].text != "else":
            yield insert(4.5, "Give the conditional an `else`", draft[end - 1].end, " else None").as_guess()


def imports(draft: Draft) -> Iterator[Move]:
    if draft[0].text == "import":
        for at in draft.outermost("from"):
            turned = f"from {draft.between(at + 1, len(draft) - 1)} import {draft.between(1, at - 1).strip('{ }')}"
            yield replace(2.0, "Put `from` before `import`", draft[0].start, draft.last.end, turned)
        if len(draft.outermost("import")) > 1:
            yield draft.swap(2.5, 0, "from")
        if relative := re.fullmatch(r"(\.+(?:\w+\.)*)(\w+(?: as \w+)?)", draft.between(1, len(draft) - 1)):
            package = relative[1].rstrip(".") or relative[1]
            meant = f"from {package} import {relative[2]}"
            yield replace(3.0, "Write the relative import with `from`", draft[0].start, draft.last.end, meant)
    elif draft[0].text == "from" and (found := draft.outermost("import")):
        path = re.fullmatch(r"((?:\w+\.)+)(\w+)", draft.between(found[0] + 1, len(draft) - 1))
        if path:
            dot = "" if draft[found[0] - 1].text in (".", "...") else "."
            meant = f"{dot}{path[1][:-1]} import {path[2]}"
            yield replace(3.5, "Move the dotted path before `import`", draft[found[0] - 1].end, draft.last.end, meant)
    elif draft[0].text in ("global", "nonlocal") and draft[2].text in ("=", "+="):
        indent = draft.text[: draft[0].start]
        yield insert(2.5, "Declare the name, then assign it", draft[1].end, f"\n{indent}{draft[1].text}")
    if draft[0].text == "except" and (commas := draft.outermost(",")):
        end = (draft.outermost("as", ":") or [len(draft)])[0] - 1
        binds = len(commas) == 1 and end == commas[0] + 1 and draft[end].text[:1].islower()
        yield wrap(5.5 if binds else 1.5, "Put the exceptions in brackets", draft[1].start, draft[end].end)


def keywords_as_names(text: str, start: int, end: int) -> Iterator[Move]:
    """Renames a keyword wherever the file uses it as a name. The new name is heal's own choice."""
    for word in sorted({text[use.start + start : use.end + start] for use in _uses_as_name(text[start:end], None)}):
        uses = list(_uses_as_name(text, word))
        yield Move(4.2, f"Rename `{word}`, which is a keyword, to `{word}_`", tuple(uses), invents=True)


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
