"""Turns a command's run into findings: one for each distinct way in which it failed."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from heal_action.core.errors import HealError
from heal_action.core.kinds import Kind
from heal_action.core.lazy_regex import lazy_regex
from heal_action.core.records import CommandRun, Failure, Family, Finding, Severity
from heal_action.diagnose import exception_kinds
from heal_action.diagnose.checkers import Invocation, discover
from heal_action.execute.runner import display
from heal_action.execute.session import Session

SOURCE = "run"
WARNING_SOURCE = "warning"
LAST_LINES = 5
IMPORT_ERRORS = ("ImportError", "ModuleNotFoundError")
NAME_ERRORS = ("NameError", "AttributeError", *IMPORT_ERRORS)
_LAUNCHERS = lazy_regex(r"python[\d.]*|uvx?|poetry|pdm|hatch|pipenv|run|-.*")


def findings(session: Session, run: CommandRun) -> list[Finding]:
    found = list(_warnings(session, run))
    if run.ok:
        return found
    return [*found, *(_checker_findings(session, run) or _failures(run))]


def _failures(run: CommandRun) -> list[Finding]:
    if not run.failures:
        ending = [line.strip() for line in run.output.strip().splitlines()[-LAST_LINES:]] or [""]
        error_line = next((line for line in reversed(ending) if "error" in line.lower()), ending[-1])[:300]
        message = f"`{display(run.command)}` exited with status {run.status}" + f": {error_line}" * bool(error_line)
        kind, facts = exception_kinds.classify("CommandFailed", message)
        finding = Finding(SOURCE, "CommandFailed", message, Severity.HIGH, "logic", command=run.command)
        return [replace(finding, kind=kind, facts=facts)]
    first: dict[tuple[str, int], Finding] = {}
    tests = defaultdict(list)
    for test, failure in run.failures.items():
        finding = _finding(run, exception_kinds.classified(failure))
        # One assertion that fails for many inputs is one finding.
        key = finding.key if finding.name or not finding.path else f"{finding.code}|{finding.path}", finding.line
        first.setdefault(key, finding)
        tests[key].append(test)
    return [replace(finding, tests=tuple(filter(None, tests[key]))) for key, finding in first.items()]


def _finding(run: CommandRun, failure: Failure) -> Finding:
    place = failure.place
    does_not_compile = place is not None and place.function == "<compile>"
    is_about_a_name = failure.exception in NAME_ERRORS or bool(failure.name)
    family: Family = "syntax" if does_not_compile else "names" if is_about_a_name else "logic"
    return Finding(
        SOURCE,
        failure.exception,
        failure.message,
        Severity.CRITICAL if does_not_compile or failure.exception in IMPORT_ERRORS else Severity.HIGH,
        family,
        place.path if place else "",
        place.line if place else 0,
        name=failure.name,
        failure=failure,
        command=run.command,
        kind=failure.kind,
        facts=failure.facts,
    )


def _warnings(session: Session, run: CommandRun) -> Iterator[Finding]:
    """Only those on changed lines, or all of them with `--all`."""
    project = session.project
    checked = set(project.checked) if run.warnings and session.settings.uses("warnings") else set()
    for warning in run.warnings:
        path, line = warning.path, warning.line
        if (
            path in checked
            and project.readable(path)
            and (project.scope.everything or line in project.changed_lines(path))
        ):
            kind, facts = exception_kinds.classify(warning.category, warning.message)
            family: Family = "drift" if kind is Kind.DEPRECATION else "logic"
            if session.settings.wants(family):
                finding = Finding(WARNING_SOURCE, warning.category, warning.message, Severity.LOW, family, path, line)
                yield replace(finding, command=run.command, kind=kind, facts=facts)


def _checker_findings(session: Session, run: CommandRun) -> list[Finding]:
    """If the command runs a checker, that checker's adapter reads it. Empty if not, or if it cannot be read."""
    if run.command.cwd != "." or run.killed:
        return []
    argv = run.command.argv
    words = [Path(word).stem if word[:1] != "-" else word for word in argv]
    at = next((at for at, word in enumerate(words) if not _LAUNCHERS.fullmatch(word)), 0)
    for tool in (check.tool for check in discover()):
        if tool and tool.name == words[at] and tool.read_command:
            program = (session.find_tool(tool.name) or argv[0],) if at == 0 else argv[: at + 1]
            with suppress(HealError):
                if found := list(tool.read_command(session, Invocation(program, argv[at + 1 :], run.output))):
                    return [replace(finding, command=run.command) for finding in found]
    return []
