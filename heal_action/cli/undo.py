"""`heal undo`: revert a run's edits."""

import argparse
import sys
from itertools import groupby
from pathlib import Path

from heal_action.core.errors import HealError
from heal_action.output.messages import count
from heal_action.project import settings_file
from heal_action.project.git import Git
from heal_action.state import healing_log
from heal_action.state.folder import State, whole_run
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
        journals, problems = _journals_to_undo(state, arguments.id), []
        for journal in journals:
            problems += journal.take_back()
            healing_log.record_undo(state, journal.folder.name)
    for problem in problems:
        print(f"heal: {problem}", file=sys.stderr)
    restored = sum(len(journal.edited) for journal in journals) - len(problems)
    print(f"heal: Undid run {whole_run(journals[0].folder.name)}: {count(restored, 'file')} restored.")
    return 1 if problems else 0


def _journals_to_undo(state: State, name: str | None) -> list[Journal]:
    """Of one run, which in a monorepo has one for each project. The latest comes first."""
    reports = (entry.report for entry in healing_log.entries(state) if entry.report)
    named = {report.run_id for report in reports if report.correlation_id == name}
    for run_id, folders in groupby(state.run_folders(), lambda folder: whole_run(folder.name)):
        wanted = (folder for folder in folders if not name or name in (run_id, folder.name) or folder.name in named)
        journals = (Journal.open(state, folder) for folder in wanted)
        if kept := [journal for journal in journals if journal.status == "kept" and journal.edited]:
            return kept
    which = f"Run {name} has no" if name else "There are no"
    raise HealError(f"{which} edits to undo. `heal history` lists the runs.")
