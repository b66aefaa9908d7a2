"""A Python file that heal cannot decode. If Python cannot either, it is reported as a syntax error."""

from contextlib import suppress

from heal_action.core.errors import ToolError, UnreadableError
from heal_action.core.kinds import Kind
from heal_action.core.records import Finding, Severity
from heal_action.execute.session import Session
from heal_action.project.project import Project
from heal_action.project.source import MAX_FILE_BYTES

CODE = "unreadable"


def finding(session: Session, path: str, error: UnreadableError) -> Finding | None:
    """None if the file is only too large, cannot be opened, or was undecodable before the change."""
    project = session.project
    with suppress(OSError, ToolError), (project.root / path).open("rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
        is_new = path in project.checked and len(data) <= MAX_FILE_BYTES and not _was_undecodable(project, path)
        if is_new and session.interpreter.ask("compiler", [data], isolated=True)[0]:
            severity = Severity.CRITICAL if session.settings.wants("syntax") else Severity.LOW
            return Finding("compiler", CODE, str(error), severity, "syntax", path, kind=Kind.UNDECODABLE_FILE)
    return None


def _was_undecodable(project: Project, path: str) -> bool:
    change = next((change for change in project.changes if change.new == path), None)
    if project.scope.everything or not (change and change.old and project.git_changes and project.git_changes.base):
        return False
    return project.git_changes.base_bytes(change.old) is not None and project.base_source(path) is None
