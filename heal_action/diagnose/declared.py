"""Which runs of a checker the project asks for: those in the plan, or the one that its settings imply."""

import re
from collections.abc import Callable, Iterator
from typing import Literal

from msgspec import Struct

from heal_action.core.memo import memoize
from heal_action.project.checks import DeclaredCheck, Origin, plan_of
from heal_action.project.checks.files import Files
from heal_action.project.checks.steps import CONDITIONAL, EXPRESSION, NOT_RECOGNISED, Step, split_options, values
from heal_action.project.checks.tools import TOOLS
from heal_action.project.checks.versions import version_of
from heal_action.project.project import Project

IMPLIED = Origin("its settings")
_PLAN_TOOLS = {tool.name: tool for tool in TOOLS}


class Checker(Struct, frozen=True, eq=False):
    """What the shared code needs to know about a tool of the plan."""

    tool: str
    """Its name in the plan."""
    is_configured: Callable[[Project], bool]
    dropped: str
    """A pattern for the options that make it write files or print differently."""
    reads: Literal["nothing", "plugins", "packages", "imports"] = "nothing"
    """What in its own environment changes its answer. Only `packages` can be read from another environment."""
    engine: str = ""
    optional: bool = False
    """Its settings are often there for an editor, so they imply a check only if the project has it installed."""
    required_version: Callable[[Project], str] = lambda project: ""

    @property
    def name(self) -> str:
        return self.tool.removesuffix("-check").replace("-", " ")

    def is_set_up(self, project: Project) -> bool:
        """Whether the project's own environment should have it."""
        return any(not (check.isolated or (self.optional and is_implied(check))) for check in checks_of(project, self))

    def options(self, check: DeclaredCheck) -> list[str]:
        kept = (group for group in _groups(check) if not re.fullmatch(self.dropped, group[0].partition("=")[0]))
        return [word for group in kept for word in group]


def is_implied(check: DeclaredCheck) -> bool:
    return check.origin == IMPLIED


@memoize
def checks_of(project: Project, checker: Checker) -> list[DeclaredCheck]:
    plan, tool = plan_of(project), _PLAN_TOOLS[checker.tool]
    if (declared := plan.of(tool.name)) or plan.overridden:
        return declared
    # CI that heal can read has the last word, unless it runs this very tool in a way that heal cannot follow.
    is_unclear = any(each.tool == tool.name and each.reason in (CONDITIONAL, EXPRESSION) for each in plan.left_out)
    unknown = (re.split(r"[\s=,/]", each.command)[1:] for each in plan.left_out if each.reason == NOT_RECOGNISED)
    is_unclear = is_unclear or any(tool.name in arguments for arguments in unknown)
    has_rival = tool.kind == "format" and plan.of("ruff-format", "black") and tool.name != "isort"
    if (plan.has_ci and not is_unclear) or has_rival or not checker.is_configured(project):
        return []
    command = tuple(tool.commands.partition(",")[0].split())
    version = version_of(_files(project), command[0], Step(IMPLIED, folder=project.prefix.rstrip("/") or "."), ())
    return [DeclaredCheck(tool.name, tool.kind, command, IMPLIED, version=version, prefix=project.prefix)]


def option_values(check: DeclaredCheck, *names: str) -> list[str]:
    return list(values(_groups(check), *names))


def version_ranges(project: Project, package: str) -> Iterator[str]:
    """Such as `>=0.5,<0.6`, from the project's lists of requirements."""
    files = _files(project)
    for path in files.find(
        project.prefix.rstrip("/") or ".", "pyproject.toml", "*requirements*.txt", "requirements/*.txt"
    ):
        yield from re.findall(rf"""(?m)(?:^|["']){package} *((?:[<>~=!]=?\ *\d[\w.*]*,? *)+)""", files.text(path))


def _groups(check: DeclaredCheck) -> list[tuple[str, ...]]:
    return split_options(check.options, _PLAN_TOOLS[check.tool].valued.split())[0]


def _files(project: Project) -> Files:
    return Files(project.git.top if project.git else project.root)
