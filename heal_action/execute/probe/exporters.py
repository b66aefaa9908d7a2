"""Which imports would give a name that suits the way in which it is used."""

from __future__ import annotations

import inspect
import warnings
from importlib import import_module
from types import ModuleType
from typing import Any

Use = tuple[tuple[str, ...], Any]
"""The attributes taken of the name, and for a call the count of its positional arguments and its keywords."""


def answer(question: dict[str, Any]) -> list[tuple[str, str | None, list[str]]]:
    """For each of the `imports` that suits all `uses`: its module, its name, and the submodules that the uses need."""
    warnings.simplefilter("ignore")
    found = []
    seen: list[object] = []
    for module, name in question["imports"]:
        try:
            thing = _load(module, name)
            submodules: list[str] = []
            if all(_suits(thing, use, submodules) for use in question["uses"]) and not any(thing is s for s in seen):
                seen.append(thing)
                found.append((module, name, sorted(set(submodules))))
        except BaseException:  # An import can raise anything, SystemExit too.
            continue
    return found


def _load(module: str, name: str | None) -> Any:
    home = import_module(module)
    if name is None:
        return home
    thing = getattr(home, name) if hasattr(home, name) else import_module(f"{module}.{name}")
    if isinstance(thing, ModuleType) and thing.__name__ != f"{module}.{name}" and module != "os":
        raise LookupError("the module merely imports it")
    return thing


def _suits(thing: Any, use: Use, submodules: list[str]) -> bool:
    attributes, call = use
    for attribute in attributes:
        if isinstance(thing, ModuleType) and _is_submodule(thing, attribute):
            thing = import_module(f"{thing.__name__}.{attribute}")
            submodules.append(thing.__name__)
        elif hasattr(thing, attribute):
            thing = getattr(thing, attribute)
        else:
            return False
        if not isinstance(thing, ModuleType):
            return True
    return call is None or _takes(thing, *call)


def _is_submodule(package: ModuleType, name: str) -> bool:
    """One that importing the package does not bring along."""
    from importlib.util import find_spec

    if not hasattr(package, "__path__"):
        return False
    has_no_code = not any(not isinstance(v, ModuleType) for k, v in vars(package).items() if k[0] != "_")
    return (has_no_code or not hasattr(package, name)) and find_spec(f"{package.__name__}.{name}") is not None


def _takes(function: Any, count: int | None, keywords: list[str]) -> bool:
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
