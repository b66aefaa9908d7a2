"""`--min-changes N`: whether enough has changed to be worth a run."""

from pathlib import Path

from heal_action.core.settings import Scope, Settings
from heal_action.project import diffs
from heal_action.project.project import Project
from heal_action.project.source import Source, split_lines


def reason_to_skip(scope: Scope, settings: Settings, root: Path) -> str | None:
    """None if the run should go ahead. With `--all`, or without git, there is no change to measure, so it does."""
    if not settings.min_changes or scope.everything:
        return None
    project = Project(root, scope, settings.exclude)
    if not project.git_changes:
        return None
    in_scope, lines = set(project.touched), 0
    for change in project.changes:
        if in_scope.isdisjoint(change.paths) or any(map(project.excludes, change.paths)):
            continue
        old = project.git_changes.base_bytes(change.old) if change.old else None
        new = project.readable(change.new) if change.new else None
        lines += _changed(old or b"", new)
        if lines >= settings.min_changes:
            return None
    return f"Nothing was checked: only {lines} of the {settings.min_changes} lines that --min-changes requires changed."


def _changed(old: bytes, new: Source | None) -> int:
    """A line that was rewritten counts once."""
    versions = old, new.data if new else b""
    if any(b"\0" in data for data in versions):
        return 0
    found = diffs.hunks(*(split_lines(data.decode("latin-1")) for data in versions))
    return sum(max(hunk.old_end - hunk.old_start, hunk.new_end - hunk.new_start) for hunk in found)
