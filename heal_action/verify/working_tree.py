"""The working tree, as the judge changes it. Every write goes through the journal."""

import sys

from heal_action.diagnose import fixers
from heal_action.execute.session import Session
from heal_action.state.journal import Journal
from heal_action.verify.trial import Tree

MANY_FILES = 8


class WorkingTree:
    def __init__(self, session: Session, journal: Journal) -> None:
        self.session = session
        self.journal = journal
        self._edited: set[str] = set()

    def write(self, tree: Tree) -> None:
        """Makes the files on disk hold `tree`, and all others what they held at the start."""
        project = self.session.project
        self._edited |= tree.keys()
        writes = {path: (project.version(path), tree.get(path) or project.original(path)) for path in self._edited}
        if len(writes) > MANY_FILES:
            pairs = ((current.content, wanted.content) for current, wanted in writes.values())
            self.journal.store_ahead(data for pair in pairs if pair[0] != pair[1] for data in pair)
        for path, (current, wanted) in sorted(writes.items()):
            if current.content != wanted.content:
                self._warn_if_uncommitted(path)
                self.journal.write(path, current.content, wanted.content, wanted.mode)
            project.was_written(wanted)
        self._edited = set(tree)
        fixers.note_tree(self.session, tree)

    def confirm(self) -> None:
        """Raises `StopError` if someone has saved over a repair. Data files are the commands' to rewrite."""
        for path in sorted(self._edited):
            if self.session.project.version(path).is_python:
                self.journal.confirm(path)

    def _warn_if_uncommitted(self, path: str) -> None:
        """The other commands are meant for uncommitted work; someone who runs a script may have forgotten theirs."""
        session = self.session
        is_first_write = session.policy.runs_script and self.journal.backup_of(path) is None
        if is_first_write and any(change.new == path for change in session.project.changes):
            warning = f"{path} has uncommitted changes. heal keeps a copy before it edits, and `heal undo` restores it."
            print(f"heal: {warning}", file=sys.stderr)
            session.log.write("verify", "warning", warning, "WARNING")
