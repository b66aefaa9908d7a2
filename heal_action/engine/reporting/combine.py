"""Makes one report from those of a monorepo's members."""

import re
from collections.abc import Sequence
from typing import Any

from msgspec.structs import asdict, replace

from heal_action.core.report import ErrorRecord, ModelUsage, RepairRecord, Report

_LISTS = (
    *("checks", "errors_classified", "fixes_applied", "suggestions"),
    *("recommendations", "advice", "notes", "commands", "metrics"),
)
_DIFF_HEADER = re.compile(r"^(diff --git |--- |\+\+\+ )\"?[ab]/.*", re.MULTILINE)


def combined(run_id: str, directory: str, reports: Sequence[tuple[str, Report]]) -> Report:
    """Each report comes with its folder within `directory`, where the paths of the result start."""
    moved = [_moved(report, folder) for folder, report in reports]
    worst = next((report for report in moved if not report.green), moved[0])
    usages = [report.model_usage for report in moved if report.model_usage]
    lists = {name: tuple(item for report in moved for item in getattr(report, name)) for name in _LISTS}
    return _changed(
        worst,
        **lists,
        run_id=run_id,
        directory=directory,
        started_at=moved[0].started_at,
        seconds=max(report.seconds for report in moved),
        healed=worst.green and any(report.healed for report in moved),
        attempts=sum(report.attempts for report in moved),
        files_checked=sum(report.files_checked for report in moved),
        suggestions_heal=bool(lists["suggestions"]) and all(each.green or each.suggestions_heal for each in moved),
        model_usage=_total(usages) if usages else None,
        packages={name: version for report in moved for name, version in report.packages.items()},
    )


def new_problems(report: Report, earlier: Sequence[Report]) -> Report:
    """What a second look at the same files adds."""
    known = {(each.directory + error.path, error.line) for each in earlier for error in each.remaining}
    errors = tuple(
        error
        for error in report.remaining
        if error.source == "references" and (report.directory + error.path, error.line) not in known
    )
    return _changed(
        _changed(report, **dict.fromkeys(_LISTS, ())),
        errors_classified=errors,
        checks=report.not_checked,
        notes=tuple(check.explanation for check in report.not_checked),
        files_checked=0,
        final_status="failed_unfixable" if errors else "success",
        stop_reason="no progress" if errors else "green",
    )


def _changed(report: Report, **fields: Any) -> Report:
    """Unlike `replace`, it works out the verdict again."""
    return Report(**asdict(report) | fields)


def _moved(report: Report, folder: str) -> Report:
    if not (name := folder.rstrip("/")):
        return report

    def error(record: ErrorRecord) -> ErrorRecord:
        return replace(record, path=folder + record.path if record.path else name)

    def repair(record: RepairRecord) -> RepairRecord:
        changes = tuple(replace(change, path=folder + change.path) for change in record.changes)
        diff = _DIFF_HEADER.sub(lambda line: re.sub(r' "?[ab]/', lambda side: side[0] + folder, line[0]), record.diff)
        return replace(record, changes=changes, diff=diff)

    checks = tuple(replace(check, project=name) for check in report.checks)
    return _changed(
        report,
        checks=checks,
        errors_classified=tuple(map(error, report.errors_classified)),
        advice=tuple(map(error, report.advice)),
        fixes_applied=tuple(map(repair, report.fixes_applied)),
        suggestions=tuple(map(repair, report.suggestions)),
        recommendations=tuple(f"{name}: {text}" for text in report.recommendations),
        notes=(
            *(check.explanation for check in checks if not check.ran),
            *(f"{name}: {note}" for note in report.other_notes),
        ),
        metrics=tuple(replace(metric, name=f"{metric.name} in {name}") for metric in report.metrics),
    )


def _total(usages: Sequence[ModelUsage]) -> ModelUsage:
    costs = [usage.cost_usd for usage in usages if usage.cost_usd is not None]
    counts = (sum(getattr(usage, name) for usage in usages) for name in ("calls", "input_tokens", "output_tokens"))
    calls, tokens_in, tokens_out = counts
    return ModelUsage(usages[0].model, calls, tokens_in, tokens_out, sum(costs) if costs else None)
