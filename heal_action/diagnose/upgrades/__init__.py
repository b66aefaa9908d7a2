"""Packages that were upgraded, what they removed, and what they say to use instead.

This module is on every run's path. The others are imported once a command fails or a list of versions has changed.
"""

from collections.abc import Sequence

from heal_action.core.records import Command, CommandRun, Finding
from heal_action.execute.session import Session
from heal_action.project.dependencies import LISTS_VERSIONS


def _may_be_wanted(session: Session) -> bool:
    listed = [each.new for each in session.project.changes if each.new and LISTS_VERSIONS.search(each.new)]
    return bool(session.interpreter.overlay or (listed and not set(listed).isdisjoint(session.project.touched)))


def commands(session: Session) -> Sequence[Command]:
    """Those that must also pass, because the change upgrades their tool."""
    if session.policy.in_hook or not session.interpreter.found or not _may_be_wanted(session):
        return ()
    from heal_action.diagnose.upgrades import checkers

    return tuple(checkers.commands(session))


def identify(session: Session, runs: Sequence[CommandRun]) -> bool:
    """Whether any package is known to have been upgraded. `suspects.upgrades` then lists them."""
    has_sign = not all(run.ok for run in runs) or _may_be_wanted(session)
    if not has_sign or session.settings.no_run or not session.interpreter.found:
        return False
    from heal_action.diagnose.upgrades import suspects

    return suspects.identify(session, runs)


def findings(session: Session) -> list[Finding]:
    """The uses, in the whole project, of what the upgrades removed, and the requirements that lag behind."""
    from heal_action.diagnose.upgrades import removed_uses, requested

    return [*(removed_uses.findings(session) if session.settings.wants("drift") else ()), *requested.findings(session)]
