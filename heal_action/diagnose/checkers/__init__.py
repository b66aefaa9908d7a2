"""Static checkers. Each module here defines one `CHECK`, and nothing else needs to name it.

A run that has no earlier result imports them all, so they import heavy things late.
"""

import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from importlib import import_module

from msgspec import Struct

from heal_action.core.errors import ToolError
from heal_action.core.records import Family, Finding
from heal_action.diagnose.declared import Checker
from heal_action.execute.session import Session
from heal_action.project.project import Project
from heal_action.project.source import Source


class Invocation(Struct, frozen=True):
    """A command of the user's that ran a tool and failed."""

    program: tuple[str, ...]
    """With its launcher, if it has one: `uv run ruff`."""
    arguments: tuple[str, ...]
    output: str


class SampleFault(Struct, frozen=True):
    """A fault that the checker must report in a scratch project, to pass `heal check`."""

    description: str
    family: Family
    code: str
    text: str
    configuration: Mapping[str, str] = {}
    """The names and text of the files that set the checker up."""


class Tool(Struct, frozen=True, kw_only=True):
    """The program behind a checker."""

    name: str
    is_set_up: Callable[[Project], bool]
    """The checker runs only if this holds, or if it `has_defaults`."""
    checker: Checker | None = None
    """Set for a tool of the plan, which decides instead when it runs and at which version."""
    read_command: Callable[[Session, Invocation], Iterable[Finding]] | None = None
    sample: SampleFault | None = None
    find: Callable[[Session], str | None] | None = None
    """Replaces the usual search for the program."""
    bundled: bool = False
    """It is installed with heal."""
    has_defaults: bool = False
    project_only: bool = False
    """Only the project's own copy will do, since its plugins and its imports are in that environment."""
    imports_project: bool = False
    """It can run the project's code, so `--no-run` skips it."""

    def locate(self, session: Session) -> str | None:
        if self.find:
            return self.find(session)
        return session.interpreter.tool(self.name) if self.project_only else session.find_tool(self.name)

    def command(self, session: Session) -> list[str]:
        """The start of every command line with which heal runs it."""
        if not (program := self.locate(session)):
            raise ToolError(f"{self.name} is set up but not installed, so it was skipped. Install it.")
        if self.imports_project and session.settings.no_run:
            raise ToolError(f"{self.name} can import project code, so with --no-run it was skipped.")
        return [program]

    def should_run(self, session: Session) -> bool:
        return bool(self.checker) or self.has_defaults or self.is_set_up(session.project)


class Check(Struct, frozen=True, eq=False):
    name: str
    """Also its findings' `source`, and its key in the `engines` setting. The formatters share one."""
    families: tuple[Family, ...]
    run: Callable[[Session, Sequence[Source]], Iterable[Finding]]
    """Called on a thread of its own. It may raise `ToolError`."""
    subtracts_baseline: bool = True
    """It is also given the old versions of files, which are not on disk, and what it finds there is not reported.

    Otherwise it must itself report only what the change introduced, and may do so in any file.
    """
    per_file: bool = True
    """A file's findings depend on that file alone, so after an edit only that file is checked again."""
    tool: Tool | None = None
    equivalent_codes: Callable[[str], Collection[str]] | None = None
    """Other checkers' codes for one of its own. Its finding is dropped where one of those is on the same line."""


def module_names() -> list[str]:
    files = (name for folder in __path__ for name in os.listdir(folder))
    return sorted(name.removesuffix(".py") for name in files if name.endswith(".py") and name[0] != "_")


def load(module_name: str) -> Check:
    check: Check = import_module(f"{__name__}.{module_name}").CHECK
    return check


def discover() -> list[Check]:
    return list(map(load, module_names()))
