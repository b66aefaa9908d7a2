"""What dotted names stand for: where each was defined, its parameters, its other names, and what it warns of."""

from __future__ import annotations

import inspect
import re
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
        parameters = list(inspect.signature(value).parameters.values())
        with suppress(TypeError, OSError, ValueError):
            parameters = _with_inherited(value, parameters) if isinstance(value, type) else parameters
        found["parameters"] = [(each.name, each.kind.name, _default(each)) for each in parameters]


def _with_inherited(kind: type, parameters: list[inspect.Parameter]) -> list[inspect.Parameter]:
    """Where a constructor only passes `**kwargs` on to its base's, that one's keywords take their place."""
    constructors = [vars(base)["__init__"] for base in kind.__mro__[:-1] if "__init__" in vars(base)]
    for own, inherited in zip(constructors, constructors[1:]):
        if not parameters or parameters[-1].kind is not inspect.Parameter.VAR_KEYWORD:
            break
        code, name = inspect.getsource(own), parameters[-1].name
        passes_on = re.search(rf"super\([^)]*\)\.__init__\([^)]*\*\*{name}\b", code)
        if not passes_on or re.search(rf"\b{name}[.\[]|\bin {name}\b|[(,] ?{name}[,)]", code):
            break
        known = {each.name for each in parameters[:-1]}
        others = [each for each in list(inspect.signature(inherited).parameters.values())[1:] if each.name not in known]
        named = (each for each in others if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY))
        parameters[-1:] = [
            *(each.replace(kind=each.KEYWORD_ONLY, default=...) for each in named),
            *(each for each in others if each.kind is each.VAR_KEYWORD),
        ]
    return parameters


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
