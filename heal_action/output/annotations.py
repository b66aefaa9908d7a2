"""A report as GitHub workflow commands, which the runner shows beside the code."""

from typing import Literal

from heal_action.core.report import ErrorRecord, Report

Level = Literal["error", "warning", "notice"]

# The runner drops whatever exceeds these.
MAX_PER_LEVEL = 10
MAX_MESSAGE = 4000


def render(report: Report) -> str:
    repaired: Level = "error" if report.is_pending else "notice"
    by_level: dict[Level, list[ErrorRecord]] = {"error": list(report.remaining), "warning": [], "notice": []}
    by_level[repaired] += [error for error in report.errors_classified if error.fix_success]
    by_level["notice"] += report.advice
    lines = []
    for level, errors in by_level.items():
        shown = errors if len(errors) <= MAX_PER_LEVEL else errors[: MAX_PER_LEVEL - 1]
        lines += [_annotation(level, error, report) for error in shown]
        if len(shown) < len(errors):
            lines.append(command(level, f"{len(errors) - len(shown)} more are in the summary.", title="heal"))
    return "".join(f"{line}\n" for line in lines)


def command(level: Level, message: str, **properties: str) -> str:
    """One line, in which nothing in `message` or `properties` can start another command."""
    listed = ",".join(
        f"{name}={_escaped(value).replace(':', '%3A').replace(',', '%2C')}" for name, value in properties.items()
    )
    return f"::{level}{' ' if listed else ''}{listed}::{_escaped(message[:MAX_MESSAGE])}"


def describe(error: ErrorRecord, report: Report) -> str:
    """A fault and what to do about it, in plain text."""
    remedies = [
        f"{label}: {repair.summary}. {repair.proof.detail}".strip()
        for label, repairs in (("Repair", report.fixes_applied), ("Suggestion", report.suggestions))
        for repair in repairs
        if error.id and repair.error_id == error.id
    ]
    parts = dict.fromkeys([error.message, error.cause, *remedies, error.advice])
    return "\n".join(filter(None, parts)) or error.error_type


def _annotation(level: Level, error: ErrorRecord, report: Report) -> str:
    place = {"file": report.directory + error.path} if error.path else {}
    if place and error.line > 0:
        place["line"] = str(error.line)
    return command(level, describe(error, report), **place, title=f"heal: {error.error_type}"[:200])


def _escaped(text: str) -> str:
    # The runner finds the old `##[command]` form anywhere in a line.
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A").replace("##[", "## [")
