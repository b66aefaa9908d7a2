"""Packages that were upgraded, what they removed, and what they say to use instead.

This module is on every run's path. The others are imported once a command fails or a list of versions has changed.
"""

from collections.abc import Sequence

from heal_action.core.records import CommandRun, Finding
from heal_action.execute.session import Session
from heal_action.project.dependencies import LISTS_VERSIONS


def identify(session: Session, runs: Sequence[CommandRun]) -> bool:
    """Whether any package is known to have been upgraded. `suspects.upgrades` then lists them."""
    touched = set(session.project.touched)
    is_listed = any(change.new in touched and LISTS_VERSIONS.search(change.new) for change in session.project.changes)
    has_sign = is_listed or session.interpreter.overlay or not all(run.ok for run in runs)
    if not has_sign or session.settings.no_run or not session.interpreter.found:
        return False
    from heal_action.diagnose.upgrades import suspects

    return suspects.identify(session, runs)


def findings(session: Session) -> list[Finding]:
    """The uses, in the whole project, of what the upgrades removed, and the requirements that lag behind."""
    from heal_action.diagnose.upgrades import removed_uses, requested

    return [*(removed_uses.findings(session) if session.settings.wants("drift") else ()), *requested.findings(session)]
