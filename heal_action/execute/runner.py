"""Runs the commands that must pass, within their limits, and records what happened."""

import os
import shlex
import shutil
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from heal_action.core.errors import StopError
from heal_action.core.memo import memoize
from heal_action.core.records import Command, CommandRun, Failure, Span
from heal_action.core.settings import Script
from heal_action.execute import process, script_criteria, unrunnable
from heal_action.execute.cache import commands as cached
from heal_action.execute.command_line import split
from heal_action.execute.environment import with_probe
from heal_action.execute.isolation import Isolation
from heal_action.execute.session import Session, own_tool
from heal_action.execute.tally import Tally
from heal_action.project.files import drop_stale_bytecode

if TYPE_CHECKING:
    from heal_action.execute.probe_client import Observation
    from heal_action.execute.selection.selector import Selector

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
        """Files outside the scope whose scripts have been added to the commands."""
        self.reruns = 0
        """Of commands that are not repeatable."""
        self.limits: dict[Command, float] = {}
        """Time limits that override every other, for a retry with more time."""
        self.importing: Callable[[], Collection[str]] = tuple
        """Gives the files whose imports lead to the change. It only orders tests."""
        self.on_failure: Callable[[], object] = tuple
        """Called while a command still runs, if one of its tests has failed."""
        self._on_start: Callable[[], object] = tuple
        self._started: set[Command] = set()
        self._set_up: set[Command] = set()
        self._measured: dict[Command, float] = {}
        self._tally, self._isolation = Tally(session), Isolation(session.project)
        self.hook_time = session.policy.time_limit
        """What is left of the commit hook's seconds."""
        for change in session.project.changes if commands else ():
            if change.new and change.new.endswith(".py"):
                drop_stale_bytecode(session.project.root / change.new)

    @property
    def is_isolated(self) -> bool:
        """Whether its commands may run beside another project's."""
        return all(map(self._isolation.holds_for, self.commands))

    @contextmanager
    def starting(self, call: Callable[[], object]) -> Iterator[None]:
        """Meanwhile, `call` is made as each command has started. Work that began earlier would hold the command up."""
        self._on_start = call
        try:
            yield
        finally:
            self._on_start = tuple

    def earlier_run(self, command: Command, watch: Sequence[Span]) -> CommandRun | None:
        """One that passed on the same files, tools and environment."""
        if not (found := cached.find(self._session, command, watch)):
            return None
        self._started.add(command)
        self._session.log.write("execute", "cached", f"{display(command)} passed earlier on the same files")
        self._tally.add(*found, "", {})
        return found[0]

    def run(
        self,
        command: Command,
        only: Collection[str] | None = None,
        watch: Sequence[Span] = (),
        *,
        trial: bool = False,
        overlay: Sequence[Path] = (),
        watch_from: Collection[str] = (),
    ) -> CommandRun:
        """`only` narrows a test run to these test ids or files. A `trial` runs code that may hang or fill memory.

        Packages in the folders of `overlay` are imported in place of the installed ones. The tests in
        `watch_from` are expected to reach all of `watch`.
        Raises `CannotRunError` when the hook's time is spent or reruns are forbidden, and `StopError` at a limit.
        """
        is_first = command not in self._started
        self._check_allowed(command)
        script = self._session.settings.scripts.get(command.script)
        if script and (failed_start := self._prepare(command, script)):
            return failed_start
        request = self._request(command, only) | {"watch_from": list(watch_from)}
        is_whole = only is None and not overlay
        if is_selected := command.discovered and is_whole:
            self.start_early(command)
        selector = self._selector(command) if is_selected else None
        choice = selector.choose(watch) if selector else None
        if selector and choice:
            if not choice.needs_run:
                run = CommandRun(command, 0, True, unaffected=choice.unaffected)
                self._tally.add(run, len(choice.base.tests), "", {})
                return run
            request |= selector.request(choice, self.importing, learns=not trial)
        request["accesses"] = self._isolation.is_wanted or (is_whole and cached.is_cacheable(self._session, command))
        meanwhile = partial(selector.save_outlines, choice) if selector and choice and not trial else tuple
        run, seen = self._observe(command, only, watch, request, trial=trial, overlay=overlay, meanwhile=meanwhile)
        if run.cut and not (is_first and run.failures):  # A failure that was seen is reported, whatever the time.
            self._session.budget.check()
        if "usage" in request or request["accesses"] or watch:
            run = self._without_the_probes_failures(run)
        if not overlay:
            self._remember(run, watch, seen, is_reusable=is_whole and not (selector and selector.has_unknown_inputs))
        run, reasons = unrunnable.excused(self._session, run) if command.discovered else (run, {})
        if selector and choice and not trial:
            selector.learn(choice, seen, run)
        if is_whole and (command.discovered or run.cut or command in self._tally):
            self._tally.add(run, len(seen.collected), choice.reason if choice else "", reasons)
        if run.cut and not (run.outcomes or run.failures):
            raise CannotRunError
        collected_all = run.outcomes and all("::" in test for test in run.failures)
        if only is None and not (run.killed or run.cut or run.unaffected) and (run.ok or collected_all):
            self._measured[command] = max(self._measured.get(command, 0), run.seconds)
        self._log(run)
        return run

    def _remember(self, run: CommandRun, watch: Sequence[Span], seen: "Observation", *, is_reusable: bool) -> None:
        session = self._session
        self._isolation.learn(run, seen.accesses)
        if not run.ok:
            session.results.command_failed()
        elif is_reusable and not run.cut:
            session.results.depends_on(programs=self.resolved(run.command)[:1])
            cached.add(session, run, watch, seen.accesses, len(seen.collected))

    def start_early(self, command: Command) -> None:
        if command.repeatable and not (command.script or command.streamed):
            variables = with_probe(self.environment(command))
            self._session.standby.prepare(self.resolved(command), self._session.project.root / command.cwd, variables)

    def users(self, command: Command, paths: Collection[str]) -> dict[str, set[str]] | None:
        """The tests that are known to use each of those files that any does. None where there is no map."""
        return self._selector(command).users(paths) if command.discovered else None

    def passed_earlier(self, command: Command) -> set[str]:
        """The tests that passed in the map which the last run of a suite started from."""
        return self._selector(command).passed_earlier if command.discovered else set()

    @memoize
    def _selector(self, command: Command) -> "Selector":
        from heal_action.execute.selection.selector import Selector

        return Selector(self._session, command, self.environment(command))

    def _request(self, command: Command, only: Collection[str] | None) -> dict[str, object]:
        session = self._session
        is_whole = not command.discovered or session.project.scope.everything or session.policy.tests_everything
        return {
            "streamed": command.streamed,
            "tidy": command.discovered,
            "coverage": is_whole and only is None,  # A floor on coverage says nothing about a part of the suite.
            # Which lines a failing suite misses is of no interest, unless they are a repair's.
            "watch_until_failure": not session.project.edited,
            "limited": self.hook_time is not None,
        }

    def _observe(
        self,
        command: Command,
        only: Collection[str] | None,
        watch: Sequence[Span],
        request: dict[str, object],
        *,
        trial: bool = False,
        overlay: Sequence[Path] = (),
        meanwhile: Callable[[], object] = tuple,
    ) -> "tuple[CommandRun, Observation]":
        from tempfile import TemporaryDirectory

        from heal_action.execute import results
        from heal_action.execute.deadline import Deadline
        from heal_action.execute.probe_client import Observation

        session = self._session
        session.log.doing("execute", "run", f"Running {display(command)}")

        def blocks(test: str, failure: Failure) -> bool:
            is_excused = session.settings.is_known_failing(test) or unrunnable.reason(session, command, test, failure)
            return only is None and not is_excused

        # The probe's records are not redacted, so they do not outlive the command.
        with TemporaryDirectory(prefix="probe-", dir=session.folder.resolve(), ignore_cleanup_errors=True) as folder:
            seen = Observation(session.project, Path(folder), only, watch, request)
            deadline = None if self.hook_time is None else Deadline(seen, self.hook_time, blocks)
            limits = self._limits(command, seen, trial=trial)
            is_over = deadline.is_over if deadline else limits.stalled

            def poll() -> bool:
                seen.read()
                if seen.failures:
                    self.on_failure()
                return bool(is_over and is_over())

            # With --format json and its like, standard output holds the report alone.
            echo = (sys.stdout if session.settings.format == "text" else sys.stderr, sys.stderr)
            argv, cwd = self.resolved(command, overlay), session.project.root / command.cwd
            variables = seen.environment(self.environment(command, overlay))
            done = process.run(
                argv,
                cwd,
                variables,
                replace(limits, stalled=poll),
                echo=echo if command.streamed else None,
                on_start=lambda: (self._on_start(), meanwhile()),
                waiting=session.standby.take(argv, cwd, variables),
            )
            stopped = bool(deadline and deadline.has_asked) or not session.budget.remaining
            if self.hook_time is not None:
                self.hook_time -= done.seconds
                stopped |= self.hook_time <= 0
            return results.of(session, command, done, seen, stopped=stopped), seen

    def _without_the_probes_failures(self, run: CommandRun) -> CommandRun:
        """Watching a test takes room on its stack, so one that ran out of it gets a second run, unwatched."""
        tests = {test for test, failure in run.failures.items() if test and failure.exception == "RecursionError"}
        if not tests or not run.command.repeatable or (self.hook_time is not None and self.hook_time <= 0):
            return run
        again, _ = self._observe(run.command, tests, (), self._request(run.command, tests))
        passed = tests & again.tests("passed")
        failures = {test: failure for test, failure in run.failures.items() if test not in passed}
        return replace(run, ok=not failures, failures=failures, outcomes=run.outcomes | dict.fromkeys(passed, "passed"))

    def _check_allowed(self, command: Command) -> None:
        settings = self._session.settings
        self._session.budget.check()
        if self.hook_time is not None and self.hook_time <= 0:
            self._tally.out_of_time(command)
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

    def environment(self, command: Command, overlay: Sequence[Path] = ()) -> dict[str, str]:
        interpreter = self._session.interpreter.with_overlay(overlay)
        variables = interpreter.overlaid(interpreter.environment | dict(command.env))
        return variables | ({"PYTHONUNBUFFERED": "1"} if command.streamed else {})

    def resolved(self, command: Command, overlay: Sequence[Path] = ()) -> list[str]:
        """The command's argument list, with its program found."""
        interpreter, program = self._session.interpreter.with_overlay(overlay), command.argv[0]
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
        return min(filter(None, (seconds, self.hook_time, session.budget.remaining)), default=0)

    def _limits(self, command: Command, observation: "Observation", *, trial: bool) -> process.Limits:
        settings = self._session.settings
        memory = self._session.memory_limit if trial or settings.max_memory else None
        configured = self.limits.get(command) or command.timeout or settings.timeout
        stalled = None if configured else observation.stalled
        return process.Limits(self.time_limit(command, trial=trial), memory, stalled=stalled)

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
