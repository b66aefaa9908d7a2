"""The working tree at one moment: as a digest, or as a commit that nothing refers to."""

import os
from tempfile import TemporaryDirectory

from heal_action.project.files import digest
from heal_action.project.project import Project
from heal_action.project.source import MAX_FILE_BYTES

MAX_UNTRACKED_FILES = 2000
_IDENTITY = {
    f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in (("NAME", "heal"), ("EMAIL", ""))
}


def fingerprint(project: Project) -> str:
    """The same for the same files on the same base, whether repairs or a person made them so."""
    changes = project.git_changes
    paths = (
        {*(path for change in project.changes for path in change.paths), *project.edited}
        if changes
        else project.python_files
    )
    parts = [changes.base if changes else ""]
    for path in sorted(paths):
        source, base = project.readable(path), project.base_source(path) if path in project.edited else None
        if not source:  # It is deleted, or too large to read.
            parts += [path, str(os.path.isfile(file := project.root / path) and file.stat().st_mtime_ns)]
        elif not base or base.data != source.data:
            parts += [path, digest(source.data)]
    return digest("\0".join(parts).encode(errors="replace"))


def commit(project: Project) -> str:
    """With the untracked files, and by way of an index of its own. Empty outside git."""
    git, changes = project.git, project.git_changes
    if not git or not changes or (changes.head and not project.changes):
        return changes.head if changes else ""
    small = [path for path in changes.untracked[:MAX_UNTRACKED_FILES] if _is_small(project, path)]
    tracked = (path for change in project.changes if change.tracked or not changes.head for path in change.paths)
    names = [path for path in dict.fromkeys([*tracked, *small]) if not (project.root / path).is_dir()]
    with TemporaryDirectory(prefix="heal-") as folder:
        variables = {"GIT_INDEX_FILE": os.path.join(folder, "index"), **_IDENTITY}
        git.run("read-tree", changes.head or "--empty", env=variables)
        listing = b"".join(os.fsencode(project.prefix + name) + b"\0" for name in names)
        git.run("update-index", "--add", "--remove", "--replace", "-z", "--stdin", stdin=listing, env=variables)
        parents = ["-p", changes.head] if changes.head else []
        tree = git.text("write-tree", env=variables)
        return git.text("commit-tree", "--no-gpg-sign", *parents, "-m", "The working tree", tree, env=variables)


def _is_small(project: Project, path: str) -> bool:
    return os.path.isfile(file := project.root / path) and file.stat().st_size <= MAX_FILE_BYTES
