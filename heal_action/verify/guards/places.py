"""Files that no repair may write."""

import os
import stat
from collections.abc import Iterator

from heal_action.project import globs
from heal_action.project.generated import is_generated
from heal_action.verify.guards.revision import Revision


def objections(revision: Revision) -> Iterator[str]:
    settings, project, path = revision.session.settings, revision.session.project, revision.path
    # Some file systems ignore case.
    in_git = any(".git" in name.lower().split("/") for name in revision.names)
    if revision.real_path is None or project.relative(path) != path or in_git:
        yield f"{path} is outside the project"
        return
    command = revision.candidate.finding.command
    script = settings.scripts.get(command.script) if command else None
    for name in revision.names:
        if globs.matches(name, settings.forbidden_paths) or project.excludes(name):
            yield f"the settings forbid edits to {name}"
        for allowed in (settings.allowed_paths, script.allowed_paths if script else ()):
            if allowed and not globs.matches(name, allowed):
                yield f"{name} is not among the `allowed-paths`"
    if is_generated(revision.before, settings):
        yield f"{path} is generated, so the place to fix is its generator or template"
    # The mode is asked too, because root may write anything.
    if not os.access(project.root / path, os.W_OK) or not (project.root / path).stat().st_mode & stat.S_IWUSR:
        yield f"{path} is read-only; make it writable and run heal again"
