"""Installed releases of packages, and others that are downloaded into temporary folders.

A folder goes first on the import path of a run. The project's environment is never changed.
"""

import math
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from heal_action.core.errors import ToolError
from heal_action.core.memo import memoize
from heal_action.execute import installers, tools
from heal_action.execute.interpreter import Interpreter, records_in, version_of
from heal_action.execute.session import Session
from heal_action.project.config_files import lookup
from heal_action.project.dependencies import Declarations, applies, normalised
from heal_action.project.source import read_start

if TYPE_CHECKING:
    from packaging.requirements import Requirement

DOWNLOAD_SECONDS = 300
"""For all of a run's downloads, unless `search-time` is more."""
_MODULE = re.compile(rb"(?m)^(\w+)(?:/[^,\n]*|(?:\.[^/,\n]*)?)\.(?:py|so|pyd),")
MAX_DEPTH = 6
"""Of dependencies that a download brings along."""


@dataclass(frozen=True)
class Release:
    name: str
    record: Path
    """Its `.dist-info` folder."""

    @property
    def version(self) -> str:
        return version_of(self.record)

    @property
    def folder(self) -> Path:
        return self.record.parent

    @cached_property
    def files(self) -> list[str]:
        """Relative to `folder`."""
        with suppress(OSError, ValueError):
            return [line.rsplit(",", 2)[0] for line in (self.record / "RECORD").read_text("utf-8").splitlines()]
        return []

    @cached_property
    def modules(self) -> frozenset[str]:
        """The top-level ones."""
        tops = {top.decode() for top in _MODULE.findall(read_start(self.record / "RECORD"))}
        return frozenset(tops - {"test", "tests", "docs", "bin"})

    def requirements(self, python: tuple[int, int]) -> Iterator["Requirement"]:
        """Without those of extras."""
        from importlib.metadata import PathDistribution

        from packaging.requirements import InvalidRequirement, Requirement

        for text in PathDistribution(self.record).requires or ():
            with suppress(InvalidRequirement):
                if applies(requirement := Requirement(text), python):
                    yield requirement

    def __str__(self) -> str:
        return f"{self.name} {self.version}"


def releases_in(folders: Sequence[Path]) -> dict[str, Release]:
    return {name: Release(name, record) for name, record in records_in(folders).items()}


def installed(session: Session) -> dict[str, Release]:
    return _installed(session.interpreter)


@memoize
def _installed(python: Interpreter) -> dict[str, Release]:
    return releases_in(python.import_path)


def providing(session: Session, module: str) -> list[Release]:
    """The installed releases that have a part in a module's top-level package."""
    return [release for release in installed(session).values() if module.partition(".")[0] in release.modules]


class Downloads:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._results: dict[str, Release | None] = {}
        self._seconds_left = max(DOWNLOAD_SECONDS, session.settings.search_time)
        self.problems: dict[str, str] = {}
        """By distribution: why a release of it could not be had."""

    @cached_property
    def _scratch(self) -> TemporaryDirectory[str]:
        """It is deleted with this object."""
        return TemporaryDirectory(prefix="heal-releases-", ignore_cleanup_errors=True)

    @cached_property
    def index_options(self) -> list[str]:
        return Declarations(self._session.project).index_options

    def get(self, name: str, versions: str = "") -> Release | None:
        """The newest release among `versions`, with those of its dependencies that are not installed."""
        if name + versions not in self._results:
            self._results[name + versions] = None
            try:
                self._results[name + versions] = self._download(name, versions)
            except ToolError as error:
                self.problems.setdefault(name, str(error))
        return self._results[name + versions]

    def obstacle(self, name: str) -> str:
        """Why no other release may be asked for. An index may have someone else's package under a private name."""
        session, project = self._session, self._session.project
        if not session.policy.may_download:
            return "heal downloads nothing in a hook, or with `--search-time 0`."
        uv = project.tool_table("uv") or {}
        has_own_index = any("source" in (project.tool_table(tool) or ()) for tool in ("poetry", "pdm"))
        if has_own_index or (uv.keys() & {"index", "index-url", "extra-index-url"} and not session.find_tool("uv")):
            return "The project has an index of its own, which pip does not know of."
        release = installed(session).get(name)
        origin = read_start(release.record / "direct_url.json") if release else b""
        is_local = (release and not release.files) or (origin and b"archive_info" not in origin)
        if is_local or name in map(normalised, lookup(uv, ("sources",), dict)):
            return f"{name} was not installed from an index."
        return ""

    def _download(self, name: str, versions: str) -> Release | None:
        if obstacle := self.obstacle(name):
            raise ToolError(obstacle)
        folder, wanted = Path(self._scratch.name, str(len(self._results))), [name + versions]
        for _ in range(MAX_DEPTH):
            self._install(wanted, folder)
            if not (wanted := self._unmet(folder)):
                break
        return releases_in([folder]).get(name)

    def _install(self, requirements: Sequence[str], folder: Path) -> None:
        arguments = [*requirements, "--no-deps", "--target", str(folder), *self.index_options]
        if not (argv := installers.pip(self._session, arguments).argv):
            raise ToolError("Neither pip nor uv is installed.")
        # pip reads PIP_NO_COMPILE as the value of `--compile`.
        variables = {"PIP_NO_COMPILE": "0", "PIP_PREFER_BINARY": "1", "PIP_RETRIES": "1", "PIP_USER": "0"}
        variables["UV_COMPILE_BYTECODE"] = "0"
        doing = f"Downloading {', '.join(requirements)}"
        if self._seconds_left <= 0:
            raise ToolError("The time for downloads was used up. Raise --search-time.")
        started = time.monotonic()
        try:
            tools.run(self._session, argv, variables, seconds=math.ceil(self._seconds_left), doing=doing)
        finally:
            self._seconds_left -= time.monotonic() - started

    def _unmet(self, folder: Path) -> list[str]:
        here = releases_in([folder])
        present = installed(self._session) | here
        return [
            f"{each.name}{each.specifier}"
            for release in here.values()
            for each in release.requirements(self._session.interpreter.version)
            if (name := normalised(each.name)) not in here and not self.obstacle(name)
            if name not in present or not each.specifier.contains(present[name].version, prereleases=True)
        ]


@memoize
def downloads(session: Session) -> Downloads:
    return Downloads(session)
