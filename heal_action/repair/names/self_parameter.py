"""Adds the `self` that a method lacks, or removes the one that a plain function kept."""

import ast
from collections.abc import Iterator

from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.spelling import distance
from heal_action.analysis.syntax_tree import Function, decorators, line_range, parameters
from heal_action.edits.definitions import add_first_parameter, remove_first_parameter
from heal_action.project.source import Source
from heal_action.repair import Basis, Context, Evidence, Finding, Kind, Repair, repairer
from heal_action.repair.support.names.queries import codebase
from heal_action.repair.support.names.undefined import undefined_in

_RECEIVERS = ("self", "cls", "mcs", "mcls", "metacls", "klass", "this", "_")


@repairer("names.self-parameter")
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    undefined = undefined_in(finding, context) if finding.name in ("self", "cls") else None
    for function in undefined.scopes.functions_around(undefined.here.node) if undefined else ():
        if undefined and _lacks_receiver(undefined.source, function) and _receiver(function) == undefined.name:
            yield _added(undefined.source, function, f"The method uses `{undefined.name}`.")
    if finding.kind in (Kind.TOO_MANY_ARGUMENTS, Kind.DUPLICATE_ARGUMENT):
        for source, function in _written(context, finding.facts.function):
            if _lacks_receiver(source, function):
                reason = "It is a method, and its callers give it one argument more than it takes."
                yield _added(source, function, reason, caveat="it may be meant as a static method")
    elif finding.kind is Kind.MISSING_ARGUMENT and len(finding.facts.parameters) == 1:
        for source, function in _written(context, finding.facts.function):
            yield from _removed(source, function)


def _written(context: Context, called: str) -> Iterator[tuple[Source, Function]]:
    """The functions, or the initialisers of the classes, that have this name and that the change wrote."""
    name = called.rpartition(".")[2]
    for source in codebase(context).mentioning([name] if name else []):
        scopes = scopes_of(source)
        for function in scopes.functions:
            if name == function.name or scopes.qualified(function)[-2:] == (name, "__init__"):
                first = line_range(function).start
                changed = context.project.changed_lines(source.path)
                if not changed or not changed.isdisjoint(range(first, function.body[0].lineno + 1)):
                    yield source, function


def _is_method(source: Source, function: Function) -> bool:
    return isinstance(scopes_of(source).home(function), ast.ClassDef) and "staticmethod" not in decorators(function)


def _receiver(function: Function) -> str:
    return "cls" if "classmethod" in decorators(function) else "self"


def _lacks_receiver(source: Source, function: Function) -> bool:
    first = [parameter.arg for parameter in parameters(function)[:1]]
    return _is_method(source, function) and not any(name in _RECEIVERS or distance(name, "self") for name in first)


def _added(source: Source, function: Function, reason: str, caveat: str = "") -> Repair:
    name = _receiver(function)
    edit = add_first_parameter(source, function, name)
    return Repair(
        f"Add `{name}` to the parameters of `{function.name}`", reason, Evidence(Basis.ONLY_FIT, caveat=caveat), (edit,)
    )


def _removed(source: Source, function: Function) -> Iterator[Repair]:
    first = next(iter(parameters(function)), None)
    is_left_over = first and first.arg in ("self", "cls") and not _is_method(source, function)
    if first and is_left_over and not scopes_of(source).reads(function, first.arg):
        reason = f"It is not a method, never reads `{first.arg}`, and its callers give it one argument fewer."
        edit = remove_first_parameter(source, function)
        yield Repair(
            f"Remove `{first.arg}` from the parameters of `{function.name}`", reason, Evidence(Basis.ONLY_FIT), (edit,)
        )
