"""heal tests itself, so that a checker that reports nothing is an error and never a clean result."""

from contextlib import suppress
from pathlib import Path

from heal_action import __version__
from heal_action.core.errors import HealError
from heal_action.core.settings import Settings
from heal_action.project.files import digest, write_atomically
from heal_action.setup.check import detectors, inventory

CACHE = "canaries-1"
"""action.yml caches this path. Another name would be another cache, without the stored history."""


def require(root: Path, settings: Settings) -> None:
    """Raises `HealError` if a checker that this project relies on misses its sample fault."""
    with inventory.session_for(root, settings) as session:
        samples = detectors.select(session, everything=False)
        programs = dict.fromkeys([session.interpreter.executable, *(sample.program for sample in samples)])
        tools = inventory.fingerprints(session, programs)
        key = digest(repr((__version__, samples, tools)).encode(errors="replace")).encode()
        store = session.state.cache / CACHE
        with suppress(OSError):
            if store.read_bytes() == key:
                return
        if missed := [result for result in detectors.run(session, samples) if not result.ok]:
            faults = " ".join(f"{result.subject}: {result.detail}" for result in missed)
            raise HealError(f"heal's self-test failed, so a clean result would mean nothing. {faults}")
        with suppress(OSError):
            store.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(store, key, durable=False)
