"""Code that is repeated exactly elsewhere in the project. Only hashes are kept, so it takes little memory."""

import re
from collections.abc import Iterator
from contextlib import suppress

from heal_action.core.errors import UnreadableError
from heal_action.core.records import Finding, Severity
from heal_action.diagnose import engines
from heal_action.diagnose.advice import Subject
from heal_action.execute.session import Session
from heal_action.project.source import MAX_FILE_BYTES, Source, split_lines

WINDOW = 8
"""Lines of code, not counting comments, docstrings, imports and lone brackets."""
MIN_STATEMENTS = 3
"""In a window; a table of data or a long signature has none."""
_LONG_STRING = re.compile(r'""".*?"""' r"|'''.*?'''", re.DOTALL)
_IGNORED_LINE = re.compile(r"#|@|import |from |[rbuf]?[\W_]*$")
_STATEMENT = re.compile(r"(if|elif|for|while|return|raise|with|yield|except|await)\b|[\w.]+\(.*\)$|\w+ [-+]?= .*\(")
_LINE_BITS = 22


def findings(subject: Subject) -> Iterator[Finding]:
    session, project = subject.session, subject.session.project
    # The first copy of a piece is its original, and code that the change left alone comes first.
    first_seen: dict[int, int] = {}
    paths = [source.path for source in subject.sources]
    if not project.scope.everything:
        added_to = (source for source in subject.sources if _may_have_a_new_window(session, source))
        wanted = {key for source in added_to for key, *at in _windows(source) if _is_new(session, source, *at)}
        if not wanted:
            return
        paths += sorted(set(project.python_files) - set(paths))
        for number, path in enumerate(engines.timed(session, "duplicates", paths)):
            if other := _read(session, path):
                for key, *lines in _windows(other):
                    if key in wanted and (number >= len(subject.sources) or not _is_new(session, other, *lines)):
                        first_seen.setdefault(key, number << _LINE_BITS | lines[0])
    for number, source in enumerate(engines.timed(session, "duplicates", subject.sources)):
        for first, last, original in _copies(session, source, number, first_seen):
            place = f"{paths[original >> _LINE_BITS]}:{original & (1 << _LINE_BITS) - 1}"
            message = f"Lines {first} to {last} repeat the code at {place}"
            yield Finding("duplicates", "duplicate-code", message, Severity.LOW, "lint", source.path, first)


def _copies(session: Session, source: Source, number: int, first_seen: dict[int, int]) -> list[list[int]]:
    """First line, last line and the place of the original, with overlapping windows joined."""
    copies: list[list[int]] = []
    for key, first, last in _windows(source):
        if not _is_new(session, source, first, last):
            continue
        here = number << _LINE_BITS | first
        original = first_seen.setdefault(key, here)
        if abs(here - original) <= last - first:
            continue
        if copies and first <= copies[-1][1]:
            copies[-1][1] = last
        else:
            copies.append([first, last, original])
    return copies


def _may_have_a_new_window(session: Session, source: Source) -> bool:
    written = session.project.changed_lines(source.path)
    return max(written, default=0) - min(written, default=0) >= WINDOW - 1


def _is_new(session: Session, source: Source, first: int, last: int) -> bool:
    project = session.project
    return project.scope.everything or {first, last} <= project.changed_lines(source.path)


def _read(session: Session, path: str) -> Source | None:
    """Not through the project, which would keep every file."""
    with suppress(OSError, UnreadableError), (session.project.root / path).open("rb") as file:
        source = Source(path, file.read(MAX_FILE_BYTES + 1))
        if engines.is_product_code(session, source) and not session.project.excludes(path):
            return source
    return None


def _windows(source: Source) -> Iterator[tuple[int, int, int]]:
    """The hash, first line and last line of each window."""
    text = _LONG_STRING.sub(lambda string: "\n" * string[0].count("\n"), source.text)
    stripped = enumerate(map(str.strip, split_lines(text)), 1)
    code = [(number, line) for number, line in stripped if not _IGNORED_LINE.match(line)]
    lines = tuple(line for _, line in code)
    is_statement = [_STATEMENT.match(line) is not None for line in lines]
    for at in range(len(code) - WINDOW + 1):
        if sum(is_statement[at : at + WINDOW]) >= MIN_STATEMENTS:
            yield hash(lines[at : at + WINDOW]), code[at][0], code[at + WINDOW - 1][0]
