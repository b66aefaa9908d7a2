"""Starts pytest while heal still works out what to run. It loads nothing of the project until it is used."""

import marshal
import os
import select
import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from heal_action.core.errors import HealError, ToolError
from heal_action.core.settings import Settings
from heal_action.execute import find_python, process
from heal_action.execute.command_line import split
from heal_action.execute.environment import project_environment, with_probe

SECONDS_TO_START = 2
_STARTED = b"standby"
"""The probe's first output. A Python that does not load the probe only prints pytest's version."""
_OF_ONE_RUN = ("HEAL_PROBE", "TMPDIR")


class Standby:
    def __init__(self, settings: Settings) -> None:
        self._lock = threading.Lock()
        self._child: subprocess.Popen[bytes] | None = None
        self._command: object = None
        self._is_guess = False
        self._is_closed = settings.jobs == 1 or os.name != "posix"
        self.expects_more = False
        """Whether one run is likely to lead to the next, as in a repair."""

    def guess(self, root: Path, settings: Settings) -> None:
        """From the settings alone, so that pytest starts beside heal itself. A wrong guess is discarded."""
        with suppress(HealError):  # The run will report it.
            python = None if settings.no_run or settings.junit else find_python.at_hand(root, settings)
            if python and (script := Path(python).with_name("pytest")).is_file():
                name, *arguments = split(settings.run[0]) if settings.run else ("python", "-m", "pytest")
                program = {"python": python, "python3": python, "pytest": str(script)}.get(name, name)
                self.prepare([program, *arguments], root, with_probe(project_environment(settings, python)))
                self._is_guess = True

    def prepare(self, argv: Sequence[str], cwd: Path, variables: Mapping[str, str]) -> None:
        """`variables` must be those that start the probe."""
        launcher, command = _launcher(argv), _command(argv, cwd, variables)
        with self._lock, suppress(ToolError):
            self._discard_wrong_guess(command)
            if launcher and not (self._child or self._is_closed):
                waiting = {**variables, "HEAL_PROBE": "standby"}
                self._child = process.start([*launcher, "--version"], cwd, waiting, has_input=True)
                self._command = command

    def take(self, argv: Sequence[str], cwd: Path, variables: Mapping[str, str]) -> process.Waiting | None:
        """If it was started in the same way, whatever pytest's arguments."""
        command = _command(argv, cwd, variables)
        with self._lock:
            self._discard_wrong_guess(command)
            if not (child := self._child) or self._command != command:
                return None
            self._child = None
        if not _is_waiting(child):
            process.discard(child)
            return None
        if self.expects_more:
            self.prepare(argv, cwd, variables)
        arguments = argv[len(_launcher(argv)) :]
        return process.Waiting(child, marshal.dumps((list(argv), list(arguments), dict(variables)), 4))

    def _discard_wrong_guess(self, command: object) -> None:
        if self._is_guess and self._child and self._command != command:
            process.discard(self._child)
            self._child = None
        self._is_guess = False

    def close(self) -> None:
        """For good: the run is over, or has installed something."""
        with self._lock:
            child, self._child, self._is_closed = self._child, None, True
        if child:
            process.discard(child)


def _launcher(argv: Sequence[str]) -> list[str]:
    """What stands before pytest's own arguments; empty for any other command."""
    name = os.path.basename(argv[0]) if os.path.isabs(argv[0]) else ""
    if name.rstrip("0123456789.") == "python" and list(argv[1:3]) == ["-m", "pytest"]:
        return list(argv[:3])
    return [argv[0]] if name == "pytest" else []


def _command(argv: Sequence[str], cwd: Path, variables: Mapping[str, str]) -> object:
    return _launcher(argv), cwd, {name: value for name, value in variables.items() if name not in _OF_ONE_RUN}


def _is_waiting(child: "subprocess.Popen[bytes]") -> bool:
    if not child.stdout:
        return False
    output = select.poll()
    output.register(child.stdout)
    has_started = output.poll(SECONDS_TO_START * 1000) and os.read(child.stdout.fileno(), len(_STARTED)) == _STARTED
    return bool(has_started) and child.poll() is None
