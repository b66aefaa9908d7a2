"""ruff's formatter."""

import re
from collections.abc import Iterator, Sequence

from heal_action.core.records import Finding
from heal_action.diagnose import formatters, programs, ruff_tool
from heal_action.diagnose.checkers import Check, Invocation, Tool
from heal_action.diagnose.declared import Checker
from heal_action.diagnose.formatters import Formatter
from heal_action.diagnose.programs import Program
from heal_action.execute.session import Session
from heal_action.project.project import Project
from heal_action.project.source import Source


def _is_configured(project: Project) -> bool:
    return bool(re.search(r"^\s*\[(tool\.ruff\.)?format]", ruff_tool.configuration(project) or "", re.MULTILINE))


def _check(program: Program, sources: Sequence[Source]) -> Iterator[Finding]:
    formatter = Formatter("ruff", [*program.argv, "--force-exclude", "--no-cache"], program, utf8_only=True)
    return formatters.check(program.session, formatter, ruff_tool.included(program, sources))


def _run(session: Session, sources: Sequence[Source]) -> list[Finding]:
    return programs.on_files(session, CHECKER, sources, _check)


def _read_command(session: Session, invocation: Invocation) -> Iterator[Finding]:
    if "format" in (arguments := ruff_tool.without_output_options(invocation.arguments)):
        arguments.remove("format")
        formatter = Formatter("ruff", [*invocation.program, "format"], utf8_only=True)
        yield from formatters.check_as_given(session, formatter, arguments)


CHECKER = Checker(
    "ruff-format",
    _is_configured,
    ruff_tool.DROPPED,
    engine=formatters.NAME,
    required_version=ruff_tool.required_version,
)
TOOL = Tool(name="ruff", is_set_up=CHECKER.is_set_up, checker=CHECKER, read_command=_read_command)
CHECK = Check(formatters.NAME, ("lint",), _run, subtracts_baseline=False, tool=TOOL)
