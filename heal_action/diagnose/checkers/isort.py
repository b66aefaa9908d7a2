"""isort."""

from collections.abc import Iterator, Sequence

from heal_action.core.records import Finding
from heal_action.diagnose import formatters, linter_support, programs
from heal_action.diagnose.checkers import Check, Tool
from heal_action.diagnose.declared import Checker
from heal_action.diagnose.formatters import Formatter
from heal_action.diagnose.programs import Program
from heal_action.execute.session import Session
from heal_action.project.project import Project
from heal_action.project.source import Source

_FILES = {
    ".isort.cfg": "",
    "pyproject.toml": r"^\[tool\.isort]",
    **dict.fromkeys(("setup.cfg", "tox.ini"), r"^\[(tool:)?isort]"),
}


def _is_configured(project: Project) -> bool:
    return linter_support.configuration(project.root, _FILES) is not None


def _check(program: Program, sources: Sequence[Source]) -> Iterator[Finding]:
    formatter = Formatter("isort", program.argv, program, name_option="--filename", skipped=b"FileSkip", sorts=True)
    return formatters.check(program.session, formatter, sources)


def _run(session: Session, sources: Sequence[Source]) -> list[Finding]:
    return programs.on_files(session, CHECKER, sources, _check)


_DROPPED = "--(check|check-only|diff|df|color|verbose|jobs|stdout|interactive|recursive)|-[cvjd]|-rc|-df"
CHECKER = Checker("isort", _is_configured, _DROPPED, engine=formatters.NAME, optional=True)
TOOL = Tool(name="isort", is_set_up=CHECKER.is_set_up, checker=CHECKER)
CHECK = Check(formatters.NAME, ("lint",), _run, subtracts_baseline=False, tool=TOOL)
