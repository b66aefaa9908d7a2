"""An exception as a debugger would show it, in the shape of `records.Failure`. It calls no property or repr."""

from __future__ import annotations

import ast
import inspect
import linecache
import os
import re
import sys
import traceback
from types import FrameType, ModuleType
from typing import Any

from . import channel

MOST_FRAMES = 40
FRAMES_WITH_VALUES = 3
MOST_VALUES = 40
MOST_FAILURES_WITH_VALUES = 40

_MISSING = object()
_SCALARS = (str, bytes, int, float, bool, type(None))
_NAME_IN_MESSAGE = re.compile(
    r"(?:name|attribute|variable|named|keyword argument) '([\w.]+)'|^'(\w+)' is an invalid keyword"
)
_seen: set[tuple[str, str, int]] = set()
_statements: dict[str, list[ast.stmt]] = {}
_inside: dict[str, bool] = {}


def describe(error: BaseException, depth: int = 0) -> dict[str, Any]:
    try:
        return _describe(error, depth)
    except Exception:  # A hostile __str__, __dir__ or mock must not break the test run.
        return {"exception": type(error).__name__, "message": ""}


def _describe(error: BaseException, depth: int) -> dict[str, Any]:
    kind, message = type(error).__name__, str(error)[:4000]
    said = getattr(error, "stderr", None) if kind == "CalledProcessError" else None
    if said and isinstance(said, (str, bytes)):
        message += "\n" + (said.decode(errors="replace") if isinstance(said, bytes) else said)[-2000:]
    live = list(traceback.walk_tb(error.__traceback__))[-MOST_FRAMES:]
    live = [(frame, line or 0) for frame, line in live if not frame.f_code.co_filename.startswith("<frozen")]
    frames: list[dict[str, Any]] = [
        {"path": _absolute(frame.f_code.co_filename), "line": line, "function": frame.f_code.co_name}
        for frame, line in live
    ]
    found = (
        _NAME_IN_MESSAGE.search(message)
        if isinstance(error, (NameError, AttributeError, ImportError, TypeError))
        else None
    )
    failure = {"exception": kind, "message": message, "frames": frames, "name": (found[1] or found[2]) if found else ""}
    if isinstance(error, SyntaxError) and error.filename:
        failure["message"] = str(error.msg)
        frames.append({"path": _absolute(error.filename), "line": error.lineno or 1, "function": "<compile>"})
    own = [at for at in range(len(live)) if _in_project(frames[at]["path"])][-FRAMES_WITH_VALUES:]
    # Hundreds of tests often fail in one way; looking once is enough.
    place = (kind + str(failure["name"]), frames[own[-1]]["path"], frames[own[-1]]["line"]) if own else (kind, "", 0)
    if place not in _seen and len(_seen) < MOST_FAILURES_WITH_VALUES:
        _seen.add(place)
        for at in own:
            frames[at]["values"] = {name: value_of(thing) for name, thing in _visible(*live[at]).items()}
        if (owner := _owner(error, str(failure["name"]), live)) is not _MISSING:
            failure["owner"] = value_of(owner, dunders=str(failure["name"]).startswith("_"))
    cause = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    if cause is not None and depth < 3:
        failure["cause"] = describe(cause, depth + 1)
    return failure


def _absolute(filename: str) -> str:
    return filename if filename.startswith("<") else os.path.abspath(filename)


def _in_project(path: str) -> bool:
    if path not in _inside:
        _inside[path] = not (
            path.startswith("<") or "site-packages" in path or channel.relative(path).startswith("../")
        )
    return _inside[path]


def _statement_nodes(frame: FrameType, line: int) -> list[ast.AST]:
    """The expressions of the innermost statement at a line."""
    filename = frame.f_code.co_filename
    if filename not in _statements:
        try:
            tree = ast.parse("".join(linecache.getlines(filename)))
        except (SyntaxError, ValueError, Warning):
            tree = ast.parse("")
        _statements[filename] = [node for node in ast.walk(tree) if isinstance(node, ast.stmt)]
    holding = [node for node in _statements[filename] if node.lineno <= line <= (node.end_lineno or 0)]
    parts = [part for part in ast.iter_child_nodes(holding[-1]) if not isinstance(part, ast.stmt)] if holding else []
    return [node for part in parts for node in ast.walk(part)]


def _visible(frame: FrameType, line: int) -> dict[str, object]:
    things = {}
    for node in _statement_nodes(frame, line):
        if isinstance(node, (ast.Name, ast.Attribute)) and (thing := _evaluate(node, frame)) is not _MISSING:
            things[ast.unparse(node)] = thing
    if frame.f_locals is not frame.f_globals:
        things.update((name, thing) for name, thing in frame.f_locals.items() if name.isidentifier())
    return dict(list(things.items())[:MOST_VALUES])


def _evaluate(node: ast.AST, frame: FrameType) -> object:
    if isinstance(node, ast.Name):
        scopes = (frame.f_locals, frame.f_globals, frame.f_builtins)
        return next((scope[node.id] for scope in scopes if node.id in scope), _MISSING)
    if not isinstance(node, ast.Attribute) or (owner := _evaluate(node.value, frame)) is _MISSING:
        return _MISSING
    thing = inspect.getattr_static(owner, node.attr, _MISSING)
    is_class = issubclass(type(owner), type)
    if type(thing) in (staticmethod, classmethod) or inspect.ismemberdescriptor(thing) or inspect.isfunction(thing):
        try:
            return getattr(owner, node.attr) if is_class else object.__getattribute__(owner, node.attr)
        except AttributeError:
            return _MISSING
    return _MISSING if hasattr(type(thing), "__set__") and not is_class else thing


def _owner(error: BaseException, name: str, live: list[tuple[FrameType, int]]) -> object:
    if type(error) is ImportError and name:
        return sys.modules.get(error.name or "", _MISSING)
    if not isinstance(error, AttributeError):
        return _MISSING
    if getattr(error, "name", None) == name:  # Python 3.10 and later.
        return getattr(error, "obj", _MISSING)
    nodes = _statement_nodes(*live[-1]) if live else []
    uses = [node for node in nodes if isinstance(node, ast.Attribute) and node.attr == name]
    return _evaluate(uses[0].value, live[-1][0]) if uses else _MISSING


def value_of(thing: Any, dunders: bool = False) -> dict[str, Any]:
    kind = type(thing)
    value: dict[str, Any] = {"type": kind.__qualname__, "module": str(kind.__module__)}
    try:
        value["text"] = _text(thing)
        value["attributes"] = [str(name) for name in _members(thing) if dunders or not name.endswith("__")][:2000]
        if callable(thing):
            stars = {"VAR_POSITIONAL": "*", "VAR_KEYWORD": "**"}
            parameters = inspect.signature(thing).parameters.values()
            value["parameters"] = [stars.get(each.kind.name, "") + each.name for each in parameters]
    except Exception:  # What is known so far is still true.
        pass
    return value


def _members(thing: Any) -> list[str]:
    """`dir` leaves out what a class gets from its metaclass, `__name__` for one."""
    return sorted({*dir(thing), *dir(type(thing))}) if isinstance(thing, type) else dir(thing)


def _text(thing: Any) -> str:
    kind = type(thing)
    if issubclass(kind, ModuleType):
        return str(thing.__name__)
    if issubclass(kind, type) or inspect.isroutine(thing):
        return f"{getattr(thing, '__module__', '')}.{thing.__qualname__}"
    if kind.__module__.startswith("pathlib"):
        return repr(str(thing))
    if kind.__module__ == "_io" and isinstance(getattr(thing, "name", None), str):
        return repr(thing.name)
    members = [*thing, *thing.values()] if kind is dict else thing if kind in (list, tuple, set) else [thing]
    # A string is shown whole or not at all, since half a secret could not be redacted.
    plain = len(members) <= 12 and all(type(member) in _SCALARS for member in members)
    text = repr(thing) if plain and sum(len(m) for m in members if type(m) in (str, bytes)) <= 200 else ""
    return text or (f"{len(thing)} items" if kind in (list, tuple, set, dict) else "")
