"""What the Python processes of one command read and wrote, as `probe/accesses.py` reports it."""

from collections.abc import Iterable
from pathlib import Path

from heal_action.core.lazy_regex import lazy_regex
from heal_action.project.files import is_by_product

_NO_INPUT = lazy_regex(r"^/(proc|sys|dev)(/|$)|/pytest-of-[^/]*(/(pytest|garbage)-[^/]*(/[^/]*)?)?$|/\.git/heal/")
"""The system's own state, pytest's numbered temporary folders, and heal's."""


class Accesses:
    def __init__(self) -> None:
        self.read: set[str] = set()
        self.import_path: set[str] = set()
        self.programs: set[str] = set()
        self._written: set[str] = set()
        self._traits: set[str] = set()
        self._started = self._ended = 0

    def process_starts(self, paths: list[str]) -> None:
        self._started += 1
        self.programs.add(paths[0])
        self.import_path.update(paths[1:])

    def process_ends(
        self, read: Iterable[str], written: Iterable[str], programs: Iterable[str], traits: Iterable[str]
    ) -> None:
        self._ended += 1
        self.read.update(path for path in read if not _NO_INPUT.search(path))
        self._written.update(path for path in written if not (_NO_INPUT.search(path) or is_by_product(path)))
        self.programs.update(programs)
        self._traits.update(traits)

    @property
    def _is_complete(self) -> bool:
        return self._ended >= max(self._started, 1) and "unknown" not in self._traits

    @property
    def why_inputs_are_unknown(self) -> str:
        if not self._is_complete:
            return "heal could not follow all of its Python processes" if self._started else "it ran no Python"
        if "database" in self._traits:
            return "it loaded a driver whose connections heal cannot see"
        is_client = "connects" in self._traits and "listens" not in self._traits
        return "it connected to a server that it did not start" if is_client else ""

    def stays_within(self, *folders: Path) -> bool:
        """Whether it used no port, database server or other process, and wrote to no other place than these."""
        is_inside = (any(Path(path).is_relative_to(folder) for folder in folders) for path in self._written)
        return self._is_complete and not self._traits and all(is_inside)
