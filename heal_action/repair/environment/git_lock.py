"""Removes a lock that a dead git left behind, and waits for one that a live git holds."""

import os
import re
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from heal_action.core.errors import ToolError
from heal_action.core.records import Action, Confidence, Explanation, Finding, Repair
from heal_action.diagnose.context import Context
from heal_action.repair import Stage, repairer
from heal_action.repair.support.environment import failure_types, retries

QUIET_SECONDS = 5.0
"""A lock this young may be a process's that cannot be seen from here, such as one in another container."""
PATIENCE = 5
"""How many of a retry's pauses a live owner is given."""

# git translates its messages, but not the path in them.
_NAMED = re.compile(r"""['"«„] ?((?:\w:)?[/\\][^\n]*?\.lock) ?['"»“]|lock config file (.+): File exists""")
_GIT_DIED = re.compile(r"CalledProcessError: Command '\W*git\b.* exit status 128\.")


@repairer("environment.git-lock", Stage.ENVIRONMENT)
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    if not failure_types.is_failure(finding) or not (lock := _named_lock(finding, context)):
        return
    from heal_action.repair.support.environment import lock_owners

    yield Explanation("", error_type="git_lock")
    for attempt in retries.attempts(finding, context, propose.name):
        owner = lock_owners.possible_owner(lock)
        if owner and owner.is_ancestor:
            advice = "It cannot work inside a git hook. Leave it out of the hook, or give it a repository of its own."
            yield Explanation(f"The git command that started heal holds {lock}.", advice, True, "git_lock")
        if owner or not lock.exists():
            seconds = min(PATIENCE * retries.pause(attempt), context.session.budget.remaining)
            summary, action = f"Wait for {lock.name} and retry", partial(_wait, lock, seconds)
            reason = f"{owner} may hold it, so it is not removed." if owner else "Its owner has let it go."
        else:
            summary, action = f"Remove the stale {lock.name}", partial(_remove, lock)
            reason = f"No live process can own {lock}, so a git that was killed left it behind."
        yield Repair(f"{summary} (attempt {attempt})", reason, Confidence.SURE, action=Action(action))
    owner = lock_owners.possible_owner(lock)
    cause = f"git is locked by {lock}" + (f", which {owner} may hold." if owner else ".")
    advice = "Let that process finish, or close its editor." if owner else "Delete the lock if no git is running."
    yield from retries.give_up(Explanation(cause, advice, True, "git_lock"), finding, context)


def _named_lock(finding: Finding, context: Context) -> Path | None:
    if finding.code == "AssertionError" or not finding.command:
        return None
    words = failure_types.text(finding, context)
    for found in _NAMED.finditer(words) if "Permission denied" not in words else ():
        lock = Path(os.path.normpath(context.project.root / finding.command.cwd / (found[1] or f"{found[2]}.lock")))
        if any(_is_git_folder(folder) for folder in lock.parents):
            return lock
    # The script may have thrown git's words away.
    git = context.project.git
    if git and _GIT_DIED.fullmatch(words.strip().partition("\n")[0]) and git.path("index.lock").exists():
        return git.path("index.lock")
    return None


def _is_git_folder(folder: Path) -> bool:
    return os.path.isfile(folder / "HEAD") and os.path.isdir(folder / "objects") and os.path.isdir(folder / "refs")


def _wait(lock: Path, seconds: float) -> None:
    """A rerun is not spent while the lock is still there."""
    deadline = time.monotonic() + seconds
    while lock.exists():
        if time.monotonic() > deadline:
            raise ToolError(f"the lock was still there after {seconds:.0f} s")
        time.sleep(0.1)


def _remove(lock: Path) -> None:
    from heal_action.repair.support.environment import lock_owners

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
