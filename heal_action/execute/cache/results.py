"""Looks results up, and stores those of the tree that a run leaves. There is a file for each content of the project."""

import os
import shutil
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from msgspec import Struct
from msgspec.structs import asdict

from heal_action import __version__
from heal_action.core.memo import memoize
from heal_action.core.policy import Policy
from heal_action.core.records import RunWarning, Span
from heal_action.core.report import CheckRecord
from heal_action.core.settings import Settings
from heal_action.execute.cache.content import content_key
from heal_action.execute.cache.surroundings import Surroundings, is_walked, other_files, variables_key
from heal_action.execute.interpreter import Interpreter
from heal_action.project.files import digest, is_by_product
from heal_action.project.project import Project
from heal_action.state import records

FOLDER = "results-1"
"""In the project's cache. The number is the version of all that is in it."""
MAX_AGE_SECONDS = 60 * 60
"""The clock, a database server and the like cannot be watched, so no result is trusted for long."""
MAX_RUNS = 4
_NOT_ABOUT_CHECKS = frozenset(
    {"report", "summary", "knowledge", "format", "verbose", "correlation_id", "mode", "hook_time", "jobs", "no_cache"}
    | {"dry_run", "no_healing", "apply_suggestions", "resume", "model", "min_changes", "python", "run", "search_time"}
    | {"max_time", "max_rounds", "max_attempts", "deliver", "draft", "pr"}
)


class Passed(Struct, frozen=True):
    """What a later run must know of a check that passed."""

    checks: tuple[CheckRecord, ...] = ()
    is_command: bool = False
    seconds: float = 0.0
    tests: frozenset[str] = frozenset()
    collected: int = 0
    warnings: tuple[RunWarning, ...] = ()
    watched: frozenset[Span] = frozenset()
    reached: frozenset[Span] | None = None


class _Run(Struct, frozen=True, eq=False):
    ended: float
    surroundings: Surroundings
    digest: str
    results: dict[str, Passed]


class _Stored(Struct):
    runs: list[_Run] = []


class ResultCache:
    def __init__(self, project: Project, settings: Settings, policy: Policy, interpreter: Interpreter) -> None:
        self._project, self._settings, self._interpreter = project, settings, interpreter
        self._stores = policy.reuses_results and not project.scope.everything
        self._reuses = self._stores and not settings.no_cache
        self._started = time.time_ns()
        self._looking = threading.Lock()
        """Checks ask side by side, and one look at the files serves them all."""
        self._new: dict[str, dict[str, Passed]] = {}
        """By the project's content, then by key."""
        self._listings: dict[str, list[str]] = {}
        self._is_listing_stale = False
        self._failing: set[str] = set()
        self._read: set[str] = set()
        self._programs: set[str] = set()
        self._import_path: set[str] = set()

    @cached_property
    def _outputs(self) -> set[str]:
        names = filter(None, (self._settings.report, self._settings.summary, self._settings.knowledge))
        return set(filter(None, map(self._project.relative, names)))

    def _content(self) -> str:
        return content_key(self._project, self._outputs) if self._project.cache else ""

    @cached_property
    def _context(self) -> str:
        python = self._interpreter
        settings = {name: value for name, value in asdict(self._settings).items() if name not in _NOT_ABOUT_CHECKS}
        return ascii((__version__, python.executable, python.found, variables_key(python.environment), settings))

    def _key(self, what: object) -> str:
        return digest(f"{self._context} {what!a}".encode())[:24]

    def _path(self, content: str) -> Path:
        return (self._project.cache or Path()) / FOLDER / content

    @memoize
    def _runs(self, content: str) -> list[_Run]:
        runs = records.load(self._path(content), _Stored).runs if content else []
        return [run for run in runs if 0 <= time.time() - run.ended < MAX_AGE_SECONDS]

    def _listing(self, folder: str) -> list[str]:
        if folder not in self._listings:
            self._listings[folder] = other_files(self._project, self._outputs, folder)
        return self._listings[folder]

    def prepare(self) -> None:
        """Does the slow part of `save`, for when there is time to spare."""
        if self.stores and self._project.git:
            self._listing(str(self._project.git.top))

    def files_may_have_appeared(self) -> None:
        self._is_listing_stale = True

    @memoize
    def _still_holds(self, run: _Run) -> bool:
        return run.surroundings.digest(self._listing) == run.digest

    def find(self, what: object) -> Passed | None:
        """`what` describes the check by its `repr`. Nothing is reused once the run has edited a file."""
        with self._looking:
            runs = self._runs(self._content()) if self._reuses and not self._project.edited else []
            key = self._key(what) if runs else ""
            return next((run.results[key] for run in runs if key in run.results and self._still_holds(run)), None)

    @property
    def stores(self) -> bool:
        return self._stores and bool(self._content())

    def add(self, what: object, result: Passed) -> None:
        if self._stores and (content := self._content()):
            self._new.setdefault(content, {})[self._key(what)] = result

    def depends_on(
        self, *, read: Iterable[str] = (), programs: Iterable[str] = (), import_path: Iterable[str | Path] = ()
    ) -> None:
        self._read.update(read)
        self._programs.update(programs)
        self._import_path.update(map(str, import_path))

    def command_failed(self) -> None:
        """A command that has failed on these files is not trusted for having passed on them, before or after."""
        if (content := self._content()) and content not in self._failing:
            self._failing.add(content)
            self._path(content).unlink(missing_ok=True)

    def disable(self) -> None:
        self._stores = self._reuses = False

    def save(self) -> None:
        project = self._project
        if not (self._stores and project.git and self._new and (content := self._content()) in self._new):
            return
        results = self._new[content]
        results = {key: each for key, each in results.items() if not (each.is_command and content in self._failing)}
        if not results or self._was_edited_meanwhile():
            return
        path, top = self._interpreter.environment["PATH"], project.git.top
        programs = {*self._programs, self._interpreter.executable}
        found = (name if os.path.isabs(name) else shutil.which(name, path=path) for name in programs)
        files = [*(file for file in self._read if not is_walked(top, file)), *filter(None, found)]
        import_path = {*self._import_path, *map(str, self._interpreter.known_import_path)}
        if self._is_listing_stale or project.edited:
            self._listings.clear()
        surroundings = Surroundings.of(top, files, import_path, path)
        if state := surroundings.digest(self._listing):
            earlier = [] if content in self._failing else self._runs(content)
            records.save(
                self._path(content), _Stored([_Run(time.time(), surroundings, state, results), *earlier][:MAX_RUNS])
            )
            _remove_old(self._path(content).parent)

    def _was_edited_meanwhile(self) -> bool:
        """Then nobody knows which version was checked."""
        project, prefix = self._project, f"{self._project.root}{os.sep}"
        read = {file.removeprefix(prefix).replace(os.sep, "/") for file in self._read if file.startswith(prefix)}
        paths = read.intersection(project.files).union(change.new for change in project.changes if change.new)
        for path in paths.difference(project.edited, self._outputs):
            with suppress(OSError):
                if not is_by_product(path) and os.stat(prefix + path).st_ctime_ns > self._started:
                    return True
        return False


def _remove_old(folder: Path) -> None:
    with suppress(OSError):
        for entry in list(os.scandir(folder)):
            if time.time() - entry.stat().st_mtime > MAX_AGE_SECONDS:
                os.unlink(entry.path)
