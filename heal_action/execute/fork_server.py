"""Runs tests with edits that are made in memory only. This is the client of `probe/fork_server.py`."""

import marshal
import os
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from io import BytesIO
from pathlib import Path
from typing import Any, Literal, NamedTuple

from heal_action.core.errors import ToolError
from heal_action.core.records import Outcome
from heal_action.execute import probe_client, process
from heal_action.execute.cache.accesses import Accesses
from heal_action.execute.session import Session
from heal_action.project.project import is_test

Start = Literal["collected", "imported", "cold"]
"""Where each job starts: in a fork of a runner that has collected the tests, or has only been imported; or anew."""
Lines = dict[str, set[int]]

STARTS: tuple[Start, ...] = ("collected", "imported", "cold") if hasattr(os, "fork") else ("cold",)
WAITING_FACTOR = 4
"""A test that is waiting, for a lock or for a core, gets this many times its limit."""


def merged(traces: Iterable[Lines]) -> Lines:
    union: Lines = {}
    for lines in traces:
        for path, numbers in lines.items():
            union.setdefault(path, set()).update(numbers)
    return union


class Job(NamedTuple):
    tests: list[str] | None
    """Ids or files, in the order in which to run them; None for all."""
    limit: Callable[[str], float]
    """Seconds for a test, or for "", which is all that comes before the first."""
    sources: Mapping[str, str] = {}
    """The edited files, for whatever imports them from now on."""
    functions: Sequence[tuple[str, str, str]] = ()
    """For what is imported already: a path, and a function's old and new text."""
    trace: bool = False
    exhaustive: bool = False
    """Go on after a failure."""


class TestResult(NamedTuple):
    outcome: Outcome
    seconds: float
    exception: str = ""
    path: str = ""
    line: int = 0


@dataclass
class JobResult:
    ending: Literal["finished", "unsupported", "stopped", "died"] = "died"
    """`unsupported`: these edits cannot be made from this start. `stopped`: a limit was reached."""
    tests: dict[str, TestResult] = field(default_factory=dict)
    lines: dict[str, Lines] = field(default_factory=dict)
    """By test; under "" are those that ran on import."""
    imported: list[str] = field(default_factory=list)
    """The files of all modules, when the tests ran in a copy."""
    shares: bool = False
    """It used a port, a database, another process or a file that a second job might use too."""

    @property
    def failed(self) -> list[str]:
        return [test for test, result in self.tests.items() if result.outcome == "failed"]

    @property
    def passed(self) -> list[str]:
        return [test for test, result in self.tests.items() if result.outcome == "passed"]


class Launch(NamedTuple):
    argv: Sequence[str]
    root: Path
    cwd: str
    environment: Mapping[str, str]
    tests: list[str] | None
    """All that any job may ask for."""


class ForkServer:
    """Starts the command when a job needs it, and again if it has died or been closed."""

    def __init__(self, session: Session, launch: Launch, start: Start) -> None:
        self._session, self._launch, self._start = session, launch, start
        self._server: threading.Thread | None = None
        self._closing = threading.Event()
        self._is_idle = False
        self._folder = Path()

    def run(self, job: Job, seconds: float) -> JobResult:
        """Takes at most about `seconds`."""
        deadline = time.monotonic() + seconds
        if not (self._server and self._server.is_alive()):
            self.close()
            self._folder = Path(tempfile.mkdtemp(prefix="heal-")).resolve()
        try:
            self._submit(job)
            return self._collect(job, deadline)
        except BaseException:
            self.close()
            raise
        finally:
            if self._start == "cold":
                self.close()

    def close(self) -> None:
        if self._server:
            if self._is_idle:
                (self._folder / "quit").touch()
                self._server.join(process.GRACE_SECONDS)
            self._closing.set()
            self._server.join()
        if self._folder.is_absolute():
            shutil.rmtree(self._folder, ignore_errors=True)
        self._server, self._folder = None, Path()

    def _submit(self, job: Job) -> None:
        self._is_idle = False
        (self._folder / "results").write_bytes(b"")
        fields = {**job._asdict(), "sources": dict(job.sources), "limit": None}
        (self._folder / "next").write_bytes(marshal.dumps(fields, 4))
        (self._folder / "next").replace(self._folder / ("current" if self._start == "cold" else "job"))
        if not self._server:
            self._closing.clear()
            self._server = threading.Thread(target=self._serve, args=(self._prepare(),), daemon=True)
            self._server.start()

    def _prepare(self) -> dict[str, str]:
        launch, project = self._launch, self._session.project
        fork_server = {
            "start": self._start,
            "heal": os.getpid(),
            "tests": launch.tests,
            "known_failing": list(self._session.settings.known_failing),
            "untraced": [path for path in project.python_files if is_test(path)],
            "in_copy": launch.root != project.root,
        }
        # A job that is killed cannot delete its temporary files.
        (self._folder / "tmp").mkdir()
        variables = {**launch.environment, "TMPDIR": str(self._folder / "tmp")}
        return probe_client.prepare(self._folder, launch.root.resolve(), {"fork_server": fork_server}, variables)

    def _serve(self, environment: dict[str, str]) -> None:
        session, launch = self._session, self._launch
        limits = process.Limits(session.budget.remaining, session.memory_limit, stalled=self._closing.is_set)
        command = launch.argv, launch.root / launch.cwd, environment
        with suppress(ToolError):
            process.run(*command, limits, waiting=session.standby.take(*command))

    def _collect(self, job: Job, deadline: float) -> JobResult:
        result, watchdog, test = JobResult(), _Watchdog(job.limit("")), ""
        for kind, *fields in self._records():
            if kind == "ended":
                self._is_idle = True
                return result
            if kind == "forked":
                watchdog.pid = fields[0]
            elif kind == "start":
                test = fields[0]
                watchdog.restart(job.limit(test))
            elif kind != "waiting":
                _record(result, test, kind, fields)
            elif result.ending != "stopped" and (time.monotonic() > deadline or watchdog.is_overdue()):
                result.ending = "stopped"
                if time.monotonic() <= deadline and test not in result.tests:
                    result.tests[test] = TestResult("failed", watchdog.limit, "Timeout")
                if not watchdog.pid:
                    break
                process.kill_tree(watchdog.pid)
        if result.ending == "died" and test not in result.tests:
            result.tests[test] = TestResult("failed", 0, "Crash")
        self.close()
        return result

    def _records(self) -> Iterator[tuple[Any, ...]]:
        """Until the command ends, with ("waiting",) whenever there is no new record."""
        unread, started = b"", time.monotonic()
        with (self._folder / "results").open("rb", buffering=0) as file:
            while True:
                alive = self._server is not None and self._server.is_alive()
                stream, done = BytesIO(unread := unread + file.read()), 0
                with suppress(EOFError, ValueError, TypeError):
                    while done < len(unread):
                        record, done = marshal.load(stream), stream.tell()
                        yield record
                unread = unread[done:]
                if not alive:
                    return
                yield ("waiting",)
                time.sleep(0.0005 if time.monotonic() - started < 0.1 else 0.005)


def _record(result: JobResult, test: str, kind: str, fields: list[Any]) -> None:
    if kind == "test":
        result.tests[fields[0]] = TestResult(*fields[1:])
    elif kind == "lines":
        for path, lines in fields[0].items():
            result.lines.setdefault(test, {}).setdefault(path, set()).update(lines)
    elif kind == "accesses":
        accesses = Accesses()
        accesses.process_ends(*fields)
        result.shares |= not accesses.stays_within()
    elif kind == "imported":
        result.imported = fields[0]
    elif kind in ("finished", "unsupported"):
        result.ending = "finished" if kind == "finished" else "unsupported"


class _Watchdog:
    """Tells a test in an endless loop from one that is only slow because the machine is busy."""

    def __init__(self, limit: float) -> None:
        self.pid = 0
        self.restart(limit)

    def restart(self, limit: float) -> None:
        self.limit, self._since = limit, time.monotonic()
        self._used: float | None = None

    def is_overdue(self) -> bool:
        import psutil

        waited = time.monotonic() - self._since
        if self.pid and waited >= self.limit / 4:
            with suppress(psutil.Error):
                used = sum(psutil.Process(self.pid).cpu_times()[:2])
                self._used = used if self._used is None else self._used
                if used - self._used > self.limit * 3 / 4:
                    return True
        return waited > self.limit * WAITING_FACTOR
