"""Past runs and their statistics as plain tables, a row a line, so that they can be piped."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from heal_action.core.report import Report
from heal_action.output.messages import count
from heal_action.state.statistics import Statistics

OUTCOMES = ("healthy", "not-checked", "healed", "suggested", "failed", "dry-run", "undone")


def outcome(report: Report, undone_runs: Collection[str]) -> str:
    if report.run_id in undone_runs:
        return "undone"
    if report.dry_run and report.fixes_applied:
        return "dry-run"
    if report.green:
        return "healed" if report.healed or report.fixes_applied else "not-checked" if report.not_checked else "healthy"
    return "suggested" if report.suggestions else "failed"


def paths(report: Report) -> list[str]:
    """The files that it repaired, then those with a fault."""
    edited = (change.path for record in (*report.fixes_applied, *report.suggestions) for change in record.changes)
    return list(dict.fromkeys(filter(None, [*edited, *(error.path for error in report.errors_classified)])))


def runs_table(reports: Sequence[Report], undone_runs: Collection[str], limit: int | None) -> str:
    """Newest first."""
    rows = [
        (
            report.run_id,
            _minute(report),
            report.use,
            outcome(report, undone_runs),
            len(report.fixes_applied),
            len(report.remaining),
            _first_of(paths(report)),
        )
        for report in reports[::-1][:limit]
    ]
    table = _table(("Run", "Started (UTC)", "Mode", "Outcome", "Repairs", "Problems", "Files"), rows)
    hidden = len(reports) - len(rows)
    return table + (f"\nAnd {count(hidden, 'earlier run')}; --limit 0 shows all." if hidden else "")


def heading(report: Report, ended: str, folder: Path) -> str:
    named = f" ({report.correlation_id})" if report.correlation_id != report.run_id else ""
    commit = f" on {report.head[:10]}" if report.head else ""
    first = f"Run {report.run_id}{named}: {ended}, {_minute(report)} UTC{commit}, {report.seconds:.1f} s"
    return _printable(first) + (f"\nIts logs and patches are in {folder}\n" if folder.is_dir() else "\n")


def statistics_tables(found: Statistics, limit: int | None) -> str:
    faults = [(row.error_type, row.count, row.repaired, row.last_seen[:10]) for row in found.faults]
    repairers = [
        (row.repairer, row.applied, row.suggested, row.rejected, row.undone, f"{row.success_rate:.0%}")
        for row in found.repairers
    ]
    files = [(row.path, row.faults, f"{row.score:.2f}") for row in found.files]
    tables = (
        _table(("Most common faults", "Seen", "Repaired", "Last seen"), faults[:limit]),
        _table(("Repairer", "Applied", "Suggested", "Rejected", "Undone", "Success"), repairers[:limit]),
        _table(("Most likely to break next", "Faults", "Score"), files[:limit]),
    )
    return "\n\n".join([f"{count(found.runs, 'run')}.", *filter(None, tables)])


def _minute(report: Report) -> str:
    return report.started_at[:16].replace("T", " ")


def _first_of(names: Sequence[str]) -> str:
    return f"{names[0]} and {len(names) - 1} more" if len(names) > 1 else "".join(names)


def _table(titles: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Empty without rows."""
    cells = [titles, *([_printable(str(cell)) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip() for row in cells)
    return "\n".join(lines) if len(cells) > 1 else ""


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else "\ufffd" for character in text)
