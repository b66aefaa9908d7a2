"""How a fault or a repair is recognised in a later run."""

from collections.abc import Iterable, Sequence

from heal_action.core.records import Finding
from heal_action.core.report import RepairRecord
from heal_action.project import diffs
from heal_action.project.files import digest
from heal_action.project.source import Source


def error_id(finding: Finding) -> str:
    return _short(finding.key)


def marks(record: RepairRecord) -> tuple[str, ...]:
    """Its id, and its effect: two repairers may reach the same lines by different edits.

    An action that changed no file has none, since an undo does not take it back.
    """
    changes = [(change.path, change.old, change.new) for change in record.changes]
    return (record.id, _effect(changes)) if changes else ()


def effect(versions: Iterable[tuple[Source, Source]]) -> str:
    """The mark that a repair would have if it turned each first file into the second."""
    return _effect(
        (old.path, _lines(old, hunk.old_start, hunk.old_end), _lines(new, hunk.new_start, hunk.new_end))
        for old, new in versions
        for hunk in diffs.hunks(old.lines, new.lines)
    )


def _lines(source: Source, start: int, end: int) -> list[str]:
    return [source.line(index + 1) for index in range(start, end)]


def _effect(changes: Iterable[tuple[str, Sequence[str], Sequence[str]]]) -> str:
    return _short("\0".join(sorted("\0".join((path, "\n".join(old), "\n".join(new))) for path, old, new in changes)))


def _short(text: str) -> str:
    return digest(text.encode(errors="replace"))[:16]
