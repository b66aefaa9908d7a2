"""Compiles each file with the project's own Python, since what is valid differs by version."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial

from heal_action.core.errors import ToolError, UnreadableError
from heal_action.core.kinds import Facts, Kind
from heal_action.core.lazy_regex import lazy_regex
from heal_action.core.records import Finding, Severity
from heal_action.core.threads import side_by_side
from heal_action.diagnose.checkers import Check
from heal_action.diagnose.exception_kinds import classify_syntax_error
from heal_action.execute.session import Session
from heal_action.project.project import Project
from heal_action.project.source import MAX_FILE_BYTES, Source

BATCH = 500
MERGE_CONFLICT = "merge-conflict"
_MARKERS = lazy_regex(r"^<{7}(?: |\r?$)(?s:.*?)^>{7}", re.MULTILINE)

Error = tuple[str, str, int, int]


def errors(session: Session, sources: Sequence[Source]) -> list[Error | None]:
    """For each source: None, or the error's class, message, line and column."""
    ask = partial(session.interpreter.ask, "compiler", isolated=True)
    try:
        found: list[Error | None] = ask([source.data for source in sources])
    except ToolError:
        ask([])  # Raises if Python itself is broken.
        if len(sources) > 1:  # Very deep nesting can crash an older Python, so find the file that does.
            middle = len(sources) // 2
            return errors(session, sources[:middle]) + errors(session, sources[middle:])
        return [("RecursionError", "too deeply nested to compile", 1, 0)]
    return found


def _run(session: Session, sources: Sequence[Source]) -> Iterator[Finding]:
    batches = [partial(errors, session, sources[start : start + BATCH]) for start in range(0, len(sources), BATCH)]
    found = (error for batch in side_by_side(batches, session.jobs) for error in batch)
    return (_finding(source, *error) for source, error in zip(sources, found, strict=True) if error)


def _finding(source: Source, code: str, message: str, line: int, column: int) -> Finding:
    kind, facts = classify_syntax_error(code, message)
    if conflict := _MARKERS.search(source.text):
        code, message = MERGE_CONFLICT, "the file holds merge conflict markers"
        kind, facts = Kind.MERGE_CONFLICT, Facts()
        line, column = source.position(conflict.start())
    return Finding(
        "compiler", code, message, Severity.CRITICAL, "syntax", source.path, line, column, kind=kind, facts=facts
    )


def undecodable(session: Session, path: str, error: UnreadableError) -> Finding | None:
    """A syntax error for a file that neither heal nor Python can decode, unless it was so before the change."""
    project = session.project
    with suppress(OSError, ToolError), (project.root / path).open("rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
        is_new = path in project.checked and len(data) <= MAX_FILE_BYTES and not _was_undecodable(project, path)
        if is_new and session.interpreter.ask("compiler", [data], isolated=True)[0]:
            severity = Severity.CRITICAL if session.settings.wants("syntax") else Severity.LOW
            return Finding("compiler", "unreadable", str(error), severity, "syntax", path, kind=Kind.UNDECODABLE_FILE)
    return None


def _was_undecodable(project: Project, path: str) -> bool:
    change = next((change for change in project.changes if change.new == path), None)
    if project.scope.everything or not (change and change.old and project.git_changes and project.git_changes.base):
        return False
    return project.git_changes.base_bytes(change.old) is not None and project.base_source(path) is None


CHECK = Check("compiler", ("syntax",), _run)
