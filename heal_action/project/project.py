"""The project as one run sees it: its files, what changed, and what is in scope."""

import os
import re
import stat
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from heal_action.core.errors import HealError, UnreadableError
from heal_action.core.memo import memoize
from heal_action.core.settings import CheckSetting, Scope
from heal_action.project import diffs, globs, not_source
from heal_action.project.config_files import ROOT_MARKERS, lookup, read_toml
from heal_action.project.git import Git
from heal_action.project.git_changes import FEW_FILES, Changes, FileChange
from heal_action.project.source import MAX_FILE_BYTES, PYTHON_SUFFIXES, Source, read_start, too_large

_TEST_FILE = re.compile(r"(^|/)(tests?/|(test_[^/]*|[^/]*_tests?|tests?|conftest)\.py$)")
_FOREIGN_FOLDERS = frozenset({"__pycache__", "node_modules", "site-packages", "build", "dist"})


def is_test(path: str) -> bool:
    return bool(_TEST_FILE.search(path))


class Project:
    def __init__(
        self, root: Path, scope: Scope, exclude: Iterable[str] = (), checks: Iterable[str | CheckSetting] = ()
    ) -> None:
        self.root = root
        self.scope = scope
        self._exclude = tuple(exclude)
        self.check_settings = tuple(checks)
        """The `checks` setting, which replaces what the project declares elsewhere."""
        self.cache: Path | None = None
        """Where the plan of checks is kept between runs."""
        self.git = Git.discover(root)
        if not self.git and (scope.staged or scope.since):
            raise HealError("--staged and --since need a git repository. Name the paths instead, or pass --all.")
        self.git_changes = Changes(self.git, root, scope.since, scope.base) if self.git else None
        self.prefix = self.git_changes.prefix if self.git_changes else ""
        """The root's path within its repository, with a final slash."""
        self.other_projects: tuple[str, ...] = ()
        """Folders below the root that are checked apart, each with a final slash."""
        self.is_member = False
        """Whether it is checked apart from a project above it."""
        self._originals: dict[str, Source] = {}
        self._edited: dict[str, Source] = {}

    def confine(self, touched: list[str], other_projects: Iterable[str]) -> None:
        """Makes it one part of a monorepo's run. Call it before anything is read."""
        self.touched, self.other_projects = touched, tuple(other_projects)

    @property
    def inner_folders(self) -> list[str]:
        """Those below the root that may hold a project."""
        markers = tuple(f"/{name}" for name in ROOT_MARKERS)
        return sorted({path.rpartition("/")[0] for path in self.files if path.endswith(markers)})

    @cached_property
    def changes(self) -> tuple[FileChange, ...]:
        """Everything that differs from the base, in scope or not: the evidence for what the author meant."""
        return self.git_changes.files if self.git_changes else ()

    @cached_property
    def _change_by_path(self) -> dict[str, FileChange]:
        return {change.new: change for change in self.changes if change.new}

    @cached_property
    def files(self) -> list[str]:
        """Every file that git tracks or would offer to track, and those that repairs have created."""
        if not self.git_changes:
            return [path for path in self.list_files() if not path.startswith(self.other_projects)]
        deleted = {change.old for change in self.changes} - self._change_by_path.keys()
        exists = {path: path not in deleted for path in (*self.git_changes.tracked, *self.git_changes.untracked)}
        exists |= {path: source.exists for path, source in self._edited.items()}
        return [path for path in exists if exists[path] and not path.startswith(self.other_projects)]

    def list_files(self) -> list[str]:
        """Read afresh, for when another program may have changed the tree."""
        return self.git_changes.list_files() if self.git_changes else list(self._walk(self.root))

    @cached_property
    def python_files(self) -> list[str]:
        return [path for path in self.files if path.endswith(PYTHON_SUFFIXES)]

    @cached_property
    def touched(self) -> list[str]:
        """The paths in scope, of any type, deleted ones included."""
        scope = self.scope
        if scope.everything or not (self.git_changes or scope.paths):
            return self.files
        chosen = [path for name in scope.paths for path in self._expand(name)]
        if scope.staged and self.git_changes:
            chosen += sorted(self.git_changes.staged)
        elif not scope.paths:
            changes = [change for change in self.changes if change.tracked or not scope.tracked_only]
            chosen += [path for change in changes for path in change.paths]
        return list(dict.fromkeys(chosen))

    @cached_property
    def checked(self) -> list[str]:
        """The Python files in scope."""
        named = {self.relative(os.path.abspath(name)) for name in self.scope.paths}
        return [
            path
            for path in dict.fromkeys(map(self._link_target, self.touched))
            if (path.endswith(PYTHON_SUFFIXES) or (path in named and self._is_python_script(path)))
            and not self.excludes(path)
            and (self.root / path).is_file()
        ]

    @cached_property
    def _checked_whole(self) -> set[str]:
        return set() if self.scope.everything else set(self.checked) - self._change_by_path.keys()

    def excludes(self, path: str) -> bool:
        return bool(self.why_excluded(path))

    @memoize
    def why_excluded(self, path: str) -> str:
        """Why heal neither checks nor edits a file, worded to follow its name; empty if it does."""
        if self.git_changes and path in self.git_changes.incoming and not globs.matches(path, self._exclude):
            return not_source.INCOMING
        return self._why_not_source(path)

    @memoize
    def _why_not_source(self, path: str) -> str:
        return "is excluded in heal's settings" if globs.matches(path, self._exclude) else not_source.reason(self, path)

    def must_follow_changes(self, path: str) -> bool:
        """What the other side of a merge wrote is not judged, but this side's change may break it."""
        return not self._why_not_source(path)

    def _link_target(self, path: str) -> str:
        """A Python file has one name, however many links lead to it, so that it is checked and edited once."""
        if path.endswith(PYTHON_SUFFIXES) and os.path.islink(file := self.root / path):
            target = Path(os.path.realpath(file))
            if target.is_relative_to(self.root) and target.suffix == file.suffix and target.is_file():
                return target.relative_to(self.root).as_posix()
        return path

    def _is_python_script(self, path: str) -> bool:
        source = self.readable(path)
        return bool(source and source.is_python)

    def _expand(self, name: str) -> list[str]:
        path, absolute = self.relative(os.path.abspath(name)), Path(name).absolute()
        if not absolute.exists():
            if any(change.old == path for change in self.changes):
                return [path or ""]
            raise HealError(f"{name} does not exist. Check the path.")
        if path is None:
            raise HealError(f"{name} is outside the project at {self.root}. Run heal from its own project.")
        if not absolute.is_dir():
            return [path]
        prefix = "" if path == "." else f"{path}/"
        gone = [change.old for change in self.changes if change.old and change.old != change.new]
        return [file for file in (*self.files, *gone) if file.startswith(prefix)]

    def _walk(self, top: Path) -> Iterator[str]:
        for folder, folders, names in os.walk(top):
            folders[:] = sorted(
                name
                for name in folders
                if name[0] != "." and name not in _FOREIGN_FOLDERS and not Path(folder, name, "pyvenv.cfg").exists()
            )
            yield from (Path(folder, name).relative_to(self.root).as_posix() for name in sorted(names))

    def relative(self, path: str | Path) -> str | None:
        """The project's name for a path; None if it lies outside, or in an installed package."""
        absolute = Path(os.path.normpath(self.root / path))
        if not absolute.is_relative_to(self.root):
            absolute = absolute.resolve()
        if not absolute.is_relative_to(self.root):
            return None
        inside = absolute.relative_to(self.root)
        return None if {"site-packages", ".git"}.intersection(inside.parts) else self._link_target(inside.as_posix())

    def original(self, path: str) -> Source:
        """A file as it stood before the run. Raises `UnreadableError`."""
        if path not in self._originals:
            try:
                with (self.root / path).open("rb") as file:
                    data = file.read(MAX_FILE_BYTES + 1)
                    mode = stat.S_IMODE(os.fstat(file.fileno()).st_mode)
            except OSError as error:
                raise UnreadableError(f"{path} cannot be read: {error.strerror}. Check its permissions.") from None
            if len(data) > MAX_FILE_BYTES:
                raise UnreadableError(too_large(path))
            self._originals.setdefault(path, Source(path, data, mode))
        return self._originals[path]

    def source(self, path: str) -> Source:
        """A file as it stands, repairs included. Raises `UnreadableError`."""
        source = self._edited.get(path) or self.original(path)
        if not source.exists:
            raise UnreadableError(f"{path} does not exist.")
        return source

    def version(self, path: str) -> Source:
        """Like `source`, but also for a file that does not exist, which an edit may create."""
        if path not in self._originals and not os.path.lexists(self.root / path):
            self._originals[path] = Source(path, None)
        return self._edited.get(path) or self.original(path)

    def readable(self, path: str) -> Source | None:
        try:
            return self.source(path)
        except UnreadableError:
            return None

    @property
    def edited(self) -> Collection[str]:
        """The paths that repairs have written, also if they were taken back."""
        return self._edited.keys()

    def was_written(self, source: Source) -> None:
        """For the judge alone: the file on disk now holds `source`."""
        if source.exists != self.version(source.path).exists:
            for listing in ("files", "python_files", "checked"):
                vars(self).pop(listing, None)
        self._edited[source.path] = source

    @memoize
    def base_source(self, path: str) -> Source | None:
        """The file at `path` as the base commit had it, under its old name if it moved; None if it is new."""
        change = self._change_by_path.get(path)
        old = change.old if change else path
        data = self.git_changes.base_bytes(old) if self.git_changes and self.git_changes.base and old else None
        try:
            return None if data is None else Source(path, data)
        except UnreadableError:
            return None

    def baseline_source(self, path: str) -> Source | None:
        """The version whose findings were there before; None if all the file's findings count as new."""
        if path in self._checked_whole:
            return None
        if path in self._change_by_path and not (self.scope.everything or self._is_as_merged(path)):
            base, is_old = self.base_source(path), self._change_by_path[path].old is not None
            is_unknown = not base and is_old and self.git_changes and self.git_changes.lacks_contents
            # What cannot be compared is not blamed on the change, but a file must still compile.
            return self.original(path) if is_unknown and self.original(path).tree else base
        return self.original(path)

    def _is_as_merged(self, path: str) -> bool:
        if not (self.git_changes and self.scope.merged and self._change_by_path[path].tracked):
            return False
        return path not in self.git_changes.differing(self.scope.merged)

    def changed_lines(self, path: str) -> set[int]:
        """The lines of the file as it stands that the change, or a repair, wrote."""
        return self._changed_lines(self.source(path))

    @memoize
    def _changed_lines(self, source: Source) -> set[int]:
        baseline, change = self.baseline_source(source.path), self._change_by_path.get(source.path)
        if baseline is None:
            return set(range(1, len(source.lines) + 2))
        # git numbers lines by line feeds alone.
        git_knows = change and change.tracked and not change.moved and not re.search(r"\r(?!\n)", source.text)
        git_knows = git_knows and baseline is self.base_source(source.path)
        if self.git_changes and git_knows and not self.scope.everything and len(self.changes) <= FEW_FILES:
            return self.git_changes.written_lines(source.path)
        return diffs.changed_lines(baseline, source)

    def mentioning(self, *words: str) -> Iterator[Source]:
        """The Python files that hold any of the words, found without keeping the others in memory."""
        needles = [word.encode() for word in words]
        whole_word = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, words))})(?!\w)")
        for path in self.python_files:
            found = any(map(read_start(f"{self.root}/{path}").__contains__, needles))
            if found and (source := self.readable(path)) and whole_word.search(source.text):
                yield source

    def text(self, *paths: str) -> str:
        """The text of those of the files that can be read."""
        return "\n".join(source.text for source in map(self.readable, paths) if source)

    @cached_property
    def pyproject(self) -> dict[str, Any]:
        return read_toml(self.root / "pyproject.toml")

    def tool_table(self, name: str) -> dict[str, Any] | None:
        table = lookup(self.pyproject, ["tool"], dict).get(name)
        return table if isinstance(table, dict) else None
