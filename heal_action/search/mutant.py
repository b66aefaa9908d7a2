"""A mutant is a candidate patch: a small edit to try against the failing tests. Also, helpers for its text."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from heal_action.core.records import Edit
from heal_action.project.project import Project
from heal_action.project.source import Source

MutantKind = Literal["revert", "oversight", "variation"]
"""A revert takes back a part of the change. An oversight repairs what nobody writes on purpose, such as a missing
`return`. A variation alters what may have been a decision, such as an operator."""

MAX_QUOTE_LENGTH = 60
_TOKEN = re.compile(r"""#[^\r\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\d[\w.]*|\w+|[-+*/<>=!%&|^]+|\S""")


class Mutant(NamedTuple):
    edits: tuple[Edit, ...]
    summary: str
    cost: float
    """Lower is likelier: each unit makes it about three times less so."""
    kind: MutantKind
    path: str
    line: int
    evidence: tuple[str, ...] = ()
    """What supports it, other than the tests."""

    @property
    def clause(self) -> str:
        """The summary, for the middle of a sentence."""
        return self.summary[0].lower() + self.summary[1:]


def edited_sources(project: Project, edits: Sequence[Edit]) -> dict[str, Source]:
    return {path: project.source(path).edited(edits) for path in {edit.path for edit in edits}}


def old_and_new_text(source: Source, start: int, end: int, edits: Iterable[Edit]) -> tuple[str, str]:
    """The text between two offsets, before and after some edits that lie within it."""
    old = new = source.text[start:end]
    for edit in sorted(edits, reverse=True):
        new = new[: edit.start - start] + edit.text + new[edit.end - start :]
    return old, new


def tokens(text: str) -> list[re.Match[str]]:
    """Rough, so that it works on any piece of a file. Comments are left out."""
    return [token for token in _TOKEN.finditer(text) if token[0][0] != "#"]


def words(text: str) -> list[str]:
    return [token for token in _TOKEN.findall(text) if token[0] != "#"]


def parts(name: str) -> set[str]:
    """The words of an identifier, or of prose, in lower case."""
    return {part.lower() for part in re.findall(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*|\d+(?:\.\d+)?", name)}


def quoted(code: str) -> str:
    flat = " ".join(code.split())
    return f"`{flat if len(flat) <= MAX_QUOTE_LENGTH else flat[: MAX_QUOTE_LENGTH - 3] + '...'}`"
