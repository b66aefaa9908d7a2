"""What heal remembers of one agent's session: where it began, and what the agent has been told."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import msgspec

from heal_action.project.files import digest, write_atomically
from heal_action.state.folder import State, locked

KEPT_SECONDS = 14 * 24 * 3600
"""As long as git keeps a commit that nothing refers to."""


class Memory(msgspec.Struct):
    version: int = 1
    base: str = ""
    """A commit that holds the files as the agent found them."""
    checked: str = ""
    """The digest of the files at the last check."""
    verdict: str = ""
    """For the user, if that check left something broken."""
    told: set[str] = set()
    """Digests of the problems and weakened checks that the agent was sent back for."""
    returns: int = 0
    """How often in a row it was sent back."""
    edit: str = ""
    """The digest of the last edit that was answered."""


@contextmanager
def remembered(state: State, session: str, seconds: float) -> Iterator[Memory]:
    """A hook that fires twice takes turns with itself, and the second finds the work done."""
    folder = state.cache / "agents"
    folder.mkdir(parents=True, exist_ok=True)
    file = folder / f"{digest(session.encode(errors='replace'))[:24]}.json"
    with locked(file.with_suffix(".lock"), seconds):
        try:
            memory = msgspec.json.decode(file.read_bytes(), type=Memory)
        except (FileNotFoundError, msgspec.DecodeError):
            memory = Memory()
            _forget_old(state)
        yield memory
        write_atomically(file, msgspec.json.encode(memory), durable=False)


def _forget_old(state: State) -> None:
    for file in (state.cache / "agents").glob("*.json"):
        with suppress(OSError):
            if time.time() - file.stat().st_mtime > KEPT_SECONDS:
                file.unlink()
                file.with_suffix(".lock").unlink()
