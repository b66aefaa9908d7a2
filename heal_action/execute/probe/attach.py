"""Attaches the probe to whatever the process turns out to be: a script, pytest or unittest."""

from __future__ import annotations

import faulthandler
import os
import sys

from . import channel

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import TracebackType
    from typing import Any

PLUGIN = "_heal_probe.pytest_plugin"


class _RunnerWatch:
    """Sees a test runner being imported. It finds nothing itself, so the import goes on as usual."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        if name == "_pytest.config":
            # Set this late, and unset by the plugin, so that it never reaches a Python that lacks the probe.
            os.environ["PYTEST_PLUGINS"] = ",".join(filter(None, [PLUGIN, os.environ.get("PYTEST_PLUGINS")]))
        elif name == "unittest.main" and "_pytest" not in sys.modules:
            from . import unittest_results

            unittest_results.attach()

    @staticmethod
    def invalidate_caches() -> None:
        pass


def attach() -> None:
    if "screen" in channel.request:
        from . import screen

        screen.attach()
        return
    sys.meta_path.insert(0, _RunnerWatch)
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
