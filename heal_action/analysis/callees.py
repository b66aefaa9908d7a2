"""Finds the project's function that a call reaches, and binds the call to it."""

import ast

from heal_action.analysis.call_binding import BoundCall, Signature, bind
from heal_action.analysis.inference import Class, Routine, Symbol, Symbols
from heal_action.analysis.syntax_tree import Function, decorators
from heal_action.project.source import Source

_KEEP_THE_SIGNATURE = {"staticmethod", "classmethod", "cache", "lru_cache", "contextmanager", "override", "final"}
_KEEP_THE_SIGNATURE |= {"abstractmethod", "asynccontextmanager"}


def routine_of(symbols: Symbols, called: Symbol) -> Routine | None:
    """The function that receives a call's arguments; for a class, its `__init__`."""
    if not isinstance(called, Class):
        return called if isinstance(called, Routine) else None
    mro = symbols.mro(called)
    if any(ancestor and (ancestor.node.keywords or "__new__" in ancestor.members) for ancestor in mro):
        return None
    for ancestor in mro:
        if ancestor is None or decorators(ancestor.node) - {"total_ordering", "final"}:
            return None
        if "__init__" in ancestor.members:
            found = symbols.member(ancestor, "__init__")
            return Routine(found.source, found.node, bound=True) if isinstance(found, Routine) else None
    return None


def callee(symbols: Symbols, source: Source, call: ast.Call) -> Routine | None:
    return routine_of(symbols, symbols.resolve(source, call.func))


def signature_of(routine: Routine) -> Signature:
    return Signature.of_function(routine.node, routine.bound)


def bind_to(routine: Routine, call: ast.Call) -> BoundCall:
    """Any call fits a function whose decorators may change its signature."""
    return bind(signature_of(routine), call) if keeps_signature(routine.node) else BoundCall({})


def keeps_signature(function: Function) -> bool:
    return decorators(function) <= _KEEP_THE_SIGNATURE
