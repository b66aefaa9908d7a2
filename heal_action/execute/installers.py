"""The command with which a project installs what it declares."""

import shlex
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from heal_action.core.records import Action
from heal_action.execute import tools
from heal_action.execute.session import Session
from heal_action.project.config_files import lookup
from heal_action.project.dependencies import Declaration, Declarations, has_uv_lock, normalised


class Install(NamedTuple):
    tool: str
    arguments: tuple[str, ...]
    """As a person would type them."""
    argv: tuple[str, ...] | None
    """Tied to the project's interpreter; None when the tool is not there."""

    def __str__(self) -> str:
        return f"{self.tool} {shlex.join(self.arguments)}"

    def action(self, session: Session) -> Action:
        # uv and Poetry would otherwise choose, or make, an environment by themselves.
        prefix = str(Path(session.interpreter.executable).parent.parent)
        variables = {"UV_PROJECT_ENVIRONMENT": prefix, "VIRTUAL_ENV": prefix}
        return Action(partial(tools.run, session, self.argv or (), variables))


def advice(session: Session, wanted: Declaration, install: Install) -> str:
    """What to tell a person: where the project has a lock file, the command of the tool that keeps it."""
    root = session.project.root
    if install.tool == "poetry" or install.arguments[0] == "sync" or wanted.entry:
        return str(install)
    if wanted.keys and has_uv_lock(session.project):
        return shlex.join(["uv", "sync", *_selection(wanted, "--group", "--extra")])
    if (root / "pdm.lock").exists():
        return shlex.join(["pdm", "install", *_selection(wanted, "--group", "--group")])
    return "pipenv install --dev" if (root / "Pipfile").exists() else str(install)


def refusal(session: Session, install: Install) -> str:
    """Why heal may not run it, if there is a reason."""
    if not session.policy.may_install:
        return "heal installs only under `heal run` and `heal ci`."
    if not session.interpreter.is_virtual:
        return f"heal installs only into a virtual environment, and {session.interpreter.executable} is not in one."
    return "" if install.argv else f"{install.tool} is not installed."


def for_declaration(session: Session, declared: Declarations, wanted: Declaration) -> Install:
    """It installs the whole group or file, since what is missing is seldom missing alone."""
    project, python = session.project, session.interpreter.executable
    if wanted.entry:
        return pip(session, ["-r", wanted.entry])
    is_poetry = (project.root / "poetry.lock").exists() or wanted.keys[:2] == ("tool", "poetry")
    if wanted.keys and is_poetry:
        arguments = ("install", "--no-root", *_selection(wanted, "--with", "--extras"))
        poetry = session.find_tool("poetry")
        return Install("poetry", arguments, (poetry, *arguments, "--no-interaction") if poetry else None)
    lock, uv = project.readable("uv.lock"), session.find_tool("uv")
    if wanted.keys and lock and f'name = "{wanted.name}"' in lock.text:
        arguments = ("sync", "--frozen", "--inexact", *_selection(wanted, "--group", "--extra"))
        return Install("uv", arguments, (uv, *arguments, "--no-install-project", "--python", python) if uv else None)
    # pip does not read these, and would fetch an unrelated package of the same name.
    if wanted.keys and any(key in lookup(project.pyproject, ("tool", "uv"), dict) for key in ("sources", "index")):
        selection = _selection(wanted, "--group", "--extra")
        return _uv_pip(session, uv, ["-r", wanted.path, *selection]) if uv else Install("uv", ("sync",), None)
    group = [found for found in declared.all if (found.path, found.keys) == (wanted.path, wanted.keys)]
    # A group may name the project's own extras, which must not come from an index.
    own_name = normalised(lookup(project.pyproject, ("project", "name"), str))
    return pip(session, [found.text for found in group if found.name != own_name])


def pip(session: Session, arguments: Sequence[str]) -> Install:
    """With uv where the project uses it, or where its environment has no pip."""
    interpreter, project = session.interpreter, session.project
    uses_uv = (project.root / "uv.lock").exists() or project.tool_table("uv") is not None
    has_pip = interpreter.has_module("pip")
    if (uses_uv or not has_pip) and (uv := session.find_tool("uv")):
        return _uv_pip(session, uv, arguments)
    argv = (interpreter.executable, "-m", "pip", "install", "--no-input", "--disable-pip-version-check", *arguments)
    return Install("pip", ("install", *arguments), argv if has_pip else None)


def _uv_pip(session: Session, uv: str, arguments: Sequence[str]) -> Install:
    words = ("pip", "install", *arguments)
    return Install("uv", words, (uv, *words, "--python", session.interpreter.executable))


def _selection(wanted: Declaration, group_flag: str, extra_flag: str) -> tuple[str, ...]:
    match wanted.keys:
        case ("dependency-groups", group) | ("tool", "poetry", "group", group, _):
            return group_flag, group
        case ("project", "optional-dependencies", extra):
            return extra_flag, extra
    return ()
