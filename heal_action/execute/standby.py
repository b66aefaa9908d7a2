"""Starts pytest while heal still works out what to run. It loads nothing of the project until it is used."""

import marshal
import os
import re
import subprocess
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from heal_action.core.errors import ToolError
from heal_action.core.lazy_regex import lazy_regex
from heal_action.execute import process

_PYTEST = lazy_regex(r"(python[\d.]*\0-m\0)?pytest(\0.*)?", re.DOTALL)
_OF_ONE_RUN = ("HEAL_PROBE", "TMPDIR")


class Standby:
    def __init__(self, *, enabled: bool) -> None:
        self._lock = threading.Lock()
        self._child: subprocess.Popen[bytes] | None = None
        self._command: object = None
        self._is_closed = not enabled or os.name != "posix"
        self.expects_more = False
        """Whether one run is likely to lead to the next, as in a repair."""

    def prepare(self, argv: Sequence[str], cwd: Path, variables: Mapping[str, str]) -> None:
        """`variables` must be those that start the probe."""
        is_pytest = _PYTEST.fullmatch("\0".join([os.path.basename(argv[0]), *argv[1:]])) and os.path.isabs(argv[0])
        with self._lock, suppress(ToolError):
            if is_pytest and not (self._child or self._is_closed):
                self._child = process.start(argv, cwd, {**variables, "HEAL_PROBE": "standby"}, has_input=True)
                self._command = _command(argv, cwd, variables)

    def take(self, argv: Sequence[str], cwd: Path, variables: Mapping[str, str]) -> process.Waiting | None:
        """If it is this very command."""
        with self._lock:
            child = self._child
            if not child or self._command != _command(argv, cwd, variables) or child.poll() is not None:
                return None
            self._child = None
        if self.expects_more:
            self.prepare(argv, cwd, variables)
        return process.Waiting(child, marshal.dumps((list(argv), dict(variables)), 4))

    def close(self) -> None:
        """For good: the run is over, or has installed something."""
        with self._lock:
            child, self._child, self._is_closed = self._child, None, True
        if child:
            process.discard(child)


def _command(argv: Sequence[str], cwd: Path, variables: Mapping[str, str]) -> object:
    return list(argv), cwd, {name: value for name, value in variables.items() if name not in _OF_ONE_RUN}
