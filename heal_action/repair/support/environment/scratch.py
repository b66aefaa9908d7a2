"""Other releases of installed packages, in folders of their own that a run can import first.

The project's environment is not touched, and an editable install of the project keeps working.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from heal_action.core.errors import ToolError
from heal_action.execute.session import Session
from heal_action.repair.support.environment import installers, tools


class Release(NamedTuple):
    name: str
    version: str
    folder: Path


class Scratch:
    def __init__(self, session: Session, folder: Path, index_options: Sequence[str]) -> None:
        self._session, self._folder, self._index_options = session, folder, index_options
        self._fetched: dict[str, Release | None] = {}

    def fetch(self, name: str, versions: str) -> Release | None:
        """The newest release among `versions`, without its dependencies; None if there is none to be had."""
        if name + versions not in self._fetched:
            self._fetched[name + versions] = self._install(name, versions, self._folder / str(len(self._fetched)))
        return self._fetched[name + versions]

    def _install(self, name: str, versions: str, folder: Path) -> Release | None:
        arguments = [name + versions, "--no-deps", "--target", str(folder), *self._index_options]
        if not (argv := installers.pip(self._session, arguments).argv):
            raise ToolError("Earlier releases were not tried, because neither pip nor uv is installed.")
        try:
            tools.run(self._session, argv)
        except ToolError:
            return None
        found = next(folder.glob("*.dist-info"), None)
        return Release(name, found.stem.rpartition("-")[2], folder) if found else None
