"""Finds the project's own Python."""

import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from heal_action.core.errors import HealError
from heal_action.core.settings import Settings
from heal_action.execute import process
from heal_action.execute.environment import hook_environment, project_environment, search_path


def of_project(root: Path, settings: Settings) -> str | None:
    return at_hand(root, settings) or _first_python(_managed_environments(root, settings))


def at_hand(root: Path, settings: Settings) -> str | None:
    """The project's, if no other program must be asked for it."""
    return _configured(settings.python, root) if settings.python else _first_python(_plain_environments(root))


def _configured(name: str, root: Path) -> str:
    # Never resolved: a virtual environment's python is a symlink out of it.
    for path in (Path(name).expanduser().absolute(), root / name):
        if found := _python_in(path) or (shutil.which(str(path)) if path.is_file() else None):
            return os.path.abspath(found)
    if found := shutil.which(name, path=search_path()):
        return found
    raise HealError(f"There is no Python at `{name}`. Correct --python, or `python` in the settings.")


def _python_in(environment: Path) -> str | None:
    names = ("bin/python", "Scripts/python.exe", "python.exe")
    return next((str(environment / name) for name in names if (environment / name).is_file()), None)


def _first_python(environments: Iterable[Path]) -> str | None:
    own = hook_environment()
    return next((found for each in environments if (found := _python_in(each)) and each.resolve() != own), None)


def on_path() -> str | None:
    found = (shutil.which(name, path=search_path()) for name in ("python", "python3"))
    return next((program for program in found if program and not _is_store_alias(program)), None)


def _is_store_alias(program: str) -> bool:
    """Until the Store's Python is installed, Windows has a program of that name which only offers to install it."""
    if Path(program).parent.name.lower() != "windowsapps":
        return False
    return process.run([program, "-c", "0"], Path.cwd(), dict(os.environ), process.Limits(20)).status != 0


def _plain_environments(root: Path) -> Iterator[Path]:
    yield from (root / ".venv", root / "venv")
    if name := os.environ.get("UV_PROJECT_ENVIRONMENT"):
        yield root / name
    for folder in root.parents if not (root / ".git").exists() else ():
        if (folder / "uv.lock").exists() or (folder / ".git").exists():  # A workspace shares one environment.
            yield folder / ".venv"
            break
    if name := os.environ.get("VIRTUAL_ENV"):
        yield Path(name)
        # pre-commit overwrites the variable, but the environment that was active still leads `PATH`.
        if (python := on_path()) and (Path(python).parent.parent / "pyvenv.cfg").is_file():
            yield Path(python).parent.parent


def _managed_environments(root: Path, settings: Settings) -> Iterator[Path]:
    if (root / "poetry.lock").exists() and (poetry := shutil.which("poetry", path=search_path())):
        asked = process.run([poetry, "env", "info", "--path"], root, project_environment(settings), process.Limits(20))
        if asked.status == 0:
            yield Path(os.fsdecode(asked.stdout).strip())
    # conda activates its base in every shell, so that says nothing about the project.
    if (name := os.environ.get("CONDA_PREFIX")) and os.environ.get("CONDA_DEFAULT_ENV") != "base":
        yield Path(name)
