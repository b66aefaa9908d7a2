"""Attaches the probe to whatever the process turns out to be: a script, pytest or unittest."""

from __future__ import annotations

import faulthandler
import os
import sys

from . import channel, garbage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import TracebackType
    from typing import Any


class _RunnerWatch:
    """Hooks into a test runner as it is imported. It sits on `sys.meta_path`, but finds nothing itself."""

    def __init__(self, pytest_plugin: str, unittest_module: str) -> None:
        self._plugin, self._unittest_module = pytest_plugin, unittest_module
        if "_pytest.config" in sys.modules:
            self.find_spec("_pytest.config")

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "_pytest.config":
            garbage.pytest_starts()
            # Set this late, and unset by the plugin, so that it never reaches a Python that lacks the probe.
            os.environ["PYTEST_PLUGINS"] = ",".join(filter(None, [self._plugin, os.environ.get("PYTEST_PLUGINS")]))
        elif name == "unittest.main" and "_pytest" not in sys.modules:
            __import__(self._unittest_module, fromlist=["attach"]).attach()

    def invalidate_caches(self) -> None:
        pass


def attach() -> None:
    if "fork_server" in channel.request:
        from . import fork_server

        if fork_server.INSIDE_A_TEST not in os.environ:
            sys.meta_path.insert(0, _RunnerWatch("_heal_probe.fork_pytest", "_heal_probe.fork_unittest"))
        if os.path.exists(f"{channel.FOLDER}/current"):
            fork_server.begin_job()
        return
    sys.meta_path.insert(0, _RunnerWatch("_heal_probe.pytest_plugin", "_heal_probe.unittest_results"))
    _record_crashes()
    _record_warnings()
    _dump_stack_when_asked()
    if channel.request["watch"]:
        from . import reach

        reach.attach()
    if channel.request.get("accesses"):
        from . import accesses

        accesses.attach()
    if "usage" in channel.request:
        __import__("_heal_probe.usage")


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
