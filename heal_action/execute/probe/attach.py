"""Attaches the probe to whatever the process turns out to be: a script, pytest or unittest."""

from __future__ import annotations

import faulthandler
import os
import sys

from . import channel
from .runner_watch import RunnerWatch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import TracebackType
    from typing import Any

PLUGIN = "_heal_probe.pytest_plugin"


def attach() -> None:
    if "fork_server" in channel.request:
        from . import fork_server

        fork_server.attach()
        return
    sys.meta_path.insert(0, RunnerWatch(PLUGIN, "_heal_probe.unittest_results"))
    _record_crashes()
    _record_warnings()
    _dump_stack_when_asked()
    if channel.request["watch"]:
        from . import reach

        reach.attach()


def _record_crashes() -> None:
    previous = sys.excepthook

    def hook(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        previous(kind, error, traceback)
        from .debugger import describe

        channel.send("crash", describe(error))

    sys.excepthook = hook


def _record_warnings() -> None:
    import warnings

    previous = warnings.showwarning

    def show(
        message: Warning | str, category: type[Warning], filename: str, lineno: int, *rest: Any, **named: Any
    ) -> None:
        channel.send("warning", category.__name__, str(message)[:1000], filename, lineno)
        previous(message, category, filename, lineno, *rest, **named)

    warnings.showwarning = show


def _dump_stack_when_asked() -> None:
    number = getattr(__import__("_signal"), "SIGURG", None)
    if number and sys.platform != "win32":
        try:
            descriptor = os.open(f"{channel.FOLDER}/{os.getpid()}.stack", os.O_WRONLY | os.O_CREAT, 0o600)
        except OSError:
            return
        faulthandler.register(number, descriptor, all_threads=False)
