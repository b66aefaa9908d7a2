"""Which of the project's lines run. The project may not have coverage.py."""

from __future__ import annotations

import os
import sys
import threading
from types import FrameType
from typing import Any

from . import channel

_ROOT = os.path.join(channel.request["root"], "")
_UNTRACED = frozenset(channel.request["fork_server"]["untraced"])
_realpath = os.path.realpath
_paths: dict[str, str] = {}
_lines: dict[str, set[int]] = {}
_tracers: dict[str, Any] = {}
"""By a code object's file name; None for a file that is not traced."""
_waits_for_imports: list[bool] = []


def project_path(filename: str) -> str:
    """A file as heal names it; empty if it is not the project's."""
    if filename not in _paths:
        real = "" if filename.startswith("<") else _realpath(filename)
        inside = real.startswith(_ROOT) and "site-packages" not in real[len(_ROOT) :]
        _paths[filename] = real[len(_ROOT) :].replace(os.sep, "/") if inside else ""
    return _paths[filename]


def _tracer_for(filename: str) -> Any:
    path = project_path(filename)
    if not path or path in _UNTRACED:
        return None
    add = _lines.setdefault(path, set()).add

    def on_line(frame: FrameType, event: str, argument: object) -> Any:
        add(frame.f_lineno)
        return on_line

    return on_line


def _on_call(frame: FrameType, event: str, argument: object) -> Any:
    try:
        return _tracers[frame.f_code.co_filename]
    except KeyError:
        return _tracers.setdefault(frame.f_code.co_filename, _tracer_for(frame.f_code.co_filename))


def start_with_imports() -> None:
    """Traces only while a module of the project is being run, because tracing doubles the runner's own work."""
    _waits_for_imports.append(True)
    sys.addaudithook(_on_event)


def _on_event(event: str, arguments: tuple[Any, ...]) -> None:
    is_due = event == "exec" and _waits_for_imports and sys.gettrace() is None
    if is_due and project_path(getattr(arguments[0], "co_filename", "<")):
        sys.settrace(_on_import)


def _on_import(module: FrameType, event: str, argument: object) -> Any:
    on_line = _on_call(module, event, argument)

    def until_it_ends(frame: FrameType, event: str, argument: object) -> Any:
        if event == "return":
            sys.settrace(None)
        elif on_line:
            on_line(frame, event, argument)
        return until_it_ends

    sys.settrace(_on_call)
    return until_it_ends


def start() -> None:
    threading.settrace(_on_call)
    sys.settrace(_on_call)


def stop() -> None:
    _waits_for_imports.clear()
    threading.settrace(None)
    sys.settrace(None)


def take() -> dict[str, list[int]]:
    """The lines that ran since the last call."""
    taken = {path: [line for line in list(lines) if line] for path, lines in list(_lines.items()) if lines}
    for path in taken:
        _lines[path].clear()
    return taken
