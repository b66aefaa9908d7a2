"""A failing `ruff check`, `ruff format --check`, `black --check` or `mypy` is read as its findings."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from heal_action.core.errors import HealError
from heal_action.core.records import CommandRun, Finding, Severity
from heal_action.diagnose import formatters, mypy_tool, ruff_tool
from heal_action.execute.session import Session

_CHECKERS = ("ruff", "black", "mypy")
_LAUNCHERS = re.compile(r"python[\d.]*|uvx?|poetry|pdm|hatch|pipenv|run|-.*")
_OUTPUT_OPTIONS = re.compile(r"--(check|diff|fix|fix-only|unsafe-fixes|statistics|no-cache|no-fix|quiet)|-q")
_MYPY_ERROR = re.compile(r"^(.+?):(\d+)(?::\d+)*: error: (.*?)(?:  \[([\w-]+)])?\r?$", re.MULTILINE)


def findings(session: Session, run: CommandRun) -> list[Finding]:
    """Empty for any other command, and when the checker's complaint cannot be read."""
    argv = run.command.argv
    words = [Path(word).stem if word[:1] != "-" else word for word in argv]
    at = next((at for at, word in enumerate(words) if not _LAUNCHERS.fullmatch(word)), 0)
    if words[at] not in _CHECKERS or run.command.cwd != "." or run.killed:
        return []
    program = [session.find_tool(words[at]) or argv[0]] if at == 0 else list(argv[: at + 1])
    arguments = _without_output_options(argv[at + 1 :])
    try:
        if words[at] == "mypy":
            found = list(_mypy(session, run.output))
        elif arguments[:1] == ["check"]:
            found = list(_ruff_check(session, [*program, "check", *ruff_tool.READ_ONLY, *arguments[1:]]))
        else:
            found = list(_formatter(session, words[at], program, arguments))
    except HealError:
        return []
    return [replace(finding, command=run.command) for finding in found]


def _without_output_options(arguments: Sequence[str]) -> list[str]:
    return [
        word
        for previous, word in zip(["", *arguments], arguments, strict=False)
        if not (_OUTPUT_OPTIONS.fullmatch(word) or word.startswith("--output-") or previous == "--output-format")
    ]


def _ruff_check(session: Session, argv: Sequence[str]) -> Iterator[Finding]:
    broken = set()
    for item in ruff_tool.answer(session, argv):
        if not (path := session.project.relative(item["filename"])):
            continue
        source = session.project.source(path)
        finding = ruff_tool.finding(source, item)
        if finding.code != "invalid-syntax" or source.tree:
            # A notebook's positions are within a cell.
            yield finding if source.is_python else replace(finding, fix=())
        elif path not in broken:
            broken.add(path)
            yield replace(finding, severity=Severity.CRITICAL, family="syntax")


def _formatter(session: Session, name: str, program: list[str], arguments: list[str]) -> Iterator[Finding]:
    project = session.project
    diff = session.run_tool([*program, *arguments, "--diff"], engine=formatters.CODE).stdout.decode(errors="replace")
    options = [
        word
        for previous, word in zip(["", *arguments], arguments, strict=False)
        if word == "format" or previous == "--config" or not (project.root / word).exists()
    ]
    for listed in dict.fromkeys(re.findall(r"^--- ([^\t\r\n]+)", diff, re.MULTILINE)):
        source = project.readable(project.relative(listed) or "")
        if source and (fix := formatters.edits(session, [*program, *options], source)):
            yield formatters.finding(source, name, fix)


def _mypy(session: Session, output: str) -> Iterator[Finding]:
    for listed, line, message, code in _MYPY_ERROR.findall(output):
        if path := session.project.relative(listed):
            notes = re.findall(rf"(?m)^{re.escape(listed)}:{line}(?::\d+)*: note: (.*)", output)
            kind, facts = mypy_tool.classify(code, "\n".join([message, *notes]))
            finding = Finding("mypy", code or "mypy", message, Severity.MEDIUM, "types", path, int(line))
            yield replace(finding, kind=kind, facts=facts)
