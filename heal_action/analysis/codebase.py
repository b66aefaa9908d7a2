"""The project's symbols as they stand (`now`) and at the base commit (`before`), and a word search over its files."""

import ast
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property

from heal_action.analysis.inference import Class, Symbols
from heal_action.analysis.module_paths import Layout
from heal_action.analysis.scopes import scopes_of
from heal_action.core.errors import UnreadableError
from heal_action.core.memo import memoize
from heal_action.project.git_changes import Changes
from heal_action.project.project import Project
from heal_action.project.source import MAX_FILE_BYTES, PYTHON_SUFFIXES, Source, words_in

MAX_MERGED_FILES = 200


class Codebase:
    """It sees repairs as they are made, so one instance serves a whole run."""

    def __init__(self, project: Project, against: Changes | None = None) -> None:
        """`against` takes the place of the base commit."""
        self.project, self._git_changes = project, against or project.git_changes
        listed = against.files if against else project.changes
        self.changes = changes = [change for change in listed if change.paths[0].endswith(PYTHON_SUFFIXES)]
        self.moves = {change.old: change.new for change in changes if change.old}
        """By the path that each changed file had: where it is now, or None if it was deleted."""
        self._old_paths = {change.new: change.old for change in changes if change.new}
        self._mentions: dict[str, list[str]] = {}

    @cached_property
    def _layouts(self) -> tuple[Layout, Layout]:
        files = self.project.python_files
        now = Layout(files)
        if all(old == new for old, new in (*self.moves.items(), *self._old_paths.items())):
            return now, now
        return now, Layout({*(path for path in files if path not in self._old_paths), *self.moves})

    @cached_property
    def now(self) -> Symbols:
        return Symbols(self._layouts[0], self.project.readable, self._layouts[1])

    @cached_property
    def before(self) -> Symbols:
        return Symbols(self._layouts[1], self._base)

    def old_path(self, path: str) -> str | None:
        """None for a new file."""
        return self._old_paths.get(path, path)

    def earlier(self, source: Source) -> Source | None:
        """The base commit's version of a file."""
        old = self.old_path(source.path)
        return self._base(old) if old else None

    @memoize
    def _base(self, path: str) -> Source | None:
        with suppress(UnreadableError):
            if path not in self.moves or not self._git_changes:
                return self.project.original(path)
            if self._git_changes is self.project.git_changes and self.moves[path] == path:
                return self.project.base_source(path)  # So that it is parsed once.
            if (data := self._git_changes.base_bytes(path)) is not None:
                return Source(path, data)
        return None

    def mentions(self, words: Collection[str]) -> dict[str, list[str]]:
        """The files that held each word when it was first asked for. One pass over the files serves all the words."""
        if fresh := {word for word in words if word not in self._mentions}:
            self._mentions.update(self._search(fresh))
        return {word: self._mentions[word] for word in words}

    def mentioning(self, words: Collection[str]) -> Iterator[Source]:
        """The Python files that hold any of the words."""
        paths = {path for found in self.mentions(words).values() for path in found}
        return filter(None, (self.project.readable(path) for path in sorted(paths)))

    def editable(self, words: Collection[str]) -> Iterator[Source]:
        """`mentioning`, without the files that the user excludes."""
        return (source for source in self.mentioning(words) if self.project.must_follow_changes(source.path))

    def classes_named(self, name: str) -> Iterator[Class]:
        for source in self.mentioning([name]):
            yield from (Class(source, node) for node in scopes_of(source).all(ast.ClassDef) if node.name == name)

    def _search(self, words: set[str]) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {word: [] for word in words}
        needles = {word.encode(): word for word in words}
        # The word comes first in each pattern, so that the search is for a literal.
        patterns = {needle: re.compile(rb"%b(?!\w)(?<!\w%b)" % ((re.escape(needle),) * 2)) for needle in needles}
        for path in self.project.python_files:
            data = self.bytes_on_disk(path)
            likely = needles.keys() if len(needles) < 50 else needles.keys() & words_in(data)
            for needle in likely:
                if needle in data and patterns[needle].search(data):
                    found[needles[needle]].append(path)
        return found

    def bytes_on_disk(self, path: str) -> bytes:
        """Without keeping the file in memory."""
        try:
            with open(f"{self.project.root}/{path}", "rb") as file:
                return file.read(MAX_FILE_BYTES)
        except OSError:
            return b""


@memoize
def codebase_of(project: Project) -> Codebase:
    return Codebase(project)


@memoize
def merge_sides(project: Project) -> list[Codebase]:
    """Seen from one parent of a merge, the other's work is a change that the first one's code may not follow."""
    git_changes = project.git_changes
    parents = git_changes.merge_parents if git_changes else ()
    others = (git_changes.against(commit) for commit in parents if git_changes and commit != git_changes.base)
    sides = (Codebase(project, other) for other in others)
    return [side for side in sides if len(side.changes) <= MAX_MERGED_FILES]
