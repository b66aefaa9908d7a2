"""Which live process may own a git lock.

Open files are not enough to tell: `git commit -a` closes `index.lock` and keeps it while the editor is open.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from psutil import Process

# These run for hours beside an editor, and take no lock.
_READ_ONLY_COMMANDS = ("fsmonitor--daemon", "cat-file", "credential-cache--daemon")


class Owner(NamedTuple):
    pid: int
    name: str
    is_ancestor: bool
    """It is waiting for heal, so waiting for it would be no use."""

    def __str__(self) -> str:
        return f"{self.name} (process {self.pid})"


def possible_owner(lock: Path) -> Owner | None:
    import psutil

    lock = lock.resolve()
    repository = next((folder for folder in lock.parents if (folder / "objects").is_dir()), lock.parent)
    ancestors = {process.pid for process in psutil.Process().parents()}
    for process in psutil.process_iter() if lock.exists() else ():
        with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
            name = process.name()
            is_git = name.lower().removesuffix(".exe").partition("-")[0] == "git"
            try:
                owns = _works_in(process, repository) if is_git else _has_open(process, lock)
            except psutil.AccessDenied:
                owns = is_git  # Another user's git could be at work anywhere.
            if owns:
                return Owner(process.pid, name, process.pid in ancestors)
    return None


def _has_open(process: "Process", lock: Path) -> bool:
    """For programs that have git built in."""
    return any(Path(file.path) == lock for file in process.open_files())


def _works_in(git: "Process", repository: Path) -> bool:
    argv = git.cmdline()
    if not argv or (argv[1:2] and argv[1] in _READ_ONLY_COMMANDS):  # A zombie has no arguments.
        return False
    here, variables = Path(git.cwd()), git.environ()
    named = [word.removeprefix("--git-dir=") for word in argv[1:]]
    named += [variables.get(name, "") for name in ("GIT_DIR", "GIT_COMMON_DIR", "GIT_INDEX_FILE")]
    places = [here, *(here / word for word in named if word and os.path.exists(here / word))]
    return any(folder.is_relative_to(repository) for place in places for folder in _git_folders(place.resolve()))


def _git_folders(place: Path) -> Iterator[Path]:
    """The place itself, and the git folders of the working trees around it."""
    yield place
    for folder in (place, *place.parents):
        marker = folder / ".git"
        if os.path.isfile(marker):
            yield (folder / marker.read_text(errors="replace").removeprefix("gitdir:").strip()).resolve()
        elif os.path.isdir(marker):
            yield marker.resolve()
