"""Whether a call suits the signature of what it calls."""

import ast
from typing import NamedTuple

from heal_action.analysis.inference import Class, Meaning, Routine, Symbols
from heal_action.analysis.syntax_tree import decorators

_KEEP_THE_SIGNATURE = {"staticmethod", "classmethod", "cache", "lru_cache", "contextmanager", "override", "final"}


class Mismatch(NamedTuple):
    unknown: tuple[str, ...] = ()
    """Keywords that name no parameter."""
    missing: tuple[str, ...] = ()
    surplus: int = 0

    def __bool__(self) -> bool:
        return bool(self.unknown or self.missing or self.surplus)


def routine_of(symbols: Symbols, called: Meaning) -> Routine | None:
    """The function that receives a call's arguments; for a class, its `__init__`."""
    if not isinstance(called, Class):
        return called if isinstance(called, Routine) else None
    lineage = symbols.lineage(called)
    if any(each and (each.node.keywords or "__new__" in symbols.members(each)) for each in lineage):
        return None
    for each in lineage:
        if each is None or decorators(each.node) - {"total_ordering", "final"}:
            return None
        if "__init__" in symbols.members(each):
            found = symbols.member(each, "__init__")
            return Routine(found.source, found.node, bound=True) if isinstance(found, Routine) else None
    return None


def keywords_of(routine: Routine) -> list[str]:
    given = routine.node.args
    return [each.arg for each in (*given.args[routine.bound and not given.posonlyargs :], *given.kwonlyargs)]


def mismatch(routine: Routine, call: ast.Call) -> Mismatch:
    """Empty also where it cannot be told."""
    if decorators(routine.node) - _KEEP_THE_SIGNATURE:
        return Mismatch()
    given = routine.node.args
    named = [keyword.arg for keyword in call.keywords if keyword.arg]
    unknown = () if given.kwarg else tuple(name for name in named if name not in keywords_of(routine))
    if len(named) < len(call.keywords) or any(isinstance(each, ast.Starred) for each in call.args):
        return Mismatch(unknown)
    positional = [each.arg for each in (*given.posonlyargs, *given.args)]
    supplied = len(call.args) + routine.bound
    required = positional[supplied : len(positional) - len(given.defaults)]
    required += [each.arg for each, default in zip(given.kwonlyargs, given.kw_defaults, strict=True) if not default]
    surplus = 0 if given.vararg else max(supplied - len(positional), 0)
    return Mismatch(unknown, tuple(name for name in required if name not in named), surplus)
