"""The change that is under suspicion: the author's diff, or the earlier commit that broke the tests."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property

from heal_action.analysis.syntax_tree import line_range
from heal_action.core.memo import memoize
from heal_action.project import diffs
from heal_action.project.diffs import Hunk
from heal_action.project.git import GitError
from heal_action.project.project import Project, is_test
from heal_action.project.source import Source
from heal_action.search.lookups import definitions

MAX_FILES = 300
_PROSE = re.compile(r"\.(md|rst|txt|adoc)$|(^|/)(CHANGE|NEWS|HISTORY|RELEASE|README)[^/.]*$", re.IGNORECASE)


class SuspectChange:
    def __init__(
        self, project: Project, before: Mapping[str, Source | None], messages: str = "", commit: str = ""
    ) -> None:
        self._project = project
        self.before = before
        """Each changed file as it would stand without the change; None if it is new."""
        self.messages = messages
        self.commit = commit
        """Its short id and subject, if it was found by bisecting."""

    @classmethod
    def of(cls, project: Project) -> "SuspectChange":
        paths = [change.new for change in project.changes if change.new and is_relevant(change.new)][:MAX_FILES]
        messages, history = "", project.git_changes
        if project.git and history and history.base != history.head:
            with suppress(GitError):
                messages = project.git.text("log", "-n50", "--no-show-signature", "--format=%B", f"{history.base}..")
        return cls(project, {path: project.base_source(path) for path in paths if project.readable(path)}, messages)

    @cached_property
    def code(self) -> list[str]:
        """The changed Python files that are not tests."""
        return [path for path in self.before if path.endswith(".py") and not is_test(path)]

    @memoize
    def hunks(self, path: str) -> list[Hunk]:
        old = self.before.get(path)
        return diffs.hunks(old.lines if old else [], self._project.source(path).lines) if path in self.before else []

    def added(self, path: str) -> list[int]:
        return [line for hunk in self.hunks(path) for line in range(hunk.new_start + 1, hunk.new_end + 1)]

    def written(self, path: str) -> set[int]:
        """A deletion counts as the lines on both sides of it."""
        return {line for hunk in self.hunks(path) for line in lines_at(hunk)}

    @cached_property
    def prose(self) -> dict[str, str]:
        """What the change added to the documentation, by file."""
        paths = filter(_PROSE.search, self.before)
        return {path: "\n".join(map(self._project.source(path).line, self.added(path))) for path in paths}

    def wrote_test(self, test: str) -> bool:
        """Whether the change wrote or edited the test with this id."""
        path, _, name = test.partition("[")[0].replace("::", "\0", 1).partition("\0")
        if not name:  # unittest's ids are dotted.
            tests = filter(is_test, self.before)
            modules = {changed.removesuffix(".py").rpartition("/")[2]: changed for changed in tests}
            path, name = next((modules[part] for part in test.split(".") if part in modules), path), test
        if path not in self.before:
            return False
        definition = definitions(self._project.source(path)).get(re.split(r"::|\.", name)[-1])
        return not definition or any(line in line_range(definition) for line in self.added(path))


def is_relevant(path: str) -> bool:
    return path.endswith(".py") or bool(_PROSE.search(path))


def lines_at(hunk: Hunk) -> range:
    return range(hunk.new_start + 1, hunk.new_end + 1) or range(hunk.new_start, hunk.new_start + 2)
