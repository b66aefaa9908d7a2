"""`heal upgrade`: one run, with the new releases in temporary folders that come first on the import path."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement

from heal_action.core.errors import HealError
from heal_action.core.records import Command
from heal_action.core.settings import Scope, Settings
from heal_action.diagnose import test_plan
from heal_action.diagnose.upgrades.requested import requested
from heal_action.engine import run
from heal_action.engine.result import Result
from heal_action.execute.releases import Release, downloads, installed
from heal_action.execute.session import Session
from heal_action.project.dependencies import PYPROJECT, Declarations, normalised


def upgrade(packages: Sequence[str], settings: Settings, root: Path, progress: Callable[[str], None] | None) -> Result:
    return run.heal(Scope(), settings, root, plan=partial(_plan, list(map(_parsed, packages))), progress=progress)


def _parsed(text: str) -> Requirement:
    try:
        if not (wanted := Requirement(text)).url:
            return wanted
    except InvalidRequirement:
        pass
    raise HealError(f"`{text}` is not a package. Give its name, or its name and version, as in `django==5.2`.")


def _plan(wanted: Sequence[Requirement], session: Session) -> Sequence[Command]:
    if not session.interpreter.found:
        raise HealError("The project's Python was not found. Activate its environment, or pass --python.")
    releases = [_download(session, each) for each in wanted]
    requested(session).extend(releases)
    session.interpreter = session.interpreter.with_overlay([release.folder for release in releases])
    _refuse_conflicts(session, releases)
    return test_plan.plan(session, [PYPROJECT])


def _download(session: Session, wanted: Requirement) -> Release:
    name, store = normalised(wanted.name), downloads(session)
    if name not in installed(session):
        raise HealError(f"{wanted.name} is not installed for {session.interpreter.executable}. Check the name.")
    if not Declarations(session.project).of([name]):
        raise HealError(f"The project does not list {wanted.name}. Add it, or upgrade the package that needs it.")
    if not (release := store.get(name, str(wanted.specifier))):
        raise HealError(f"{wanted} could not be downloaded. {store.problems.get(name, '')}".rstrip())
    return release


def _refuse_conflicts(session: Session, releases: Sequence[Release]) -> None:
    """No installer would give the user what heal had tried."""
    now = installed(session)
    for other in now.values():
        for needed in other.requirements(session.interpreter.version):
            new = next((each for each in releases if each.name == normalised(needed.name)), None)
            if new and not needed.specifier.contains(new.version, prereleases=True):
                both = " ".join([*(each.name for each in releases), other.name])
                if not downloads(session).obstacle(other.name):  # Or it is the project itself.
                    raise HealError(f"{other} needs {needed}. Upgrade them together: `heal upgrade {both}`.")
