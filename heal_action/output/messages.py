"""The sentences that every output shares."""

from heal_action.core.report import TESTS, Attempt, ErrorRecord, RepairRecord, Report

_STOP_REASONS = {
    "repeated state": "Stopped because repairs undo each other, or leave a new lint finding.",
    "max rounds": "Stopped at the --max-rounds limit.",
    "max time": "Stopped at the --max-time limit.",
    "max attempts": "Stopped at the --max-attempts limit.",
    "diagnosis only": "No repair was tried, because of --no-healing.",
}


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def fix_counts(report: Report) -> str:
    """Such as "1 repair and 2 refactorings"."""
    refactorings = sum(fix.family == "refactor" for fix in report.fixes_applied)
    numbers = {"repair": len(report.fixes_applied) - refactorings, "refactoring": refactorings}
    return " and ".join(count(number, noun) for noun, number in numbers.items() if number)


def headline(report: Report) -> str:
    pending = report.is_pending
    verb = "verified but not applied (dry run)" if report.dry_run else "verified" if pending else "applied"
    parts = [f"{fix_counts(report)} {verb}"] if report.fixes_applied else []
    if not report.green and (problems := len(report.remaining)):
        verdict = "Broken"
        parts.append(f"{count(problems, 'problem')} remain{'s' * (problems == 1)}")
    elif not report.green:
        verdict = "Not verified"
        parts.append("no passing run")
    elif report.verdict == "not checked":
        verdict = "Not checked"
        in_part = {check.label for check in report.not_checked} & {check.label for check in report.checks if check.ran}
        parts.insert(0, f"{_missing(report)} did not run{' in full' * bool(in_part)}")
    elif report.fixes_applied:
        verdict = "Passing" if not report.healed else "Fix available" if pending else "Healed"
    else:
        verdict, parts = "Healthy", _checked(report)
    if report.suggestions:
        parts.append(count(len(report.suggestions), "suggestion"))
    return f"{verdict}: {', '.join(parts)}. {_STOP_REASONS.get(report.stop_reason, '')}".rstrip()


def _missing(report: Report) -> str:
    return _and([check.label for check in report.not_checked])


def _and(names: list[str]) -> str:
    *others, last = dict.fromkeys(names)
    return f"{', '.join(others)} and {last}" if others else last


def what_ran(report: Report) -> str:
    """Such as "Ran ruff and mypy. No tests ran." It also names what could not run, if the headline does not."""
    ran = [check for check in report.checks if check.ran and not check.cached]
    earlier = [check.label if check.name == TESTS else check.name for check in report.checks if check.cached]
    names = [check.name for check in ran if check.name != TESTS]
    names = names or ["static checks"] * bool(report.files_checked and report.use != "run" and not earlier)
    tests = [check.label + f" ({check.detail})" * bool(check.detail) for check in ran if check.name == TESTS]
    names += tests or [f"`{record.command[:60]}`" for record in report.commands if not record.cached]
    if not any(check.name == TESTS for check in report.checks):
        earlier += [f"`{record.command[:60]}`" for record in report.commands if record.cached]
    sentences = [f"Ran {_and(names)}."] if names else [] if earlier else ["Nothing ran."]
    if earlier:
        sentences.append(f"Not run again, having passed on the same files: {_and(earlier)}.")
    if (names or earlier) and not (tests or report.commands or report.tests_could_not_run):
        sentences.append("No tests ran.")
    if report.not_checked and report.verdict == "broken":
        sentences.append(f"Not checked: {_missing(report)}.")
    return " ".join(sentences)


def _checked(report: Report) -> list[str]:
    passed = sum(command.before.passed for command in report.commands)
    parts = [f"{count(report.files_checked, 'file')} checked"] if report.use != "run" else []
    if passed:
        return [*parts, f"{count(passed, 'test')} passed"]
    has_tests = parts and any(check.name == TESTS for check in report.checks)  # They passed earlier.
    return [*parts, f"{count(len(report.commands), 'command')} passed"] if report.commands and not has_tests else parts


def place(record: ErrorRecord | RepairRecord) -> str:
    if isinstance(record, ErrorRecord):
        return f"{record.path}:{record.line}" if record.path and record.line else record.path
    if not record.changes:
        return ""
    others = len({change.path for change in record.changes}) - 1
    more = f" and {count(others, 'other file')}" if others else ""
    return f"{record.changes[0].path}:{record.changes[0].line}{more}"


def problem(error: ErrorRecord) -> str:
    first_line = error.message.strip().partition("\n")[0][:300]
    return f"{error.error_type}: {first_line}" if first_line else error.error_type


def rejection(attempt: Attempt) -> str:
    return f"Tried: {attempt.summary} (rejected: {attempt.objection})"


def suggestions_outcome(report: Report) -> str:
    return " With them, all checks pass." if report.suggestions_heal and not report.green else ""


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
