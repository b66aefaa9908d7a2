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

MAX_FRAMES = 40
MAX_FRAMES_WITH_VALUES = 3
MAX_VALUES = 40
MAX_FAILURES_WITH_VALUES = 40

_MISSING = object()
_SCALARS = (str, bytes, int, float, bool, type(None))
_NAME_IN_MESSAGE = re.compile(
    r"(?:name|attribute|variable|named|keyword argument) '([\w.]+)'|^'(\w+)' is an invalid keyword"
)
_seen: set[tuple[str, str, int]] = set()
_statements: dict[str, list[ast.stmt]] = {}


def describe(error: BaseException, depth: int = 0) -> dict[str, Any]:
    if reach := sys.modules.get(f"{__package__}.reach"):
        reach.after_a_failure()
    try:
        return _describe(error, depth)
    except Exception:  # A hostile __str__, __dir__ or mock must not break the test run.
        return {"exception": type(error).__name__, "message": ""}


def _describe(error: BaseException, depth: int) -> dict[str, Any]:
    kind, message = type(error).__name__, str(error)[:4000]
    stderr = getattr(error, "stderr", None) if kind == "CalledProcessError" else None
    if stderr and isinstance(stderr, (str, bytes)):
        message += "\n" + (stderr.decode(errors="replace") if isinstance(stderr, bytes) else stderr)[-2000:]
    stack = list(traceback.walk_tb(error.__traceback__))[-MAX_FRAMES:]
    stack = [(frame, line or 0) for frame, line in stack if not frame.f_code.co_filename.startswith("<frozen")]
    frames: list[dict[str, Any]] = [
        {"path": _absolute(frame.f_code.co_filename), "line": line, "function": frame.f_code.co_name}
        for frame, line in stack
    ]
    is_about_a_name = isinstance(error, (NameError, AttributeError, ImportError, TypeError))
    found = _NAME_IN_MESSAGE.search(message) if is_about_a_name else None
    # A library's `__getattr__` words the error as it likes.
    asked = getattr(error, "name", None) if isinstance(error, AttributeError) else None
    name = (found[1] or found[2]) if found else asked if asked in re.findall(r"\w+", message) else ""
    failure = {"exception": kind, "message": message, "frames": frames, "name": name}
    if isinstance(error, SyntaxError) and error.filename:
        failure["message"] = str(error.msg)
        frames.append({"path": _absolute(error.filename), "line": error.lineno or 1, "function": "<compile>"})
    own = [index for index in range(len(stack)) if _in_project(frames[index]["path"])][-MAX_FRAMES_WITH_VALUES:]
    # Hundreds of tests often fail in one way; looking once is enough.
    place = (kind + str(failure["name"]), frames[own[-1]]["path"], frames[own[-1]]["line"]) if own else (kind, "", 0)
    if place not in _seen and len(_seen) < MAX_FAILURES_WITH_VALUES:
        _seen.add(place)
        for index in own:
            frames[index]["values"] = {name: value_of(obj) for name, obj in _visible(*stack[index]).items()}
        if (owner := _owner(error, str(failure["name"]), stack)) is not _MISSING:
            failure["owner"] = value_of(owner, dunders=str(failure["name"]).startswith("_"))
    cause = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    if cause is not None and depth < 3:
        failure["cause"] = describe(cause, depth + 1)
    return failure


def _absolute(filename: str) -> str:
    return filename if filename.startswith("<") else os.path.abspath(filename)


def _in_project(path: str) -> bool:
    return not (path.startswith("<") or "site-packages" in path or channel.relative(path).startswith("../"))


def _statement_nodes(frame: FrameType, line: int) -> list[ast.AST]:
    """The expressions of the innermost statement at a line."""
    filename = frame.f_code.co_filename
    if filename not in _statements:
        try:
            tree = ast.parse("".join(linecache.getlines(filename)))
        except (SyntaxError, ValueError, Warning):
            tree = ast.parse("")
        _statements[filename] = [node for node in ast.walk(tree) if isinstance(node, ast.stmt)]
    enclosing = [node for node in _statements[filename] if node.lineno <= line <= (node.end_lineno or 0)]
    parts = ast.iter_child_nodes(enclosing[-1]) if enclosing else ()
    return [node for part in parts if not isinstance(part, ast.stmt) for node in ast.walk(part)]


def _visible(frame: FrameType, line: int) -> dict[str, object]:
    objects = {}
    for node in _statement_nodes(frame, line):
        if isinstance(node, (ast.Name, ast.Attribute)) and (obj := _evaluate(node, frame)) is not _MISSING:
            objects[ast.unparse(node)] = obj
    if frame.f_locals is not frame.f_globals:
        objects.update((name, obj) for name, obj in frame.f_locals.items() if name.isidentifier())
    return dict(list(objects.items())[:MAX_VALUES])


def _evaluate(node: ast.AST, frame: FrameType) -> object:
    if isinstance(node, ast.Name):
        scopes = (frame.f_locals, frame.f_globals, frame.f_builtins)
        return next((scope[node.id] for scope in scopes if node.id in scope), _MISSING)
    if not isinstance(node, ast.Attribute) or (owner := _evaluate(node.value, frame)) is _MISSING:
        return _MISSING
    obj = inspect.getattr_static(owner, node.attr, _MISSING)
    is_class = issubclass(type(owner), type)
    if type(obj) in (staticmethod, classmethod) or inspect.ismemberdescriptor(obj) or inspect.isfunction(obj):
        try:
            return getattr(owner, node.attr) if is_class else object.__getattribute__(owner, node.attr)
        except AttributeError:
            return _MISSING
    return _MISSING if hasattr(type(obj), "__set__") and not is_class else obj


def _owner(error: BaseException, name: str, stack: list[tuple[FrameType, int]]) -> object:
    if type(error) is ImportError and name:
        return sys.modules.get(error.name or "", _MISSING)
    if not isinstance(error, AttributeError):
        return _MISSING
    if getattr(error, "name", None) == name:  # Python 3.10 and later.
        return getattr(error, "obj", _MISSING)
    nodes = _statement_nodes(*stack[-1]) if stack else []
    uses = [node for node in nodes if isinstance(node, ast.Attribute) and node.attr == name]
    return _evaluate(uses[0].value, stack[-1][0]) if uses else _MISSING


def value_of(obj: Any, dunders: bool = False) -> dict[str, Any]:
    kind = type(obj)
    value: dict[str, Any] = {"type": kind.__qualname__, "module": str(kind.__module__)}
    try:
        value["text"] = _text(obj)
        value["attributes"] = [str(name) for name in _members(obj) if dunders or not name.endswith("__")][:2000]
        if callable(obj):
            stars = {"VAR_POSITIONAL": "*", "VAR_KEYWORD": "**"}
            parameters = inspect.signature(obj).parameters.values()
            value["parameters"] = [stars.get(parameter.kind.name, "") + parameter.name for parameter in parameters]
    except Exception:  # What is known so far is still true.
        pass
    return value


def _members(obj: Any) -> list[str]:
    """`dir` leaves out what a class gets from its metaclass, `__name__` for one."""
    return sorted({*dir(obj), *dir(type(obj))}) if isinstance(obj, type) else dir(obj)


def _text(obj: Any) -> str:
    kind = type(obj)
    if issubclass(kind, ModuleType):
        return str(obj.__name__)
    # Any object with a `__get__` counts as a routine.
    if issubclass(kind, type) or (inspect.isroutine(obj) and hasattr(obj, "__qualname__")):
        return f"{getattr(obj, '__module__', '')}.{obj.__qualname__}"
    if kind.__module__.startswith("pathlib"):
        return repr(str(obj))
    if kind.__module__ == "_io" and isinstance(getattr(obj, "name", None), str):
        return repr(obj.name)
    members = [*obj, *obj.values()] if kind is dict else obj if kind in (list, tuple, set) else [obj]
    # A string is shown whole or not at all, since half a secret could not be redacted.
    plain = len(members) <= 12 and all(type(member) in _SCALARS for member in members)
    text = repr(obj) if plain and sum(len(item) for item in members if type(item) in (str, bytes)) <= 200 else ""
    return text or (f"{len(obj)} items" if kind in (list, tuple, set, dict) else "")
