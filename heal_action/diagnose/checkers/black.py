"""black, unless the project formats with ruff."""

import re
from collections.abc import Iterator, Sequence

from heal_action.core.records import Finding
from heal_action.diagnose import formatters, programs
from heal_action.diagnose.checkers import Check, Invocation, Tool, ruff_format
from heal_action.diagnose.declared import Checker, checks_of, option_values
from heal_action.diagnose.formatters import Formatter
from heal_action.diagnose.programs import Program
from heal_action.execute.session import Session
from heal_action.project.config_files import lookup, read_toml
from heal_action.project.project import Project
from heal_action.project.source import Source

_SEARCH_DEFAULTS = {"include": r"\.pyi?$", "exclude": r"/(\.?venv|_?build|dist|\.eggs|\.[nt]ox)/", "extend-exclude": ""}


def _is_configured(project: Project) -> bool:
    return project.tool_table("black") is not None and not checks_of(project, ruff_format.CHECKER)


def _is_found(program: Program, path: str) -> bool:
    """black applies these settings only to the files that it finds in a folder."""
    if programs.is_named(program.check, path):
        return True
    file = program.folder / [*option_values(program.check, "--config"), "pyproject.toml"][0]
    table = {key.replace("_", "-"): value for key, value in lookup(read_toml(file), ["tool", "black"], dict).items()}
    for key, default in _SEARCH_DEFAULTS.items():
        pattern = [*option_values(program.check, f"--{key}"), str(table.get(key, default))][0]
        flags = re.VERBOSE if "\n" in pattern else 0
        if pattern and bool(re.search(pattern, f"/{program.check.local(path)}", flags)) != (key == "include"):
            return False
    return True


def _required_version(project: Project) -> str:
    release = str((project.tool_table("black") or {}).get("required-version", ""))
    return f"{release}.*" if release.isdigit() else release


def _check(program: Program, sources: Sequence[Source]) -> Iterator[Finding]:
    found = [source for source in sources if _is_found(program, source.path)]
    return formatters.check(program.session, Formatter("black", program.argv, program), found)


def _run(session: Session, sources: Sequence[Source]) -> list[Finding]:
    return programs.on_files(session, CHECKER, sources, _check)


def _read_command(session: Session, invocation: Invocation) -> Iterator[Finding]:
    arguments = [word for word in invocation.arguments if word not in ("--check", "--diff", "--quiet", "-q")]
    return formatters.check_as_given(session, Formatter("black", invocation.program), arguments)


CHECKER = Checker(
    "black",
    _is_configured,
    "--(check|diff|color|verbose)|-v",
    engine=formatters.NAME,
    required_version=_required_version,
)
TOOL = Tool(name="black", is_set_up=CHECKER.is_set_up, checker=CHECKER, read_command=_read_command)
CHECK = Check(formatters.NAME, ("lint",), _run, subtracts_baseline=False, tool=TOOL)
