"""Finds the functions that stand in for one whose parameters changed, and no longer take its calls."""

import ast
from collections.abc import Iterator

from heal_action.analysis.call_binding import Signature
from heal_action.analysis.callees import keeps_signature
from heal_action.analysis.changes.function_uses import Use, uses_of
from heal_action.analysis.changes.records import SignatureChanged
from heal_action.analysis.changes.stale_uses import suits
from heal_action.analysis.codebase import Codebase
from heal_action.analysis.inference import Class, Instance, Routine
from heal_action.analysis.receivers import family_of
from heal_action.analysis.references import Form, references_to
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import Function, identifier, last_name
from heal_action.project.source import Source

StandIn = Function | ast.Lambda


def stale_stand_ins(codebase: Codebase, change: SignatureChanged) -> Iterator[tuple[Source, StandIn]]:
    if not change.new_function.name.endswith("__") and (change.lost or change.added):
        yield from _overrides(codebase, change)
        yield from _test_doubles(codebase, change)


def _overrides(codebase: Codebase, change: SignatureChanged) -> Iterator[tuple[Source, Function]]:
    """Those that have the old parameters, and that a call through `self` no longer fits."""
    name, old = change.new_function.name, Signature.of_function(change.old_function)
    if not change.owner:
        return
    for subclass in family_of(codebase, change.owner).subclasses:
        for method in subclass.members.get(name, ()):
            if isinstance(method, Function) and Signature.of_function(method) == old and keeps_signature(method):
                calls = (use for use in uses_of(codebase, change) if _may_dispatch(codebase, use, subclass))
                if any(suits(change, use, change.new_function) and not suits(change, use, method) for use in calls):
                    yield subclass.source, method


def _may_dispatch(codebase: Codebase, use: Use, subclass: Class) -> bool:
    around = scopes_of(use.source).receiver(use.node)
    is_on_self = identifier(getattr(use.node, "value", None)) == "self" and use.call is not None
    return is_on_self and around is not None and Class(use.source, around[1]) in codebase.now.mro(subclass)


def _test_doubles(codebase: Codebase, change: SignatureChanged) -> Iterator[tuple[Source, StandIn]]:
    """Those that `patch` or `setattr` puts in its place, and that take the old number of arguments only."""
    old, new = (Signature.of_function(function) for function in (change.old_function, change.new_function))
    for source in codebase.editable([change.called_name]):
        scopes = scopes_of(source)
        for target in references_to(codebase.now, source, change.called_name):
            call, replaced = target.parent, codebase.now.member(target.owner, target.name)
            if target.form not in (Form.LOOKUP, Form.TARGET) or not isinstance(call, ast.Call):
                continue
            is_it = isinstance(replaced, Routine) and replaced.node is change.new_function
            if not is_it or isinstance(target.owner, Instance) or last_name(call) not in ("patch", "object", "setattr"):
                continue
            for value in (*call.args[-1:], *(keyword.value for keyword in call.keywords if keyword.arg == "new")):
                double = next(iter(scopes.lookup(value, value.id)), None) if isinstance(value, ast.Name) else value
                if isinstance(double, StandIn) and _takes_only_old_calls(Signature.of_function(double), old, new):
                    yield source, double


def _takes_only_old_calls(own: Signature, old: Signature, new: Signature) -> bool:
    if own.has_varargs or own.has_kwargs or own.keyword_only or len(own.names) != len(old.names):
        return False
    return len(new.required) > len(own.names) or len(new.names) < len(own.required)
