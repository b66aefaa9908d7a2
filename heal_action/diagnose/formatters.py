"""The project's formatter, ruff or black: which it uses, and what it would change."""

import re
from collections.abc import Sequence

from heal_action.core.errors import ToolError
from heal_action.core.kinds import Kind
from heal_action.core.records import Edit, Finding, Severity
from heal_action.diagnose import ruff_tool
from heal_action.execute.session import Session
from heal_action.project.diffs import edits_between
from heal_action.project.project import Project
from heal_action.project.source import Source

CODE = "format"


def in_use(project: Project) -> str | None:
    configuration = ruff_tool.configuration(project) or ""
    if re.search(r"^\s*\[(tool\.ruff\.)?format]", configuration, re.MULTILINE):
        return "ruff"
    if re.search(r"\bruff[ -]format\b", project.check_recipes):
        return "ruff"
    if project.tool_table("black") is not None or re.search(
        r"id: *black\b|\bblack +(--check|\.)", project.check_recipes
    ):
        return "black"
    return None


def command(session: Session, formatter: str) -> list[str]:
    if formatter == "ruff":
        return [ruff_tool.executable(session), "format", "--force-exclude", "--no-cache"]
    if black := session.find_tool("black"):
        return [black, "--quiet"]
    raise ToolError("The project uses black, which was not found, so formatting was not checked. Install black.")


def edits(session: Session, argv: Sequence[str], source: Source) -> tuple[Edit, ...]:
    """What the formatter would change; nothing if it cannot read the file."""
    # black decodes by the file's coding line, and ruff takes only UTF-8.
    is_black = "format" not in argv
    stdin = source.data if is_black else source.text.encode()
    done = session.run_tool([*argv, f"--stdin-filename={source.path}", "-"], stdin=stdin, engine=CODE)
    if done.status or not done.stdout or done.stdout == stdin:
        return ()
    return edits_between(source, Source(source.path, done.stdout).text if is_black else done.stdout.decode())


def finding(source: Source, formatter: str, fix: Sequence[Edit]) -> Finding:
    message = f"not formatted as {formatter} would"
    line, _ = source.position(fix[0].start)
    return Finding(
        CODE,
        CODE,
        message,
        Severity.MEDIUM,
        "lint",
        source.path,
        line,
        fix=tuple(fix),
        fix_is_safe=True,
        kind=Kind.UNFORMATTED,
    )
