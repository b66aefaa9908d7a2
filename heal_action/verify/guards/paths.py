"""Files that no repair may write."""

import os
import posixpath
import stat
from collections.abc import Iterator

from heal_action.core.records import Trait
from heal_action.project import globs
from heal_action.project.generated import is_generated
from heal_action.verify.guards.revision import Revision


def objections(revision: Revision) -> Iterator[str]:
    settings, project, path = revision.session.settings, revision.session.project, revision.path
    for name, real_path in revision.real_paths.items():
        # Some file systems ignore case.
        in_git = ".git" in f"{name}/{real_path}".lower().split("/")
        is_plain = posixpath.normpath(name) == name and not os.path.isabs(name)
        if real_path is None or in_git or not is_plain or project.relative(name) not in (name, real_path):
            yield f"{name} is outside the project"
            return
    for name in () if revision.is_regenerated else revision.names:
        follows_change = Trait.FOLLOW_UP in revision.candidate.traits and project.must_follow_changes(name)
        if (reason := project.why_excluded(name)) and not follows_change:
            yield f"{name} {reason}"
    yield from _forbidden_by_settings(revision)
    if is_generated(revision.before, settings) and not revision.is_regenerated:
        yield f"{path} is generated, so the place to fix is its generator or template"
    file = project.root / path
    if file.is_symlink() and not (revision.after.exists and revision.after.path == path):
        yield f"{path} is a symbolic link, which heal neither deletes nor renames"
    # The mode is checked too, because root may write anything.
    if revision.before.exists and not (os.access(file, os.W_OK) and file.stat().st_mode & stat.S_IWUSR):
        yield f"{path} is read-only; make it writable and run heal again"


def _forbidden_by_settings(revision: Revision) -> Iterator[str]:
    settings, command = revision.session.settings, revision.candidate.finding.command
    script = settings.scripts.get(command.script) if command else None
    for name in revision.names:
        if globs.matches(name, settings.forbidden_paths):
            yield f"the settings forbid edits to {name}"
        for allowed in (settings.allowed_paths, script.allowed_paths if script else ()):
            if allowed and not globs.matches(name, allowed):
                yield f"{name} is not among the `allowed-paths`"
