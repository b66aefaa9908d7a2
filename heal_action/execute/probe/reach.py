"""Records whether the watched lines run. Before Python 3.12 it traces, from their import until all are seen."""

from __future__ import annotations

import dis
import os
import sys
import threading
from types import CodeType, FrameType
from typing import Any

from . import calls, channel

_waiting: dict[str, dict[int, list[int]]] = {}
"""By real path, then line: the positions in the request of the spans not yet seen."""
_by_code_file: dict[str, dict[int, list[int]]] = {}
_lines_by_code: dict[int, tuple[CodeType, set[int | None]]] = {}
"""By id; the code is kept so that its id stays its own."""
_other_modules: set[object] = set()
_realpath = os.path.realpath
_tool = calls.claim_tool()
_awaited: set[str] = set()
"""Until one of these tests starts, only imports are traced."""


def attach() -> None:
    for number, (path, first, last) in enumerate(channel.request["watch"]):
        lines = _waiting.setdefault(_realpath(os.path.join(channel.request["root"], path)), {})
        for line in range(first, last + 1):
            lines.setdefault(line, []).append(number)
    channel.send("watching")
    sys.addaudithook(_on_event)


def after_a_failure() -> None:
    if channel.request.get("watch_until_failure") and _tool is None and _waiting:
        channel.send("untraceable")
        _waiting.clear()
        _by_code_file.clear()
        if sys.gettrace() is _on_call:
            sys.settrace(None)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "exec" or not isinstance(arguments[0], CodeType):
        return
    filename = arguments[0].co_filename
    if filename.startswith("<") or not (lines := _waiting.get(_realpath(filename))):
        return
    _by_code_file[filename] = lines
    if _tool is not None:
        calls.monitoring.register_callback(_tool, calls.monitoring.events.LINE, _on_monitored_line)
        for code in calls.nested(arguments[0]):
            calls.monitoring.set_local_events(_tool, code, calls.monitoring.events.LINE)
    elif not _awaited or not lines.keys().isdisjoint(line for _, line in dis.findlinestarts(arguments[0])):
        _trace()


def await_tests() -> None:
    if _tool is None and (tests := channel.request.get("watch_from")):
        _awaited.update(tests)
        channel.send("watched in part")


def test_starts(test: str) -> None:
    """Tests that a repair is meant to cure will most likely reach it, so those before them need not be traced."""
    if test in _awaited:
        _awaited.clear()
        if any(_waiting.values()):
            _trace()


def untraced(function: Any) -> Any:
    """For work of the runner's own, which would take several times as long."""

    def call(*arguments: Any, **named: Any) -> Any:
        if sys.gettrace() is not _on_call:
            return function(*arguments, **named)
        sys.settrace(None)
        try:
            return function(*arguments, **named)
        finally:
            sys.settrace(_on_call)

    return call


def _trace() -> None:
    if sys.gettrace() in (None, _on_call):
        sys.settrace(_on_call)
        threading.settrace(_on_call)
    else:
        channel.send("untraceable")  # coverage.py or a debugger has the one trace function.


def _on_call(frame: FrameType, event: str, argument: object) -> Any:
    # Reading `f_code` calls every audit hook, so other modules are known by their `__file__`.
    if (file := frame.f_globals.get("__file__")) in _other_modules:
        return None
    code = frame.f_code
    if code.co_filename == file and file not in _by_code_file and _realpath(file) not in _waiting:
        _other_modules.add(file)
    if lines := _by_code_file.get(code.co_filename):
        if id(code) not in _lines_by_code:
            _lines_by_code[id(code)] = code, {line for _, line in dis.findlinestarts(code)}
        return None if lines.keys().isdisjoint(_lines_by_code[id(code)][1]) else _on_line
    return None


def _on_monitored_line(code: CodeType, line: int) -> object:
    _mark(_by_code_file.get(code.co_filename, {}), line)
    return calls.monitoring.DISABLE


def _mark(lines: dict[int, list[int]], reached: int) -> None:
    for number in list(lines.get(reached, ())):
        channel.send("reached", number)
        _, first, last = channel.request["watch"][number]
        for line in range(first, last + 1):
            others = [other for other in lines.pop(line, ()) if other != number]
            if others:
                lines[line] = others


def _on_line(frame: FrameType, event: str, argument: object) -> Any:
    lines = _by_code_file.get(frame.f_code.co_filename, {})
    if event == "line" and frame.f_lineno in lines:
        _mark(lines, frame.f_lineno)
        if not any(_waiting.values()):
            sys.settrace(None)
    return _on_line
