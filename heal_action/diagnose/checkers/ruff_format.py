"""ruff's formatter."""

import re
from collections.abc import Iterator, Sequence

from heal_action.core.records import Finding
from heal_action.diagnose import formatters, ruff_tool
from heal_action.diagnose.checkers import Check, Invocation, Tool
from heal_action.diagnose.formatters import Formatter
from heal_action.execute.session import Session
from heal_action.project.checks import plan_of
from heal_action.project.project import Project
from heal_action.project.source import Source


def _is_set_up(project: Project) -> bool:
    has_section = re.search(r"^\s*\[(tool\.ruff\.)?format]", ruff_tool.configuration(project) or "", re.MULTILINE)
    return bool(has_section or plan_of(project).of("ruff-format"))


def _run(session: Session, sources: Sequence[Source]) -> Iterator[Finding]:
    argv = [*TOOL.command(session), "format", "--force-exclude", "--no-cache"]
    return formatters.check(session, Formatter("ruff", argv, utf8_only=True), sources)


def _read_command(session: Session, invocation: Invocation) -> Iterator[Finding]:
    if "format" in (arguments := ruff_tool.without_output_options(invocation.arguments)):
        arguments.remove("format")
        formatter = Formatter("ruff", [*invocation.program, "format"], utf8_only=True)
        yield from formatters.check_as_given(session, formatter, arguments)


TOOL = Tool(name="ruff", is_set_up=_is_set_up, read_command=_read_command)
CHECK = Check(formatters.NAME, ("lint",), _run, subtracts_baseline=False, tool=TOOL)
