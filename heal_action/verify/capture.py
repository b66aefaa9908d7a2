"""Runs an outside fixer, puts the tree back, and returns what it wrote as edits for the judge."""

import os
import stat
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from heal_action.core.records import Edit, Fixer
from heal_action.project import diffs
from heal_action.project.project import Project
from heal_action.project.source import MAX_FILE_BYTES, Source
from heal_action.verify.working_tree import WorkingTree

CLOCK_SLACK = 1
"""Seconds by which a file's time may lag behind the clock."""


class _Status(NamedTuple):
    mode: int
    size: int
    changed: float


def edits_of(fixer: Fixer, working_tree: WorkingTree) -> tuple[Edit, ...]:
    """Raises `ToolError` if the fixer fails, and `UnreadableError` if it writes what heal cannot read.

    A file that was over the size limit before is not watched.
    """
    project, journal, git = working_tree.session.project, working_tree.journal, working_tree.session.project.git_changes
    before, in_git = _statuses(project, fixer), git.same_as_index() if git else set()
    watched = {path for path, status in before.items() if status.size <= MAX_FILE_BYTES}
    saved = {path: _read(project, path) for path in watched - in_git}
    for path, content in saved.items():
        journal.protect(path, content)
    started, written = time.time() - CLOCK_SLACK, {}
    try:
        fixer.run()
    finally:
        after = _statuses(project, fixer)
        # An old file may come into view if the fixer edits .gitignore.
        created = {path for path in after.keys() - before.keys() if after[path].changed >= started}
        folders = {folder for path in before for folder in Path(path).parents} if created else set()
        for path in sorted(created | {path for path in watched if before[path] != after.get(path)}):
            old = git.index_bytes(path) if git and path in in_git else saved.get(path)
            if (new := _read(project, path)) != old:
                written[path], mode = new, before[path].mode if path in before else None
                journal.adopt(path, old, new, mode)
                journal.adopt_folders(set(Path(path).parents[:-1]) - folders if old is None else ())
                journal.write(path, new, old, mode)
    return as_edits(project, written)


def as_edits(project: Project, written: Mapping[str, bytes | None]) -> tuple[Edit, ...]:
    """For files that are to hold these bytes, or to be deleted. Raises `UnreadableError`."""
    return tuple(edit for path, content in written.items() for edit in _edits(project.version(path), content))


def _statuses(project: Project, fixer: Fixer) -> dict[str, _Status]:
    """Of every regular file that git does not ignore, and of the fixer's own outputs."""
    patterns = (f"{pattern.strip('/')}{below}" for pattern in fixer.outputs for below in ("", "/**/*"))
    outputs = (file for pattern in patterns for file in project.root.glob(pattern) if "__pycache__" not in file.parts)
    statuses = {}
    for path in filter(None, (*project.list_files(), *map(project.relative, outputs))):
        with suppress(OSError):
            status = os.lstat(project.root / path)
            if stat.S_ISREG(status.st_mode):
                statuses[path] = _Status(stat.S_IMODE(status.st_mode), status.st_size, status.st_ctime)
    return statuses


def _read(project: Project, path: str) -> bytes | None:
    file = project.root / path
    return file.read_bytes() if file.is_file() else None


def _edits(source: Source, content: bytes | None) -> tuple[Edit, ...]:
    """Small edits where they give exactly these bytes, so that the guards and the report see the lines."""
    if content is None:
        return (source.delete(),)
    edits = diffs.edits_between(source, Source(source.path, content).text) if source.exists else ()
    return edits if edits and source.edited(edits).data == content else (source.overwrite(content),)
