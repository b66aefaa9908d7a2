"""`heal apply`: verify the last run's suggestions again, and apply them."""

import argparse
from pathlib import Path

from msgspec.structs import replace

from heal_action.core.errors import HealError
from heal_action.core.settings import Mode
from heal_action.engine import run, suggestions
from heal_action.output import finish, terminal
from heal_action.project import settings_file
from heal_action.project.git import Git
from heal_action.state import healing_log
from heal_action.state.folder import State, whole_run


def configure(parser: argparse.ArgumentParser) -> None:
    """It has no options: the run that made the suggestions decides how they are verified."""


def execute(arguments: argparse.Namespace) -> int:
    root = settings_file.find_root(Path.cwd())
    git = Git.discover(root)
    state = State.of(root, git)
    last = next((entry.run_id for entry in reversed(list(healing_log.entries(state))) if entry.report), None)
    saved = suggestions.load(state.runs / whole_run(last)) if last else None
    if not saved:
        raise HealError("The last run made no suggestions. There is nothing to apply.")
    root = git.top / saved.directory if git else root
    flags = {name: tuple(value) if isinstance(value, list) else value for name, value in saved.flags.items()}
    settings = replace(settings_file.load(settings_file.locate(root)), **flags, apply_suggestions=True)
    settings = replace(settings, mode=Mode.SCRIPT if saved.commands else Mode.FIX)
    plan = (lambda session: saved.commands) if saved.commands else None
    repairers = suggestions.repairers(saved.suggestions)
    with terminal.progress(enabled=not saved.commands) as progress:
        result = run.heal(saved.scope, settings, root, plan=plan, repairers=repairers, progress=progress)
    finish.store(result, settings)
    finish.show(result.report, settings)
    if not result.report.fixes_applied:
        print("The suggestions no longer fit, because the files have changed. Run `heal` for fresh ones.")
    return result.report.exit_status
