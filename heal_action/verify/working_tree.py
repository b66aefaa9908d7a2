"""The working tree, as the judge changes it. Every write goes through the journal."""

import sys
from collections.abc import Iterable

from heal_action.core.records import Action
from heal_action.execute.session import Session
from heal_action.project.source import Source
from heal_action.state.journal import Journal
from heal_action.verify.trial import Tree


class WorkingTree:
    def __init__(self, session: Session, journal: Journal) -> None:
        self._session, self._project = session, session.project
        self.journal = journal
        self.tree: dict[str, Source] = {}

    def write(self, tree: Tree) -> None:
        """Makes the files on disk hold `tree`, and all others what they held at the start."""
        project = self._project
        for path in sorted({*self.tree, *tree}):
            current, wanted = project.source(path), tree.get(path) or project.original(path)
            if current.data != wanted.data:
                self._warn_if_uncommitted(path)
                self.journal.write(path, current.data, wanted.data)
            project.was_written(wanted)
            self.tree[path] = wanted
        self.tree = dict(tree)

    def _warn_if_uncommitted(self, path: str) -> None:
        """Other uses are meant for uncommitted work; someone who runs a script may have forgotten theirs."""
        is_first_write = self.journal.backup_of(path) is None
        if (
            self._session.policy.runs_script
            and is_first_write
            and any(each.new == path for each in self._project.changes)
        ):
            warning = f"{path} has uncommitted changes. heal keeps a copy before it edits, and `heal undo` restores it."
            print(f"heal: {warning}", file=sys.stderr)
            self._session.log.write("verify", "warning", warning, "WARNING")

    def perform(self, action: Action) -> None:
        """Takes what the action wrote into `tree`, even if it failed half way."""
        sources = [source for path in action.writes if (source := self._project.readable(path))]
        for source in sources:
            self.journal.protect(source.path, self._project.original(source.path).data)
        try:
            action.perform()
        finally:
            self._adopt(sources)

    def _adopt(self, sources: Iterable[Source]) -> None:
        for source in sources:
            file = self._project.root / source.path
            if file.exists() and (data := file.read_bytes()) != source.data:
                self.journal.record(source.path, data)
                self.tree[source.path] = Source(source.path, data)
                self._project.was_written(self.tree[source.path])
