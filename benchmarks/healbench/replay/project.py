"""What a replay needs to know of a project, and reading that from a TOML file."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class Project:
    name: str
    clone: Path
    checks: dict[str, str]
    """Shell commands by name, run in this order. A name up to its first hyphen chooses the fault."""
    python: str = ".venv/bin/python"
    """Relative to the clone."""
    revisions: str = "HEAD"
    green: int = 25
    """How many commits that pass their own checks are wanted."""
    limit: int = 50
    """How many commits may be tried to find them."""
    setup: str = ""
    """A shell command that runs after each checkout, such as `uv sync --frozen`."""
    source: str = ""
    """The module that gets the lint, format, type and import faults."""
    test: str = ""
    """A test module; the failing test goes beside it."""
    faults: dict[str, str] = field(default_factory=dict)
    """By check name, a shell command that breaks it, in place of the built-in fault."""
    seeded: list[str] = field(default_factory=list)
    """For `healbench.selection`: git pathspecs of the files that get faults. Each is chosen equally often."""
    testmon: str = ""
    """For the same: the command that runs the tests under pytest-testmon."""


def load(path: Path) -> Project:
    """The file's keys are the fields of `Project`; `clone` is relative to the file."""
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        if "clone" in table:
            table["clone"] = (path.parent / table["clone"]).resolve()
        return Project(**{"name": path.stem} | table)
    except (OSError, ValueError, TypeError) as error:
        raise SystemExit(f"{path}: {error}") from None
