"""A test suite, and how each runner is started."""

from typing import NamedTuple

from heal_action.core.records import Command
from heal_action.execute.session import Session


class Suite(NamedTuple):
    package: str
    """The runner's, which must be installed; empty for unittest."""
    command: Command


def suite(session: Session, tool: str, *arguments: str, program: tuple[str, ...] = ()) -> Suite:
    """`tool` is a name from the plan of checks. `program` is a script that starts Django's runner."""
    python = session.interpreter.executable
    if tool == "pytest":
        cache = f"cache_dir={session.state.cache / 'pytest'}"
        return Suite("pytest", Command((python, "-m", "pytest", "-q", "-o", cache, *arguments), discovered=True))
    if tool == "unittest":
        return Suite("", Command((python, "-m", "unittest", *arguments), discovered=True))
    return Suite("django", Command((python, *(program or ("-m", "django", "test")), *arguments), discovered=True))
