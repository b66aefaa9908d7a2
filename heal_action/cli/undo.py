"""`heal undo`: revert a run's edits."""

import argparse
import sys
from pathlib import Path

from heal_action.core.errors import HealError
from heal_action.output.messages import count
from heal_action.project import settings_file
from heal_action.project.git import Git
from heal_action.state import healing_log
from heal_action.state.folder import State
from heal_action.state.journal import Journal, recover

LOCK_WAIT_SECONDS = 600


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", nargs="?", help="a run's id or correlation id; by default the last run that kept an edit")


def execute(arguments: argparse.Namespace) -> int:
    root = settings_file.find_root(Path.cwd())
    state = State.of(root, Git.discover(root))
    with state.lock(LOCK_WAIT_SECONDS):
        recovered = recover(state)
        for note in recovered:
            print(f"heal: {note}")
        if recovered and not arguments.id:
            return 0
        journal = _journal_to_undo(state, arguments.id)
        problems = journal.take_back()
        healing_log.record_undo(state, journal.folder.name)
    for problem in problems:
        print(f"heal: {problem}", file=sys.stderr)
    print(f"heal: Undid run {journal.folder.name}: {count(len(journal.edited) - len(problems), 'file')} restored.")
    return 1 if problems else 0


def _journal_to_undo(state: State, name: str | None) -> Journal:
    reports = (entry.report for entry in healing_log.entries(state) if entry.report)
    named = {report.run_id for report in reports if report.correlation_id == name}
    for folder in state.run_folders():
        if not name or folder.name == name or folder.name in named:
            journal = Journal.open(state, folder)
            if journal.status == "kept" and journal.edited:
                return journal
    which = f"Run {name} has no" if name else "There are no"
    raise HealError(f"{which} edits to undo. `heal history` lists the runs.")
