"""How a fault or a repair is recognised in a later run."""

from collections.abc import Iterable

from heal_action.core.records import Finding
from heal_action.core.report import Change, RepairRecord
from heal_action.project.files import digest


def error_id(finding: Finding) -> str:
    return _short(finding.key)


def marks(record: RepairRecord) -> tuple[str, ...]:
    """Its id, and its effect: two repairers may reach the same lines by different edits.

    An action that changed no file has none, since an undo does not take it back.
    """
    return (record.id, effect(record.changes)) if record.changes else ()


def effect(changes: Iterable[Change]) -> str:
    """The same for the same changes, wherever they have moved to in their files."""
    parts = ("\0".join((change.path, "\n".join(change.old), "\n".join(change.new))) for change in changes)
    return _short("\0".join(sorted(parts)))


def _short(text: str) -> str:
    return digest(text.encode(errors="replace"))[:16]
