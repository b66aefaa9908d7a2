"""`heal apply`: put the last run's suggestions before the judge again, and keep them."""

import argparse
from pathlib import Path

from msgspec.structs import replace

from heal_action.core.errors import HealError
from heal_action.core.records import Command
from heal_action.core.settings import Mode
from heal_action.engine import run, suggestions
from heal_action.execute.session import Session
from heal_action.output import finish, terminal
from heal_action.project import settings_file
from heal_action.project.git import Git
from heal_action.state import healing_log
from heal_action.state.folder import State


def configure(parser: argparse.ArgumentParser) -> None:
    """It has no options: the run that made the suggestions decides how they are verified."""


def execute(arguments: argparse.Namespace) -> int:
    root = settings_file.find_root(Path.cwd())
    git = Git.discover(root)
    state = State.of(root, git)
    last = next((entry.run_id for entry in reversed(list(healing_log.entries(state))) if entry.report), None)
    saved = suggestions.load(state.runs / last) if last else None
    if not saved:
        raise HealError("The last run made no suggestions. Run `heal` first.")
    settings = replace(
        settings_file.load(settings_file.locate(git.top / saved.directory if git else root)),
        **saved.flags,
        apply_suggestions=True,
        mode=Mode.SCRIPT if saved.commands else Mode.FIX,
    )

    def same_commands(session: Session) -> tuple[Command, ...]:
        return saved.commands

    with terminal.progress(wanted=not saved.commands) as progress:
        result = run.heal(
            saved.scope,
            settings,
            git.top / saved.directory if git else root,
            plan=same_commands if saved.commands else None,
            repairers=suggestions.repairers(saved.suggestions),
            progress=progress,
        )
    finish.store(result, settings)
    finish.show(result, settings)
    if not result.report.fixes_applied:
        print("The suggestions no longer fit, because the files have changed. Run `heal` for fresh ones.")
    return result.report.exit_status
