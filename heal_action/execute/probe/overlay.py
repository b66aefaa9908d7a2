"""Makes edits take effect in this process alone: in modules still to be imported, and in functions already made."""

from __future__ import annotations

import gc
import os
import sys
import warnings
from collections.abc import Iterator
from importlib.machinery import SourceFileLoader
from types import CodeType, FunctionType, ModuleType
from typing import Any

from . import tracer

_functions: dict[tuple[str, int, str], list[FunctionType]] = {}
"""The project's live functions, by path, first line and name."""


def _compile(text: str, filename: str) -> CodeType:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return compile(text, filename, "exec", dont_inherit=True)


def install(sources: dict[str, str]) -> None:
    """These files will be imported with this text. Their bytecode is neither read nor written."""
    original = SourceFileLoader.get_code

    def get_code(loader: Any, name: str) -> CodeType | None:
        text = sources.get(tracer.project_path(loader.path))
        return original(loader, name) if text is None else _compile(text, loader.path)

    if sources:
        setattr(SourceFileLoader, "get_code", get_code)  # noqa: B010


def is_too_late(sources: dict[str, str]) -> bool:
    files = (vars(module).get("__file__") for module in list(sys.modules.values()) if type(module) is ModuleType)
    names = {os.path.basename(path) for path in sources}
    return any(file and os.path.basename(file) in names and tracer.project_path(file) in sources for file in files)


def find_functions() -> None:
    for thing in gc.get_objects():
        if type(thing) is FunctionType and (path := tracer.project_path(thing.__code__.co_filename)):
            _functions.setdefault((path, thing.__code__.co_firstlineno, thing.__code__.co_name), []).append(thing)


def swap(functions: list[tuple[str, str, str]]) -> bool:
    """Each is a path, and the old and new text of a function on its own lines. False if one cannot be swapped."""
    for path, old_text, new_text in functions:
        for old, new in _pairs(_compile(old_text, path), _compile(new_text, path)):
            for function in _functions.get((path, old.co_firstlineno, old.co_name), ()):
                live = function.__code__
                if (live.co_varnames, live.co_names) != (old.co_varnames, old.co_names) and old.co_name == "<lambda>":
                    continue  # Another one on the same line.
                if new is None or new.co_freevars != live.co_freevars:
                    return False
                function.__code__ = _in_file(new, live.co_filename)
    return True


def _inner(code: CodeType) -> list[CodeType]:
    return [constant for constant in code.co_consts if isinstance(constant, CodeType)]


def _pairs(old: CodeType, new: CodeType | None) -> Iterator[tuple[CodeType, CodeType | None]]:
    left = _inner(new) if new else []
    for inner in _inner(old):
        at = next((at for at, code in enumerate(left) if code.co_name == inner.co_name), None)
        counterpart = None if at is None else left.pop(at)
        yield inner, counterpart
        yield from _pairs(inner, counterpart)


def _in_file(code: CodeType, filename: str) -> CodeType:
    constants = tuple(_in_file(value, filename) if isinstance(value, CodeType) else value for value in code.co_consts)
    return code.replace(co_filename=filename, co_consts=constants)
