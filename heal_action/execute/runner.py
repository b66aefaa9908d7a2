"""Runs the commands that must pass, within their limits, and records what happened."""

import os
import shlex
import shutil
import sys
from collections.abc import Collection, Sequence
from pathlib import Path

from msgspec.structs import replace

from heal_action.core.errors import StopError
from heal_action.core.records import Command, CommandRun, Failure, Span
from heal_action.core.settings import Script
from heal_action.execute import process, script_criteria, tracebacks, unrunnable
from heal_action.execute.command_line import split
from heal_action.execute.probe_client import Observation
from heal_action.execute.session import Session, own_tool
from heal_action.execute.tally import Tally
from heal_action.project.files import drop_stale_bytecode

RERUN_FACTOR = 10
MIN_TIME_LIMIT = 20
UNMEASURED_TRIAL_LIMIT = 120
MAX_LOGGED_OUTPUT = 20_000


class CannotRunError(Exception):
    """Commands may not be run any more, so repairs are verified by static checks only."""


def display(command: Command) -> str:
    """A command as a user would type it."""
    argv = [Path(command.argv[0]).name if os.path.isabs(command.argv[0]) else command.argv[0], *command.argv[1:]]
    return " ".join(argv[:3]) if command.discovered else shlex.join(argv)


class Runner:
    def __init__(self, session: Session, commands: Sequence[Command]) -> None:
        self._session = session
        self.commands = tuple(commands)
        self.extra_paths: set[str] = set()
        """Files outside the scope whose tests have been added to the commands."""
        self.reruns = 0
        """Of commands that are not repeatable."""
        self.limits: dict[Command, float] = {}
        """Time limits that override every other, for a retry with more time."""
        self._started: set[Command] = set()
        self._set_up: set[Command] = set()
        self._measured: dict[Command, float] = {}
        self._tally = Tally(session)
        self._hook_time = session.policy.time_limit
        for change in session.project.changes if commands else ():
            if change.new and change.new.endswith(".py"):
                drop_stale_bytecode(session.project.root / change.new)

    def run(
        self,
        command: Command,
        only: Collection[str] | None = None,
        watch: Sequence[Span] = (),
        *,
        trial: bool = False,
        overlay: Sequence[Path] = (),
    ) -> CommandRun:
        """`only` narrows a test run to these test ids or files. A `trial` runs code that may hang or fill memory.

        Packages in the folders of `overlay` are imported in place of the installed ones.
        Raises `CannotRunError` when the hook's time is spent or reruns are forbidden, and `StopError` at a limit.
        """
        from tempfile import TemporaryDirectory

        session = self._session
        self._check_allowed(command)
        script = session.settings.scripts.get(command.script)
        if script and (failed_start := self._prepare(command, script)):
            return failed_start
        session.log.doing("execute", "run", f"Running {display(command)}")
        # The probe's records are not redacted, so they do not outlive the command.
        with TemporaryDirectory(prefix="probe-", dir=session.folder.resolve(), ignore_cleanup_errors=True) as folder:
            observation = Observation(session.project, Path(folder), only, watch, self._request(command, only))
            # With --format json and its like, standard output holds the report alone.
            echo = (sys.stdout if session.settings.format == "text" else sys.stderr, sys.stderr)
            done = process.run(
                self.resolved(command),
                session.project.root / command.cwd,
                observation.environment(self.environment(command, overlay)),
                self._limits(command, observation, trial=trial),
                echo=echo if command.streamed else None,
            )
            self._count_time(done)
            run = self._record(command, done, observation, partial=only is not None)
        if command.discovered:
            run, reasons = unrunnable.excused(session, run)
            self._tally.add(run, reasons)
        collected_all = run.outcomes and all("::" in test for test in run.failures)
        if only is None and not run.killed and (run.ok or collected_all):
            self._measured[command] = max(self._measured.get(command, 0), run.seconds)
        self._log(run)
        return run

    def _request(self, command: Command, only: Collection[str] | None) -> dict[str, object]:
        session = self._session
        is_whole = not command.discovered or session.project.scope.everything or session.policy.tests_everything
        # A floor on coverage says nothing about a part of the suite.
        return {"streamed": command.streamed, "tidy": command.discovered, "coverage": is_whole and only is None}

    def _check_allowed(self, command: Command) -> None:
        settings = self._session.settings
        self._session.budget.check()
        if self._hook_time is not None and self._hook_time <= 0:
            raise CannotRunError
        if command in self._started and not command.repeatable:
            if settings.max_attempts == 0:
                self._session.log.note("execute", "With --max-attempts 0 the command was not run again.")
                raise CannotRunError
            if self.reruns >= settings.max_attempts:
                raise StopError("max attempts", f"The command was rerun {self.reruns} times. Raise --max-attempts.")
            self.reruns += 1
        self._started.add(command)

    def _prepare(self, command: Command, script: Script) -> CommandRun | None:
        """The failure that keeps a script from starting. Its set-up is run until it has passed once."""
        if missing := script_criteria.missing_variables(script, self._session.interpreter.environment):
            return CommandRun(command, 1, False, failures={"": missing})
        if script.setup and command not in self._set_up:
            run = self.run(Command(split(script.setup), command.cwd, streamed=command.streamed))
            if not run.ok:
                self._session.log.note("execute", f"The set-up of {command.script} failed: {script.setup}")
                return replace(run, command=command)
            self._set_up.add(command)
        return None

    def _count_time(self, done: process.Finished) -> None:
        if done.killed == "time":
            self._session.budget.check()
        if self._hook_time is not None:
            self._hook_time -= done.seconds
            if done.killed == "time" and self._hook_time <= 0:
                self._session.log.note(
                    "execute",
                    f"The tests need more than the hook's {self._session.settings.hook_time:g} s, so only "
                    "static checks ran: not verified by tests. Run `heal` to verify, or raise `hook-time`.",
                )
                raise CannotRunError

    def environment(self, command: Command, overlay: Sequence[Path] = ()) -> dict[str, str]:
        variables = self._session.interpreter.environment | dict(command.env)
        variables |= {"PYTHONUNBUFFERED": "1"} if command.streamed else {}
        if overlay:
            variables["PYTHONPATH"] = os.pathsep.join(filter(None, [*map(str, overlay), variables.get("PYTHONPATH")]))
        return variables

    def resolved(self, command: Command) -> list[str]:
        """The command's argument list, with its program found."""
        interpreter, program = self._session.interpreter, command.argv[0]
        if program in ("python", "python3") and interpreter.named:
            program = interpreter.named
        elif not os.path.dirname(program):
            fallback = own_tool(program) if program in ("ruff", "mypy") else None
            on_path = shutil.which(program, path=interpreter.environment["PATH"])
            program = interpreter.tool(program) or on_path or fallback or program
        return [program, *command.argv[1:]]

    def time_limit(self, command: Command, *, trial: bool = False) -> float:
        session = self._session
        seconds = self.limits.get(command) or command.timeout or session.settings.timeout
        if not seconds and command in self._measured:
            # Tests that failed early say little about how long they take to pass.
            seconds = max(RERUN_FACTOR * self._measured[command], MIN_TIME_LIMIT * (1 if trial else RERUN_FACTOR))
        elif not seconds and trial and command.repeatable:
            seconds = UNMEASURED_TRIAL_LIMIT
        return min(filter(None, (seconds, self._hook_time, session.budget.remaining)), default=0)

    def _limits(self, command: Command, observation: Observation, *, trial: bool) -> process.Limits:
        settings = self._session.settings
        memory = self._session.memory_limit if trial or settings.max_memory else None
        configured = self.limits.get(command) or command.timeout or settings.timeout
        stalled = None if configured else observation.stalled
        return process.Limits(self.time_limit(command, trial=trial), memory, stalled=stalled)

    def _record(self, command: Command, done: process.Finished, observation: Observation, partial: bool) -> CommandRun:
        observation.read()
        outcomes, failures = observation.outcomes, observation.failures
        if done.killed or observation.unfinished:
            termination = _termination(done, observation)
            outcomes.update(dict.fromkeys(observation.unfinished, "failed"))
            failures.update(dict.fromkeys(observation.unfinished or [""], termination))
        known = set(filter(self._session.settings.is_known_failing, outcomes))
        failed = {test for test, outcome in outcomes.items() if outcome == "failed"}
        only_known_failures = bool(failed) and failed <= known and done.status == 1 and "" not in failures
        nothing_to_run = done.status == unrunnable.NO_TESTS_COLLECTED and (command.discovered or partial)
        ok = not done.killed and (done.status == 0 or only_known_failures or nothing_to_run)
        if script := self._session.settings.scripts.get(command.script):
            ok, failures = script_criteria.verdict(script, self._session.project.root / command.cwd, done, failures)
        if not ok and not failures and (printed := tracebacks.parse(done.output)):
            failures[""] = observation.with_project_paths(printed)
        failures = {test: failure for test, failure in failures.items() if test not in known}
        return CommandRun(
            command,
            done.status,
            ok,
            done.output,
            done.seconds,
            done.peak_memory,
            done.killed,
            {test: outcome for test, outcome in outcomes.items() if test not in known},
            {} if ok else _with_shared_owners(failures),
            tuple(observation.warnings),
            observation.reached,
            partial and observation.narrowed,
        )

    def _log(self, run: CommandRun) -> None:
        session = self._session
        message = f"{display(run.command)} exited with {run.status} after {run.seconds:.2f} s"
        if run.ok:
            session.log.write("execute", "passed", message)
            return
        involved = {frame.path for failure in run.failures.values() for frame in failure.frames if frame.in_project}
        for path in involved | {change.new for change in session.project.changes[:200] if change.new}:
            if source := session.project.readable(path):
                session.redact.learn(source.text)
        session.log.write("execute", "failed", f"{message}\n{session.redact(run.output)[-MAX_LOGGED_OUTPUT:]}", "ERROR")


def _termination(done: process.Finished, observation: Observation) -> Failure:
    if done.killed == "time":
        return Failure("Timeout", f"still running after {done.seconds:.0f} s", observation.hung_stack())
    if done.killed == "memory":
        return Failure("MemoryLimit", f"stopped at {done.peak_memory // process.MEGABYTE} MB")
    return Failure("Crash", f"the process ended during a test with status {done.status}")


def _with_shared_owners(failures: dict[str, Failure]) -> dict[str, Failure]:
    """The probe inspects an object that lacks an attribute only once, so equal failures share the result."""
    owners = {(failure.message, failure.name): failure.owner for failure in failures.values() if failure.owner}
    return {
        test: replace(failure, owner=failure.owner or owners.get((failure.message, failure.name)))
        for test, failure in failures.items()
    }
