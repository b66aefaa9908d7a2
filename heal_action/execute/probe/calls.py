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
    def __init__(self, on_call: Callable[[CodeType], bool], *, as_profiler: bool) -> None:
        """Profiling is slower, but leaves the one trace function to another tool."""
        files: set[str] = set()

        def trace(frame: FrameType, event: str, argument: object) -> None:
            if event == "call" and (code := frame.f_code).co_filename in files:
                on_call(code)

        self._files, self._trace = files, trace
        self._get: Any = sys.getprofile if as_profiler else sys.gettrace
        self._set: Any = sys.setprofile if as_profiler else sys.settrace
        (threading.setprofile if as_profiler else threading.settrace)(trace)

    def watch(self, module: CodeType) -> None:
        if not self._files and self._get() is None:
            self._set(self._trace)
        self._files.add(module.co_filename)

    def rearm(self) -> bool:
        """Python drops the function at the recursion limit, and another tool may replace it."""
        current = self._get()
        if current is None and self._files:
            self._set(self._trace)
        return current is self._trace or not self._files
