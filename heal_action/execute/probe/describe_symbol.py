"""What dotted names stand for: where each was defined, its parameters, its other names, and what it warns of."""

from __future__ import annotations

import inspect
import sys
import warnings
from contextlib import suppress
from types import ModuleType
from typing import Any

from .locate_symbol import look_up

_PLAIN = (type(None), bool, int, float, str, bytes)


def answer(names: list[str]) -> dict[str, dict[str, Any]]:
    warned: dict[str, list[str]] = {}
    found = {}
    for name in names:
        # A step at a time, since a module warns only when it is first imported.
        for end in range(name.count("."), -1, -1):
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                module, missing, error, value = look_up(part := name.rsplit(".", end)[0])
            warned.setdefault(part, [str(each.message) for each in caught])
        found[name] = {"module": module, "missing": missing, "error": error, "warnings": warned[name]}
        with suppress(Exception), warnings.catch_warnings():  # Any object may raise anything.
            warnings.simplefilter("ignore")
            if value is not None:
                _describe(name, value, found[name])
    return found


def _describe(name: str, value: Any, found: dict[str, Any]) -> None:
    kinds = {"module": isinstance(value, ModuleType), "class": isinstance(value, type), "function": callable(value)}
    found["kind"] = next((kind for kind, holds in kinds.items() if holds), "value")
    if isinstance(value, _PLAIN):
        found["value"] = repr(int(value) if isinstance(value, int) else value)
    found["aliases"] = _aliases(name, value)
    defined = inspect.unwrap(value.fget if isinstance(value, property) and value.fget else value)
    found["qualified"] = str(getattr(defined, "__qualname__", ""))
    with suppress(TypeError, OSError):
        found["file"] = inspect.getfile(defined)
    if callable(value):
        parameters = inspect.signature(value).parameters.values()
        found["parameters"] = [(each.name, each.kind.name, _default(each)) for each in parameters]


def _default(parameter: inspect.Parameter) -> str:
    if parameter.default is parameter.empty:
        return ""
    return repr(parameter.default) if type(parameter.default) in _PLAIN else "..."


def _aliases(name: str, value: object) -> list[str]:
    """The public names of the very same object, the best first."""
    if isinstance(value, ModuleType):
        return [value.__name__]
    if type(value) in (bool, int, str, bytes, tuple):  # Python shares these between unrelated names.
        return []
    parent, _, last = name.rpartition(".")
    origin, own = str(getattr(value, "__module__", "")), getattr(value, "__name__", "")
    tops = (name.partition(".")[0], origin.partition(".")[0].lstrip("_"))
    holders = {key: each for key, each in list(sys.modules.items()) if key.partition(".")[0] in tops}
    found = []
    for holder, contents in {**holders, parent: look_up(parent)[3] if parent else None}.items():
        members = dict(getattr(contents, "__dict__", {}))
        # A module that imports it for its own use does not export it.
        exports_all = holder in (parent, *tops) or f"{origin}.".startswith(f"{holder}.")
        for key in (key for key, other in members.items() if other is value):
            if "._" not in f".{holder}.{key}" and (exports_all or key in members.get("__all__", ())):
                found.append((key not in (own, last), holder != parent, holder.count("."), f"{holder}.{key}"))
    return [alias for *_, alias in sorted(found)]
