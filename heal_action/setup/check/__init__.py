"""heal tests itself, so that a checker which has gone blind is an error and never a clean result."""

from contextlib import suppress
from pathlib import Path

from heal_action import __version__
from heal_action.core.errors import HealError
from heal_action.core.settings import Settings
from heal_action.project.files import digest, write_atomically
from heal_action.setup.check import detectors, inventory

CACHE = "canaries-1"


def require(root: Path, settings: Settings) -> None:
    """Raises `HealError` if a detector that this project relies on misses its planted fault."""
    with inventory.session_for(root, settings) as session:
        planted = detectors.chosen(session, everything=False)
        tools = inventory.fingerprints(session, [canary.detector for canary in planted])
        key = digest(repr((__version__, planted, tools)).encode(errors="replace")).encode()
        store = session.state.cache / CACHE
        with suppress(OSError):
            if store.read_bytes() == key:
                return
        if blind := [result for result in detectors.release(session, planted) if not result.ok]:
            faults = " ".join(f"{result.subject}: {result.detail}" for result in blind)
            raise HealError(f"heal's self-test failed, so a clean result would mean nothing. {faults}")
        with suppress(OSError):
            store.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(store, key, durable=False)
