"""Runs an installer or a remedy, and turns its failure into a sentence."""

import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from heal_action.core.errors import ToolError
from heal_action.execute import process
from heal_action.execute.command_line import split
from heal_action.execute.session import Session


def run(
    session: Session,
    argv: Sequence[str],
    variables: Mapping[str, str] | None = None,
    folder: Path | None = None,
    *,
    seconds: float = math.inf,
    doing: str = "",
) -> None:
    """By default at the project's root. Raises `ToolError` unless it succeeds."""
    name = " ".join([Path(argv[0]).name, *argv[1:3]])
    session.log.doing("repair", "run", doing or f"Running {name}")
    environment = {**session.interpreter.environment, **(variables or {})}
    limits = process.Limits(min(seconds, session.budget.remaining))
    done = process.run(argv, folder or session.project.root, environment, limits)
    session.log.write("repair", "ran", f"{' '.join(argv)}\n{session.redact(done.output)[-5000:]}")
    session.budget.check()
    if done.killed:
        raise ToolError(f"`{name}` was stopped after {seconds:g} s.")
    if done.status:
        lines = [line.strip() for line in session.redact(done.output).splitlines() if line.strip()]
        errors = [line for line in lines if re.search(r"(?i)\berror\b|×|╰─▶|cause:", line)][:2] or lines[-1:]
        raise ToolError(f"`{name}` failed with status {done.status}: {' '.join(errors)[:400]}".rstrip(": "))


def run_line(session: Session, line: str) -> None:
    """A command line from the settings, in which `python` means the project's."""
    program, *arguments = split(line)
    run(session, [session.interpreter.executable if program in ("python", "python3") else program, *arguments])
