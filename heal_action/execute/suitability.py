"""Whether the Python that was found can stand for the project's."""

import re
import sys
from contextlib import suppress
from pathlib import Path

from heal_action.execute.interpreter import Interpreter
from heal_action.execute.session import Session
from heal_action.project.dependencies import Declarations
from heal_action.project.requires_python import oldest_python


def set_aside_unfit_python(session: Session) -> None:
    """One that is too old would reject good syntax, and one without the project's packages good imports."""
    python = session.interpreter
    if not python.found:
        return
    oldest = oldest_python(session.project)
    if oldest and oldest > (3, 9) and (version := _version(python)) < oldest:
        python.set_aside(f"{python.executable} is Python {_dotted(version)}, and the project needs {_dotted(oldest)}")
    elif python.is_fallback and not session.policy.may_install and _is_bare(session):
        python.set_aside(f"{python.executable} has none of the project's packages")


def why_syntax_is_unknown(session: Session) -> str:
    """Empty unless heal's own Python stands in, and is older than the project allows."""
    oldest = None if session.interpreter.found else oldest_python(session.project)
    is_too_old = oldest and sys.version_info[:2] < oldest
    return f"no Python {_dotted(oldest)} or later was found to compile with" if oldest and is_too_old else ""


def _version(python: Interpreter) -> tuple[int, int]:
    """Read from the environment's own record if it has one, which is quicker than asking."""
    with suppress(OSError):
        text = (Path(python.executable).parent.parent / "pyvenv.cfg").read_text(errors="replace")
        if found := re.search(r"^version(?:_info)? *= *(\d+)\.(\d+)", text, re.MULTILINE):
            return int(found[1]), int(found[2])
    return python.version


def _is_bare(session: Session) -> bool:
    python = session.interpreter
    if python.is_virtual and python.has_module("pytest"):
        return False  # Someone made it for running tests.
    declared = [each for each in Declarations(session.project).all if each.is_main and each.applies(python.version)]
    # Installers bring a few packages of their own.
    wanted = {each.name for each in declared} - {"pip", "setuptools", "wheel", "packaging"}
    return bool(wanted) and wanted.isdisjoint(python.packages())


def _dotted(version: tuple[int, int]) -> str:
    return f"{version[0]}.{version[1]}"
