"""What earlier runs in this project repaired, and what the user undid."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property

from heal_action.core.errors import UnreadableError
from heal_action.core.records import Edit, Finding
from heal_action.core.report import RepairRecord, Report
from heal_action.project import diffs
from heal_action.project.source import Source
from heal_action.state import fingerprints, healing_log
from heal_action.state.folder import State


class RepairHistory:
    """The log is read on first use, which a healthy run never comes to."""

    def __init__(self, state: State, directory: str) -> None:
        self._state, self._directory = state, directory

    @cached_property
    def _entries(self) -> list[healing_log.Entry]:
        return list(healing_log.entries(self._state))

    @cached_property
    def reports(self) -> list[Report]:
        """Oldest first."""
        return [entry.report for entry in self._entries if entry.report and entry.report.directory == self._directory]

    @cached_property
    def undone_runs(self) -> set[str]:
        return {entry.run_id for entry in self._entries if entry.event == "undo"}

    @cached_property
    def undone(self) -> set[str]:
        """The marks of the repairs that the user took back. A repair's id is one of its marks."""
        return set(healing_log.undone(self._entries))

    def was_undone(self, repair_id: str, sources: Mapping[str, Source], edits: Sequence[Edit]) -> bool:
        """Whether the user took back this repair, or any that wrote the same lines."""
        if self.undone and edits and repair_id not in self.undone:
            with suppress(UnreadableError):
                changes = (change for old in sources.values() for change in diffs.changes(old, old.edited(edits)))
                return fingerprints.effect(changes) in self.undone
        return repair_id in self.undone

    @cached_property
    def successes(self) -> Counter[str]:
        """Repairs that were applied and stayed, by repairer."""
        kept = (report for report in self.reports if not report.dry_run and report.run_id not in self.undone_runs)
        return Counter(fix.repairer for report in kept for fix in report.fixes_applied)

    def known_fixes(self, finding: Finding) -> Iterator[tuple[Report, RepairRecord]]:
        """The edits that were verified against this same fault, newest first, less those that were undone."""
        for report, record in self._verified.get(fingerprints.error_id(finding), ()):
            if self.undone.isdisjoint(fingerprints.marks(record)):
                yield report, record

    @cached_property
    def _verified(self) -> dict[str, list[tuple[Report, RepairRecord]]]:
        found: dict[str, list[tuple[Report, RepairRecord]]] = {}
        for report in reversed(self.reports):
            for record in (*report.fixes_applied, *report.suggestions):
                if record.changes:
                    found.setdefault(record.error_id, []).append((report, record))
        return found
