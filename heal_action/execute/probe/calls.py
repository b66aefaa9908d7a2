"""Tells `on_call` when a function of a watched file starts.

With `sys.monitoring` only those files' code is instrumented, and a function reports once until `rearm`. Before Python
3.12 a trace function sees every call.
"""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator
from types import CodeType, FrameType
from typing import Any, Callable

monitoring: Any = getattr(sys, "monitoring", None)


def claim_tool() -> int | None:
    """An id that Python has not set aside for debuggers, coverage or profilers."""
    for tool in (3, 4) if monitoring else ():
        if monitoring.get_tool(tool) is None:
            monitoring.use_tool_id(tool, "heal")
            return tool
    return None


def nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)


class Monitor:
    def __init__(self, tool: int, on_call: Callable[[CodeType], bool]) -> None:
        """`on_call` returns whether it wants to hear of that function again."""
        self._tool, self._on_call = tool, on_call
        self._silenced: list[CodeType] = []
        self._events = monitoring.events.PY_START | monitoring.events.PY_RESUME
        for event in (monitoring.events.PY_START, monitoring.events.PY_RESUME):
            monitoring.register_callback(tool, event, self._on_event)

    def watch(self, module: CodeType) -> None:
        for code in nested(module):
            monitoring.set_local_events(self._tool, code, self._events)

    def _on_event(self, code: CodeType, offset: int) -> object:
        if self._on_call(code):
            return None
        self._silenced.append(code)
        return monitoring.DISABLE

    def rearm(self) -> bool:
        """Returns whether every call so far was seen."""
        silenced, self._silenced = self._silenced, []
        # `restart_events` would instrument every library anew, and other tools' lines too.
        for code in silenced:
            monitoring.set_local_events(self._tool, code, 0)
            monitoring.set_local_events(self._tool, code, self._events)
        return True


class Tracer:
    def __init__(self, on_call: Callable[[CodeType], bool], needs_profiler: Callable[[], bool]) -> None:
        """Profiling is slower, but leaves the one trace function to another tool."""
        files: set[str] = set()
        heard: dict[object, set[int]] = {}

        def trace(frame: FrameType, event: str, argument: object) -> None:
            # Reading `f_code` calls every audit hook, so a function is known by its module and line.
            if event == "call" and frame.f_lineno not in heard.get(file := frame.f_globals.get("__file__"), ()):
                code = frame.f_code
                if not (code.co_filename in files and on_call(code)) and code.co_filename == file:
                    heard.setdefault(file, set()).add(frame.f_lineno)

        self._files, self._heard, self._trace, self._needs_profiler = files, heard, trace, needs_profiler
        self._get: Any = sys.gettrace
        self._set: Any = sys.settrace

    def watch(self, module: CodeType) -> None:
        if not self._files:
            if as_profiler := self._needs_profiler():
                self._get, self._set = sys.getprofile, sys.setprofile
            (threading.setprofile if as_profiler else threading.settrace)(self._trace)
            if self._get() is None:
                self._set(self._trace)
        self._files.add(module.co_filename)
        self._heard.pop(module.co_filename, None)

    def rearm(self) -> bool:
        """Python drops the function at the recursion limit, and another tool may replace it."""
        self._heard.clear()
        current = self._get()
        if current is None and self._files:
            self._set(self._trace)
        return current is self._trace or not self._files
