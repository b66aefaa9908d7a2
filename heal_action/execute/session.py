"""What every part of one run shares."""

import os
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from heal_action.core.errors import StopError, ToolError
from heal_action.core.policy import Policy
from heal_action.core.redaction import Redactor
from heal_action.core.report import CheckRecord, Metric, ModelUsage
from heal_action.core.settings import Settings
from heal_action.execute import process
from heal_action.execute.cache.results import ResultCache
from heal_action.execute.interpreter import Interpreter
from heal_action.execute.log import RunLog
from heal_action.execute.standby import Standby
from heal_action.project.dotenv import dotenv_texts
from heal_action.project.project import Project
from heal_action.state.folder import State

if TYPE_CHECKING:
    from heal_action.state.checkpoint import Checkpoint

DEFAULT_MAX_MEMORY = 2048
TOOL_OUTPUT_LIMIT = 256 * process.MEGABYTE


class Budget:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._started = time.monotonic()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._started

    @property
    def remaining(self) -> float:
        return max(self._seconds - self.elapsed, 0)

    def check(self) -> None:
        if not self.remaining:
            raise StopError("max time", f"The run reached its limit of {self._seconds:g} s. Raise --max-time.")


class Session:
    def __init__(
        self,
        project: Project,
        settings: Settings,
        state: State,
        folder: Path,
        progress: Callable[[str], None] | None = None,
        budget: Budget | None = None,
        standby: Standby | None = None,
    ) -> None:
        self.project = project
        self.settings = settings
        self.policy = Policy.of(settings)
        self.state = state
        self.folder = folder
        """The run's own folder."""
        self.budget = budget or Budget(settings.max_time)
        self.redact = Redactor(os.environ, settings.redact)
        for text in dotenv_texts(project.root, project.git.top if project.git else project.root):
            self.redact.learn_dotenv(text)
        self.log = RunLog(folder, self.redact, verbose=settings.verbose, progress=progress)
        self.interpreter = Interpreter(project.root, settings, project.cache)
        self.results = ResultCache(project, settings, self.policy, self.interpreter)
        self.standby = standby or Standby(settings)
        self.metrics: list[Metric] = []
        self.model_usage: ModelUsage | None = None
        self.checkpoint: Checkpoint | None = None
        """Set once there is something to repair, in a run that can be resumed."""
        self.checks: dict[tuple[str, str], CheckRecord] = {}
        self._thread = threading.local()

    def ran(self, check: str, detail: str = "", *, cached: bool = False) -> None:
        self._record((check, ""), CheckRecord(check, True, detail, cached=cached))

    def not_checked(self, check: str, cause: str, cure: str = "") -> None:
        """Records that all or part of a check did not run, so that the verdict cannot be healthy."""
        if (check, cause) not in self.checks:
            self.log.write("diagnose", "not checked", f"{check}: {cause} {cure}", "WARNING")
        self._record((check, cause), CheckRecord(check, False, cause, cure))

    def _record(self, key: tuple[str, str], record: CheckRecord) -> None:
        self.checks[key] = record
        if hasattr(self._thread, "records"):
            self._thread.records.add(record)

    @contextmanager
    def recording(self, records: set[CheckRecord]) -> Iterator[None]:
        """Adds to `records` what this thread says has run or not run."""
        self._thread.records = records
        try:
            yield
        finally:
            del self._thread.records

    def environment_changes(self) -> None:
        """Nothing that was checked or loaded before an install says anything about afterwards."""
        self.results.disable()
        self.standby.close()

    @property
    def jobs(self) -> int:
        """How many things may keep a core busy at once."""
        cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
        return self.settings.jobs or cores

    @property
    def memory_limit(self) -> int:
        """In bytes, for analysers and trial runs."""
        return (self.settings.max_memory or DEFAULT_MAX_MEMORY) * process.MEGABYTE

    def run_tool(
        self, argv: Sequence[str], *, stdin: bytes | None = None, engine: str = "", seconds: float | None = None
    ) -> process.Finished:
        """Runs an analyser or installer at the project's root. Raises `ToolError` if it does not finish.

        `engine` names the entry of the `engines` setting whose time limit applies; `seconds` is its default.
        """
        configured = self.settings.engines.get(engine)
        seconds = min((configured and configured.timeout) or seconds or self.budget.remaining, self.budget.remaining)
        limits = process.Limits(seconds, self.memory_limit, TOOL_OUTPUT_LIMIT)
        # RUFF_OUTPUT_FILE would divert ruff's answer.
        variables = {name: value for name, value in self.interpreter.environment.items() if name != "RUFF_OUTPUT_FILE"}
        self.results.depends_on(programs=argv[:1])
        done = process.run(argv, self.project.root, variables, limits, stdin=stdin)
        if done.killed:
            self.budget.check()
            advice = "Raise `max-memory`." if done.killed == "memory" else f"Raise `engines.{engine}.timeout`."
            raise ToolError(f"{engine or Path(argv[0]).name} was stopped at its {done.killed} limit. {advice}")
        return done

    def find_tool(self, name: str) -> str | None:
        """The project's own version of a program, else heal's, else one on `PATH`."""
        path = self.interpreter.environment["PATH"]
        return self.interpreter.tool(name) or own_tool(name) or shutil.which(name, path=path)


def own_tool(name: str) -> str | None:
    """A program that was installed with heal."""
    folders = (Path(sys.executable).parent, Path(sys.prefix, "Scripts"), Path(sys.argv[0]).parent)
    return shutil.which(name, path=os.pathsep.join(str(folder) for folder in folders if folder.is_absolute()))
