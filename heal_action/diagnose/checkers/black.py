"""black, unless the project formats with ruff."""

from collections.abc import Iterator, Sequence

from heal_action.core.records import Finding
from heal_action.diagnose import formatters
from heal_action.diagnose.checkers import Check, Invocation, Tool, ruff_format
from heal_action.diagnose.formatters import Formatter
from heal_action.execute.session import Session
from heal_action.project.checks import plan_of
from heal_action.project.project import Project
from heal_action.project.source import Source


def _is_set_up(project: Project) -> bool:
    is_run = plan_of(project).of("black")
    return bool(is_run or project.tool_table("black") is not None) and not ruff_format.TOOL.is_set_up(project)


def _run(session: Session, sources: Sequence[Source]) -> Iterator[Finding]:
    return formatters.check(session, Formatter("black", [*TOOL.command(session), "--quiet"]), sources)


def _read_command(session: Session, invocation: Invocation) -> Iterator[Finding]:
    arguments = [word for word in invocation.arguments if word not in ("--check", "--diff", "--quiet", "-q")]
    return formatters.check_as_given(session, Formatter("black", invocation.program), arguments)


TOOL = Tool(name="black", is_set_up=_is_set_up, read_command=_read_command)
CHECK = Check(formatters.NAME, ("lint",), _run, subtracts_baseline=False, tool=TOOL)
