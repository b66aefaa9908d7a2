"""Removes a lock that a killed git left behind, and waits for one that a live git holds."""

import os
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from heal_action.core.errors import ToolError
from heal_action.core.records import Action
from heal_action.diagnose import environment_faults
from heal_action.repair import Confidence, Context, Explanation, Finding, Repair, Stage, repairer
from heal_action.repair.support.environment import lock_owners, retries

QUIET_SECONDS = 5.0
"""A lock this young may belong to a process that cannot be seen from here, such as one in another container."""
WAIT_FACTOR = 5
"""A live owner is waited for this many times as long as a retry would be."""


@repairer("environment.git-lock", Stage.ENVIRONMENT)
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    if not (lock := _named_lock(finding, context)):
        return
    yield Explanation("", error_type="git_lock")
    for attempt in retries.attempts(finding, context, propose.name):
        owner = lock_owners.possible_owner(lock)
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
        yield Repair(f"{summary} (attempt {attempt})", reason, Confidence.SURE, action=Action(action))
    owner = lock_owners.possible_owner(lock)
    cause = f"git is locked by {lock}" + (f", which {owner} may hold." if owner else ".")
    advice = "Let that process finish, or close its editor." if owner else "Delete the lock if no git is running."
    yield from retries.give_up(Explanation(cause, advice, True, "git_lock"), finding, context)


def _named_lock(finding: Finding, context: Context) -> Path | None:
    if not finding.command:
        return None
    fault = environment_faults.read(finding, context)
    for name in fault.locks:
        lock = Path(os.path.normpath(context.project.root / finding.command.cwd / name))
        if any(_is_git_folder(folder) for folder in lock.parents):
            return lock
    # The script may have discarded git's output.
    git = context.project.git
    if git and fault.git_failed and git.path("index.lock").exists():
        return git.path("index.lock")
    return None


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
        owner, after = lock_owners.possible_owner(lock), lock.stat()
        if owner or (before.st_ino, before.st_mtime_ns) != (after.st_ino, after.st_mtime_ns):
            raise ToolError(f"{owner or 'another process'} took the lock meanwhile")
        lock.unlink()
    except FileNotFoundError:
        return
    except OSError as error:
        raise ToolError(f"it could not be removed: {error.strerror}") from None
