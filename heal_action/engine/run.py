"""The start of a run: take the lock, undo what a killed run left, and ask git what changed."""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from heal_action.core.records import Command
from heal_action.core.settings import Scope, Settings
from heal_action.core.threads import Background
from heal_action.engine.result import Result
from heal_action.project.project import Project
from heal_action.state.folder import State

if TYPE_CHECKING:
    from heal_action.execute.session import Session
    from heal_action.execute.standby import Standby
    from heal_action.repair import Repairer


def heal(
    scope: Scope,
    settings: Settings,
    root: Path,
    *,
    plan: "Callable[[Session], Sequence[Command]] | None" = None,
    repairers: "Sequence[Repairer] | None" = None,
    progress: Callable[[str], None] | None = None,
    standby: "Standby | None" = None,
) -> Result:
    """`plan` gives the commands that must pass, and `repairers` those to ask, in place of the usual ones."""
    Background(partial(import_module, "heal_action.engine.projects")).begin()  # While git works.
    project = Project(root, scope, settings.exclude, settings.checks)
    state = State.of(root, project.git)
    with state.lock(settings.max_time, partial(_wait, standby)):
        recovered = _recover(state)
        project.cache = state.cache_for(root)
        if project.git_changes:
            project.git_changes.read_ahead(staged=scope.staged, jobs=settings.jobs)
        from heal_action.engine.projects import Projects

        return Projects(project, settings, state, plan, progress, standby).heal(repairers, recovered)


def _wait(standby: "Standby | None") -> None:
    print("heal: waiting for another run", file=sys.stderr)
    if standby:  # That run may install something.
        standby.close()


def _recover(state: State) -> list[str]:
    if not any(state.pending.iterdir()):
        return []
    from heal_action.state.journal import recover

    return recover(state)
