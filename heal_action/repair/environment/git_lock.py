"""Removes a lock that a killed git left behind, and waits for one that a live git holds."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from heal_action.core.errors import ToolError
from heal_action.core.records import Action
from heal_action.diagnose import environment_faults
from heal_action.repair import Basis, Context, Evidence, Explanation, Finding, Repair, Stage, repairer
from heal_action.repair.support.environment import retries

if TYPE_CHECKING:
    from psutil import Process

QUIET_SECONDS = 5.0
"""A lock this young may belong to a process that cannot be seen from here, such as one in another container."""
WAIT_FACTOR = 5
"""A live owner is waited for this many times as long as a retry would be."""
# These run for hours beside an editor, and take no lock.
_READ_ONLY_COMMANDS = ("fsmonitor--daemon", "cat-file", "credential-cache--daemon")


class Owner(NamedTuple):
    pid: int
    name: str
    is_ancestor: bool
    """It is waiting for heal, so waiting for it would be no use."""

    def __str__(self) -> str:
        return f"{self.name} (process {self.pid})"


@repairer("environment.git-lock", Stage.ENVIRONMENT)
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    if not (lock := _named_lock(finding, context)):
        return
    yield Explanation("", error_type="git_lock")
    for attempt in retries.attempts(finding, context, propose.name):
        owner = _possible_owner(lock)
        if owner and owner.is_ancestor:
            advice = "It cannot work inside a git hook. Leave it out of the hook, or give it a repository of its own."
            yield Explanation(f"The git command that started heal holds {lock}.", advice, True, "git_lock")
        if owner or not lock.exists():
            seconds = min(WAIT_FACTOR * retries.pause(attempt), context.session.budget.remaining)
            summary, action = f"Wait for {lock.name} and retry", partial(_wait, lock, seconds)
            reason = f"{owner} may hold it, so it is not removed." if owner else "Its owner has released it."
        else:
            summary, action = f"Remove the stale {lock.name}", partial(_remove, lock)
            reason = f"No live process can own {lock}, so a git that was killed left it behind."
        yield Repair(f"{summary} (attempt {attempt})", reason, Evidence(Basis.ENVIRONMENT), action=Action(action))
    owner = _possible_owner(lock)
    cause = f"git is locked by {lock}" + (f", which {owner} may hold." if owner else ".")
    advice = "Let that process finish, or close its editor." if owner else "Delete the lock if no git is running."
    yield from retries.give_up(Explanation(cause, advice, True, "git_lock"), finding, context)


def _named_lock(finding: Finding, context: Context) -> Path | None:
    if not finding.command:
        return None
    fault = environment_faults.read(finding, context)
    for name in fault.locks:
        lock = Path(os.path.normpath(context.project.root / finding.command.cwd / name))
        if any(map(_is_git_folder, lock.parents)):
            return lock
    # The script may have discarded git's output.
    git = context.project.git
    return git.path("index.lock") if git and fault.git_failed and git.path("index.lock").exists() else None


def _is_git_folder(folder: Path) -> bool:
    return os.path.isfile(folder / "HEAD") and os.path.isdir(folder / "objects") and os.path.isdir(folder / "refs")


def _wait(lock: Path, seconds: float) -> None:
    """Fails if the lock stays, so that no rerun is wasted."""
    deadline = time.monotonic() + seconds
    while lock.exists():
        if time.monotonic() > deadline:
            raise ToolError(f"the lock was still there after {seconds:.0f} s")
        time.sleep(0.1)


def _remove(lock: Path) -> None:
    try:
        before = lock.stat()
        time.sleep(min(max(before.st_mtime + QUIET_SECONDS - time.time(), 0), QUIET_SECONDS))
        owner, after = _possible_owner(lock), lock.stat()
        if owner or (before.st_ino, before.st_mtime_ns) != (after.st_ino, after.st_mtime_ns):
            raise ToolError(f"{owner or 'another process'} took the lock meanwhile")
        lock.unlink()
    except FileNotFoundError:
        return
    except OSError as error:
        raise ToolError(f"it could not be removed: {error.strerror}") from None


def _possible_owner(lock: Path) -> Owner | None:
    """Open files are not enough to tell: `git commit -a` closes `index.lock` and keeps it while the editor is open."""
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
