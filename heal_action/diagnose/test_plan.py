"""Decides what must pass: the configured commands, or else the project's tests."""

from collections.abc import Collection

from heal_action.core.records import Command
from heal_action.diagnose import upgrades
from heal_action.execute.command_line import split
from heal_action.execute.session import Session
from heal_action.execute.suitability import set_aside_unfit_python
from heal_action.project.project import is_test


def plan(session: Session, paths: Collection[str]) -> tuple[Command, ...]:
    """The commands that verify a change to `paths`."""
    settings, project = session.settings, session.project
    set_aside_unfit_python(session)
    if settings.no_run:
        return ()
    scripts = _scripts(session, paths)
    if settings.run:
        return (*(Command(split(line)) for line in settings.run), *scripts)
    # A repository of scripts is verified by running them.
    has_no_tests = scripts and not any(map(is_test, project.python_files))
    if has_no_tests or not (paths or settings.junit or project.scope.everything or session.policy.tests_everything):
        return scripts
    from heal_action.diagnose.suites import suites

    return (*suites(session), *scripts, *upgrades.commands(session))


def _scripts(session: Session, paths: Collection[str]) -> tuple[Command, ...]:
    if not any(script.idempotent for script in session.settings.scripts.values()):
        return ()
    from heal_action.diagnose import affected_scripts

    return tuple(affected_scripts.commands(session, paths))
