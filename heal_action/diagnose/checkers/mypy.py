"""mypy, where the project sets it up."""

from collections.abc import Iterator, Sequence
from typing import Any

from heal_action.core.errors import ToolError
from heal_action.core.records import Finding
from heal_action.diagnose.checkers import Check
from heal_action.execute.session import Session
from heal_action.project.project import Project
from heal_action.project.source import Source


def configuration(project: Project) -> dict[str, Any] | None:
    """The project's global mypy options; None if it does not set mypy up."""
    for name in ("mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg"):
        if name == "pyproject.toml":
            if (table := project.tool_table("mypy")) is not None:
                return table
        elif (file := project.root / name).is_file() and "[mypy]" in (text := file.read_text(errors="replace")):
            import configparser

            parser = configparser.RawConfigParser(strict=False)
            try:
                parser.read_string(text.removeprefix("\ufeff"))
                return dict(parser["mypy"])
            except (configparser.Error, KeyError):
                raise ToolError(f"{name} is not a valid INI file, so types were not checked. Correct it.") from None
    return None


def _run(session: Session, sources: Sequence[Source]) -> Iterator[Finding]:
    if sources and (options := configuration(session.project)) is not None:
        from heal_action.diagnose import mypy_tool

        yield from mypy_tool.check(session, sources, options)


CHECK = Check("mypy", ("types",), _run, per_file=False)
