"""Which imports would give a name that fits the way in which it is used."""

from __future__ import annotations

import inspect
import warnings
from importlib import import_module
from types import ModuleType
from typing import Any

Use = tuple[tuple[str, ...], Any]
"""The attributes taken of the name, and for a call the count of its positional arguments and its keywords."""


def answer(question: dict[str, Any]) -> list[tuple[str, str | None, list[str]]]:
    """For each of the `imports` that fits all `uses`: its module, its name, and the submodules that the uses need."""
    warnings.simplefilter("ignore")
    found = []
    seen: list[object] = []
    for module, name in question["imports"]:
        try:
            value = _load(module, name)
            submodules: list[str] = []
            fits = all(_fits(value, use, submodules) for use in question["uses"])
            if fits and not any(value is other for other in seen):
                seen.append(value)
                found.append((module, name, sorted(set(submodules))))
        except BaseException:  # An import can raise anything, SystemExit too.
            continue
    return found


def _load(module: str, name: str | None) -> Any:
    home = import_module(module)
    if name is None:
        return home
    value = getattr(home, name) if hasattr(home, name) else import_module(f"{module}.{name}")
    if isinstance(value, ModuleType) and value.__name__ != f"{module}.{name}" and module != "os":
        raise LookupError("the module merely imports it")
    return value


def _fits(value: Any, use: Use, submodules: list[str]) -> bool:
    attributes, call = use
    for attribute in attributes:
        if isinstance(value, ModuleType) and _is_submodule(value, attribute):
            value = import_module(f"{value.__name__}.{attribute}")
            submodules.append(value.__name__)
        elif hasattr(value, attribute):
            value = getattr(value, attribute)
        else:
            return False
        if not isinstance(value, ModuleType):
            return True
    return call is None or _accepts(value, *call)


def _is_submodule(package: ModuleType, name: str) -> bool:
    """One that importing the package does not load."""
    from importlib.util import find_spec

    if not hasattr(package, "__path__"):
        return False
    has_no_code = all(isinstance(value, ModuleType) for key, value in vars(package).items() if key[0] != "_")
    return (has_no_code or not hasattr(package, name)) and find_spec(f"{package.__name__}.{name}") is not None


def _accepts(function: Any, count: int | None, keywords: list[str]) -> bool:
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        return callable(function)
    try:
        bind = signature.bind_partial if count is None else signature.bind
        bind(*[None] * (count or 0), **dict.fromkeys(keywords))
    except TypeError:
        return False
    return True
