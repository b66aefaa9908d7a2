"""Reads a model's reply as edits. Each is anchored: it names text that was shown, and that occurs exactly once."""

import re
import textwrap
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct

from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import Function
from heal_action.core.errors import ToolError, UnreadableError
from heal_action.core.records import Edit
from heal_action.core.redaction import MASK
from heal_action.llm.excerpts import Excerpt
from heal_action.project import diffs
from heal_action.project.source import Source, parse

FORMAT = f"""Begin with one line that says what your edit does, as an imperative. Then give each edit like this:

path/of/the/file
{"<" * 7} SEARCH
whole lines copied exactly from the file, enough of them to occur only once
{"=" * 7}
the lines to put in their place, in full
{">" * 7} REPLACE

Edit only text that you were shown. Never abbreviate code. Leave lines with {MASK} out of your edits."""
MAX_SUMMARY_LENGTH = 100

_OPENING = re.compile(r"^<{5,9} ?SEARCH[ \t]*\n", re.MULTILINE)
_BLOCK = re.compile(r"(.*?)^={5,9}[ \t]*\n(.*?)^>{5,9} ?REPLACE[ \t]*$(.*)", re.MULTILINE | re.DOTALL)
_FENCED = re.compile(r"^[ \t]*```\w*\n(.*?)^[ \t]*```", re.MULTILINE | re.DOTALL)

Shown = Mapping[str, Excerpt]


class UnusableReplyError(ToolError):
    """This reply cannot be used, though another might. The message completes "The model's answer was unusable:"."""


class Answer(NamedTuple):
    summary: str
    """In the model's words; it may be empty."""
    edits: tuple[Edit, ...]


class Replacement(Struct):
    path: str
    old: str
    new: str


class Proposal(Struct):
    """Propose a repair, which is then tested. In each edit, `old` is whole lines that occur once in what you have read
    of the file, and `new` takes their place. To create a file, leave `old` empty."""

    summary: str
    edits: list[Replacement]


def read_proposal(proposal: Proposal, shown: Shown, new_file: Callable[[str], Source]) -> Answer:
    """Raises `UnusableReplyError`."""
    edits, created = [], []
    for each in proposal.edits:
        path, (old, new) = each.path.removeprefix("./"), (text.replace("\r\n", "\n") for text in (each.old, each.new))
        old, new = (text + "\n" * bool(text and not text.endswith("\n")) for text in (old, new))
        if not old:
            created.append(new_file(path).overwrite(new.encode(errors="replace")))
        elif path in shown:
            edits.append(_anchored(old, new, [shown[path]]))
        else:
            raise UnusableReplyError(f"it edits {path[:200]}, which is not among the files that it was shown")
    return _answer(proposal.summary, edits, shown, created)


def read(reply: str, shown: Shown) -> Answer:
    """Raises `UnusableReplyError`."""
    text = reply.replace("\r\n", "\n")
    text = (text.partition("</think>")[2] if text.lstrip().startswith("<think>") else text).strip("\n")
    if not text.strip():
        raise UnusableReplyError("it is empty")
    edits = list(_blocks(text, shown) if _OPENING.search(text) else _functions(text, shown))
    if not edits:
        raise UnusableReplyError(f"it holds no edit, and says: {' '.join(text.split())[:200]}")
    return _answer(text, edits, shown)


def _answer(text: str, edits: Sequence[Edit], shown: Shown, created: Sequence[Edit] = ()) -> Answer:
    if any(MASK in edit.text or MASK.encode() in edit.data for edit in (*edits, *created)):
        raise UnusableReplyError(f"it would write {MASK} over a secret")
    try:
        results = [(excerpt.source, excerpt.source.edited(edits)) for excerpt in shown.values()]
    except UnreadableError as error:
        raise UnusableReplyError(str(error)) from None
    # Lines that were quoted only as an anchor are no part of the edit.
    smallest = tuple(edit for old, new in results for edit in diffs.edits_between(old, new.text))
    if not (smallest or created):
        raise UnusableReplyError("it changes nothing")
    return Answer(_summary(text, shown), (*smallest, *created))


def _summary(text: str, shown: Shown) -> str:
    line = text.strip().partition("\n")[0].strip("#* \t").rstrip(".")
    is_sentence = line[:1].isalpha() and " " in line and not line.endswith(":") and line not in shown
    return textwrap.shorten(line, MAX_SUMMARY_LENGTH, placeholder="...") if is_sentence else ""


def _blocks(text: str, shown: Shown) -> Iterator[Edit]:
    lead, *blocks = _OPENING.split(text)
    path = ""
    for block in blocks:
        if not (parts := _BLOCK.fullmatch(block)):
            raise UnusableReplyError("an edit is cut off before its REPLACE line")
        path = _path(lead, shown) or path
        old, new, lead = parts.groups()
        if path and path not in shown:
            raise UnusableReplyError(f"it edits {path[:200]}, which is not among the files that it was shown")
        yield _anchored(old, new, [shown[path]] if path else list(shown.values()))


def _path(lead: str, shown: Shown) -> str:
    """The file named on the line before an edit; empty if that line names none."""
    lines = [line for line in lead.split("\n") if line.strip() and not line.lstrip().startswith("```")]
    name = lines[-1].strip("#*`: \t").removeprefix("File ").removeprefix("./") if lines else ""
    return name if name in shown or re.fullmatch(r"\S*[./\\]\S*\w", name) else ""


def _anchored(old: str, new: str, excerpts: list[Excerpt]) -> Edit:
    wanted = [line.rstrip() for line in old.split("\n")[:-1]]
    if not any(wanted):
        raise UnusableReplyError("a SEARCH part is empty, so the edit has no anchor")
    places = [
        (source, first)
        for source, lines in excerpts
        for first in lines
        if all(at in lines and source.line(at).rstrip() == line for at, line in enumerate(wanted, first))
    ]
    if len(places) != 1:
        quoted = next(filter(None, wanted)).strip()[:80]
        problem = f"occurs {len(places)} times" if places else "does not match whole lines that it was shown"
        raise UnusableReplyError(f"the SEARCH part that begins `{quoted}` {problem}")
    source, first = places[0]
    last = first + len(wanted) - 1
    ends_bare = source.lines[last - 1] == source.line(last)
    return source.replace_lines(first, last, new.removesuffix("\n") if ends_bare else new)


def _functions(text: str, shown: Shown) -> Iterator[Edit]:
    """Small models answer with a whole function whatever they are told. Its name is then the anchor."""
    for block in _FENCED.findall(text)[:1]:
        code = textwrap.dedent(block)
        tree, lines = parse(code), code.split("\n")
        for new in (node for node in (tree.body if tree else ()) if isinstance(node, Function)):
            places = [(part.source, old) for part in shown.values() for old in _shown_functions(part, new.name)]
            if len(places) != 1:
                raise UnusableReplyError(
                    f"`{new.name}` is not the name of exactly one function that it was shown whole"
                )
            source, old = places[0]
            indent = source.line(old.lineno)[: old.col_offset]
            body = textwrap.indent("\n".join(lines[new.lineno - 1 : new.end_lineno]), indent)
            yield source.replace_lines(old.lineno, old.end_lineno or old.lineno, f"{body}\n")


def _shown_functions(excerpt: Excerpt, name: str) -> list[Function]:
    functions = scopes_of(excerpt.source).functions if excerpt.source.is_python else []
    return [node for node in functions if node.name == name and excerpt.lines >= {node.lineno, node.end_lineno}]
