"""A small edit that is worth a trial."""

import re
from typing import Literal, NamedTuple

from heal_action.core.records import Edit

Kind = Literal["reversal", "oversight", "variation"]
"""A reversal takes back a part of the change. An oversight, such as a missing `return`, is nobody's decision."""

LONGEST_QUOTE = 60
_TOKEN = re.compile(r"""#[^\r\n]*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\d[\w.]*|\w+|[-+*/<>=!%&|^]+|\S""")


class Guess(NamedTuple):
    edits: tuple[Edit, ...]
    summary: str
    cost: float
    """Lower is likelier: each unit makes it about three times less so."""
    kind: Kind
    path: str
    line: int
    evidence: tuple[str, ...] = ()
    """What speaks for it, other than the tests."""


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
    return f"`{flat if len(flat) <= LONGEST_QUOTE else flat[: LONGEST_QUOTE - 3] + '...'}`"
