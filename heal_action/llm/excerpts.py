"""The parts of files that a model is shown, which are the only parts that it may edit."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from heal_action.core.records import Span
from heal_action.execute.session import Session
from heal_action.project import globs
from heal_action.project.project import is_test
from heal_action.project.source import Source

MAX_CHARACTERS = 24_000
_HOLDS_SECRETS = re.compile(
    r"(^|/)(\.env[^/]*|[^/]*\.(env|pem|key|p12|pfx|tfvars)|\.(netrc|npmrc|pypirc)|id_[re][a-z0-9]+"
    r"|[^/]*(secret|credential)s?(\.(?!py$)[^/.]*)?)$",
    re.IGNORECASE,
)


class Excerpt(NamedTuple):
    source: Source
    lines: frozenset[int]

    def ranges(self) -> list[tuple[int, int]]:
        """The first and last line of each contiguous range."""
        ordered = sorted(self.lines)
        firsts = [line for line in ordered if line - 1 not in self.lines]
        return list(zip(firsts, (line for line in ordered if line + 1 not in self.lines), strict=True))


def holds_secrets(path: str) -> bool:
    return bool(_HOLDS_SECRETS.search(path))


def sendable(session: Session, path: str) -> Source | None:
    """The file, unless it must not leave the machine."""
    project, forbidden = session.project, session.settings.forbidden_paths
    real = project.relative((project.root / path).resolve())
    if real is None or real not in project.files:  # What git ignores is often private.
        return None
    for name in {path, real}:
        if holds_secrets(name) or project.excludes(name) or globs.matches(name, forbidden):
            return None
    source = project.readable(path)
    # An excerpt from the middle of a private key would not be recognised as one.
    return source if source and b"\0" not in source.data and b"PRIVATE KEY-----" not in source.data else None


def select(session: Session, spans: Iterable[Span]) -> dict[str, Excerpt]:
    """As many of the spans as fit, in their order."""
    chosen: dict[str, Excerpt] = {}
    room = MAX_CHARACTERS
    for span in spans:
        earlier = chosen.get(span.path)
        if not (source := earlier.source if earlier else sendable(session, span.path)):
            continue
        had = earlier.lines if earlier else frozenset()
        fresh = set(range(max(span.first, 1), min(span.last, len(source.lines)) + 1)) - had
        size = sum(len(source.lines[line - 1]) for line in fresh)
        if fresh and size <= room:
            room -= size
            chosen[span.path] = Excerpt(source, had | fresh)
    return chosen


def render(excerpt: Excerpt) -> str:
    source, parts = excerpt.source, []
    role = " (a test: right as it is, and not to be edited)" if is_test(source.path) else ""
    for first, last in excerpt.ranges():
        where = "" if len(excerpt.lines) == len(source.lines) else f", lines {first} to {last}"
        body = "\n".join(source.line(line) for line in range(first, last + 1))
        parts.append(f"File {source.path}{where}{role}:\n{fenced(body, 'python' if source.is_python else '')}")
    return "\n\n".join(parts)


def fenced(text: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`{3,}", text))])
    return f"{fence}{language}\n{text}\n{fence}"
