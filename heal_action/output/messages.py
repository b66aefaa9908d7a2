"""The sentences that every output shares."""

from collections import Counter

from heal_action.core.report import ErrorRecord, RepairRecord, Report

_STOPS = {
    "no progress": "no further repair applies",
    "repeated state": "two fixes undo each other",
    "max rounds": "--max-rounds was reached",
    "max time": "--max-time was reached",
    "max attempts": "--max-attempts was reached",
    "diagnosis only": "--no-healing was given",
}


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def headline(report: Report) -> str:
    kinds = Counter("refactoring" if fix.family == "refactor" else "repair" for fix in report.fixes_applied)
    fixes = " and ".join(count(number, kind) for kind, number in kinds.items())
    # In CI the repairs are in a checkout of heal's own, not in anyone's branch.
    fate = (
        "verified, and taken back for the dry run"
        if report.dry_run
        else "verified"
        if report.use == "ci"
        else "applied"
    )
    done = f"{fixes} {fate}"
    suggested = [count(len(report.suggestions), "suggestion")] if report.suggestions else []
    if report.green and report.fixes_applied:
        state = "Green" if not report.healed else "Healed" if fate == "applied" else "Repairable"
        return f"{state}: {', '.join([done, *suggested])}."
    if report.green:
        return f"Healthy: {', '.join([*_checked(report), *suggested])}."
    problems = len(report.remaining)
    state = f"{count(problems, 'problem')} remain{'s' * (problems == 1)}" if problems else "not seen to pass"
    parts = [*([done] if report.fixes_applied else []), state, *suggested]
    return f"Still red: {', '.join(parts)}. Stopped because {_STOPS.get(report.stop_reason, report.stop_reason)}."


def _checked(report: Report) -> list[str]:
    passed = sum(command.before.passed for command in report.commands)
    parts = [f"{count(report.files_checked, 'file')} checked"] if report.use != "run" else []
    if passed:
        return [*parts, f"{count(passed, 'test')} passed"]
    return [*parts, f"{count(len(report.commands), 'command')} passed"] if report.commands else parts


def place(record: ErrorRecord | RepairRecord) -> str:
    if isinstance(record, ErrorRecord):
        return f"{record.path}:{record.line}" if record.path and record.line else record.path
    if not record.changes:
        return ""
    others = len({change.path for change in record.changes}) - 1
    return f"{record.changes[0].path}:{record.changes[0].line}" + (
        f" and {count(others, 'other file')}" if others else ""
    )


def problem(error: ErrorRecord) -> str:
    first_line = error.message.strip().partition("\n")[0][:300]
    return f"{error.error_type}: {first_line}" if first_line else error.error_type


def diff_lines(record: RepairRecord) -> list[str]:
    """Its diff without git's headers. A file is named only where there are several."""
    several = len({change.path for change in record.changes}) > 1
    lines: list[str] = []
    in_header = False
    for line in record.diff.replace("\r", "").split("\n")[:-1]:
        if line.startswith("diff --git "):
            in_header = True
        elif line.startswith("@@"):
            lines += [] if in_header else ["..."]
            in_header = False
        elif not in_header and not line.startswith("\\"):
            lines.append(line)
        elif several and line.startswith("+++ "):
            lines.append(line.removeprefix("+++ ").replace("b/", "", 1).rstrip())
    return lines
