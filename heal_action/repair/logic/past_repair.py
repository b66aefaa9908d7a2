"""Offers the edit that was verified against this same failure before, ahead of any search or model."""

from collections.abc import Iterator
from itertools import islice

from heal_action.core.redaction import MASK
from heal_action.core.report import Change, RepairRecord
from heal_action.project.source import Source
from heal_action.repair import Basis, Context, Edit, Evidence, Finding, Repair, Stage, Tier, repairer

MAX_RECORDS_READ = 50
MAX_OFFERED = 3
_PREFIX = "This edit was verified against the same failure on "


@repairer("logic.remembered", Stage.SEARCH, tier=Tier.KNOWN)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    offered: set[tuple[Edit, ...]] = set()
    for report, record in islice(context.history.known_fixes(finding), MAX_RECORDS_READ):
        edits = _edits(record, context)
        if edits and edits not in offered and len(offered) < MAX_OFFERED:
            offered.add(edits)
            origin = f"{_PREFIX}{report.started_at[:10]}, when {record.repairer} proposed it. {record.reason}"
            yield Repair(
                record.summary, record.reason if _PREFIX in record.reason else origin, Evidence(Basis.GREEN_RUN), edits
            )


def _edits(record: RepairRecord, context: Context) -> tuple[Edit, ...]:
    """Empty unless every change still applies."""
    edits = []
    for change in record.changes:
        inside = context.project.relative(change.path) == change.path
        source = context.project.readable(change.path) if inside else None
        # The log is redacted, so it cannot restore a line that held a secret.
        if not source or any(MASK in line for line in change.new) or not (line := _place(change, record, source)):
            return ()
        edits.append(source.replace_lines(line, line + len(change.old) - 1, _text(change, source, line)))
    return tuple(edits)


def _place(change: Change, record: RepairRecord, source: Source) -> int | None:
    """Where the old lines are now: the nearest match. An insertion is found by the line before it."""
    lead = () if change.old else _line_before(change, record)
    if not change.old and not lead:
        return change.line if change.line <= len(source.lines) + 1 else None
    wanted = (*lead, *change.old)
    places = [
        first + len(lead)
        for first in range(1, len(source.lines) - len(wanted) + 2)
        if all(source.line(at) == line for at, line in enumerate(wanted, first))
    ]
    return min(places, key=lambda line: abs(line - change.line), default=None)


def _line_before(change: Change, record: RepairRecord) -> tuple[str, ...]:
    inserted = "".join(f"\n+{line}" for line in change.new)
    head, found, _ = record.diff.replace("\r", "").partition(f"{inserted}\n")
    line = head.rpartition("\n")[2]
    return (line[1:],) if found and line.startswith(" ") and line.strip() else ()


def _text(change: Change, source: Source, line: int) -> str:
    text = "".join(f"{added}\n" for added in change.new)
    if line + len(change.old) <= len(source.lines) or source.text.endswith(("\n", "\r")) or not source.text:
        return text
    return text.removesuffix("\n") if change.old else "\n" + text.removesuffix("\n")
