"""Counts over past runs: which faults come up, which repairers succeed, and which files keep breaking."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime

from msgspec import Struct

from heal_action.core.report import ErrorRecord, Report

HALF_LIFE_DAYS = 30


class FaultCount(Struct, frozen=True):
    error_type: str
    count: int
    repaired: int
    last_seen: str


class RepairerCount(Struct, frozen=True):
    repairer: str
    applied: int
    suggested: int
    rejected: int
    undone: int
    success_rate: float
    """The share of its recorded repairs that the judge accepted and the user did not undo."""


class FileRisk(Struct, frozen=True):
    path: str
    faults: int
    score: float
    """Its faults, each worth 1 when new and half as much with each `HALF_LIFE_DAYS`."""


class Statistics(Struct, frozen=True):
    runs: int
    faults: list[FaultCount]
    repairers: list[RepairerCount]
    files: list[FileRisk]


class Occurrence(Struct):
    """One fault, counted once however many consecutive runs saw it."""

    first_run: Report
    error: ErrorRecord
    repaired: bool = False
    repairer: str = ""
    edited: frozenset[str] = frozenset()
    """The files that a repair or a suggestion for it changed."""


def occurrences(reports: Sequence[Report], undone_runs: Collection[str] = ()) -> list[Occurrence]:
    """Oldest first."""
    found: list[Occurrence] = []
    unrepaired: dict[str, Occurrence] = {}
    for report in reports:
        seen: dict[str, Occurrence] = {}
        repairers = {fix.error_id: fix.repairer for fix in report.fixes_applied}
        for error in report.errors_classified:
            if not (occurrence := seen.get(error.id) or unrepaired.get(error.id)):
                found.append(occurrence := Occurrence(report, error))
            if error.id not in seen and error.fix_success and not report.dry_run and report.run_id not in undone_runs:
                occurrence.repaired, occurrence.repairer = True, repairers.get(error.id, "")
            seen[error.id] = occurrence
        for repair in (*report.fixes_applied, *report.suggestions):
            if repair.error_id in seen:
                seen[repair.error_id].edited |= {change.path for change in repair.changes}
        unrepaired = {key: occurrence for key, occurrence in seen.items() if not occurrence.repaired}
    return found


def of(reports: Sequence[Report], undone_runs: Collection[str], now: datetime) -> Statistics:
    found = occurrences(reports, undone_runs)
    return Statistics(
        len(reports),
        sorted(_faults(found), key=lambda row: (-row.count, row.error_type)),
        sorted(_repairers(reports, undone_runs), key=lambda row: (-row.applied - row.suggested, row.repairer)),
        sorted(_files(found, now), key=lambda row: (-row.score, row.path)),
    )


def _faults(found: Sequence[Occurrence]) -> Iterator[FaultCount]:
    by_type = defaultdict(list)
    for occurrence in found:
        by_type[occurrence.error.error_type].append(occurrence)
    for error_type, group in by_type.items():
        yield FaultCount(error_type, len(group), sum(fault.repaired for fault in group), group[-1].first_run.started_at)


def _repairers(reports: Sequence[Report], undone_runs: Collection[str]) -> Iterator[RepairerCount]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for report in reports:
        outcome = "suggested" if report.dry_run else "undone" if report.run_id in undone_runs else "applied"
        for fix in report.fixes_applied:
            counts[fix.repairer][outcome] += 1
        for suggestion in report.suggestions:
            counts[suggestion.repairer]["suggested"] += 1
        for attempt in (attempt for error in report.errors_classified for attempt in error.tried):
            counts[attempt.repairer]["rejected"] += 1
    for name, count in counts.items():
        rate = round((count["applied"] + count["suggested"]) / count.total(), 2)
        yield RepairerCount(name, count["applied"], count["suggested"], count["rejected"], count["undone"], rate)


def _files(found: Sequence[Occurrence], now: datetime) -> Iterator[FileRisk]:
    """A failed assertion is placed in its test, so the blame goes to the files that its repair edited."""
    weights = defaultdict(list)
    for occurrence in found:
        for path in occurrence.edited or filter(None, [occurrence.error.path]):
            weights[path].append(0.5 ** (_days_old(occurrence.first_run, now) / HALF_LIFE_DAYS))
    return (FileRisk(path, len(values), round(sum(values), 2)) for path, values in weights.items())


def _days_old(report: Report, now: datetime) -> float:
    try:
        return max((now - datetime.fromisoformat(report.started_at).replace(tzinfo=UTC)).days, 0)
    except ValueError:
        return 0
