"""Earlier versions of a file, in git and in heal's backups."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from heal_action.execute.session import Session
from heal_action.project.git import GitError
from heal_action.project.project import Project
from heal_action.state.journal import Journal

MAX_COMMITS = 20
MAX_RUNS = 200


class Version(NamedTuple):
    time: float
    origin: str
    read: Callable[[], bytes]


def newest(session: Session, path: str, is_good: Callable[[bytes], bool]) -> Version | None:
    versions = [*_in_git(session.project, path), *_in_backups(session, path)]
    for version in sorted(versions, key=lambda version: -version.time):
        with suppress(OSError, GitError):
            if is_good(version.read()):
                return version
    return None


def _in_git(project: Project, path: str) -> Iterator[Version]:
    git, history = project.git, project.git_changes
    if not git or not history:
        return
    name, read = history.prefix + path, partial(git.run, "cat-file", "--filters")
    if path in history.staged():
        yield Version(git.path("index").stat().st_mtime, "git's index", partial(read, f":{name}"))
    log = ("log", f"-{MAX_COMMITS}", "--format=%h %ct", "--no-show-signature", "--", name)
    for line in git.text(*log).splitlines() if history.head else ():
        commit, time = line.split()
        yield Version(float(time), f"commit {commit}", partial(read, f"{commit}:{name}"))


def _in_backups(session: Session, path: str) -> Iterator[Version]:
    for folder in session.state.run_folders()[:MAX_RUNS]:
        journal = Journal.open(session.state, folder)
        if journal.root == session.project.root and journal.status == "kept":
            for backup in filter(Path.exists, journal.versions(path)):
                yield Version(backup.stat().st_mtime, f"the backups of run {folder.name}", backup.read_bytes)
