"""Adds the `self` that a method lacks, or removes the one that a plain function kept."""

import ast
import re
from collections.abc import Iterator

from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.spelling import distance
from heal_action.analysis.syntax_tree import Function, decorators, parameters
from heal_action.core.records import Confidence, Edit, Finding, Repair
from heal_action.diagnose.context import Context
from heal_action.diagnose.references.faults import WRONG_CALL
from heal_action.project.source import Source
from heal_action.repair import repairer
from heal_action.repair.support.names.evidence import states
from heal_action.repair.support.names.undefined import undefined_in

_RECEIVERS = ("self", "cls", "mcs", "mcls", "metacls", "klass", "this", "_")
_TOO_MANY = re.compile(
    r"\b(\w+)\(\) takes .*positional argument|`(\w+)` is given too many|\b(\w+)\(\) got multiple values"
)
_TOO_FEW = re.compile(r"\b(\w+)\(\) missing 1 required positional|`(\w+)` needs an argument")


@repairer("names.self-parameter")
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    undefined = undefined_in(finding, context) if finding.name in ("self", "cls") else None
    for function in undefined.scopes.functions_around(undefined.here.node) if undefined else ():
        if undefined and _lacks_receiver(undefined.source, function) and _receiver(function) == undefined.name:
            yield _added(undefined.source, function, f"The method uses `{undefined.name}`.", Confidence.SURE)
    if finding.code not in (WRONG_CALL, "TypeError"):
        return
    for source, function in _written(context, _TOO_MANY.search(finding.message)):
        if _lacks_receiver(source, function):
            reason = "It is a method, and its callers give it one argument more than it takes."
            yield _added(source, function, reason, Confidence.LIKELY)
    for source, function in _written(context, _TOO_FEW.search(finding.message)):
        yield from _removed(source, function)


def _written(context: Context, named: re.Match[str] | None) -> Iterator[tuple[Source, Function]]:
    """The functions, or the initialisers of the classes, that a message names and the change wrote."""
    name = named[named.lastindex or 0] if named else ""
    for source in states(context).mentioning([name] if name else []):
        scopes = scopes_of(source)
        functions: list[Function] = [*scopes.all(ast.FunctionDef), *scopes.all(ast.AsyncFunctionDef)]
        for function in functions:
            if name == function.name or scopes.qualified(function)[-2:] == (name, "__init__"):
                first = min(node.lineno for node in (function, *function.decorator_list))
                changed = context.project.changed_lines(source.path)
                if not changed or not changed.isdisjoint(range(first, function.body[0].lineno + 1)):
                    yield source, function


def _is_method(source: Source, function: Function) -> bool:
    return isinstance(scopes_of(source).home(function), ast.ClassDef) and "staticmethod" not in decorators(function)


def _receiver(function: Function) -> str:
    return "cls" if "classmethod" in decorators(function) else "self"


def _lacks_receiver(source: Source, function: Function) -> bool:
    first = [each.arg for each in parameters(function)[:1]]
    return _is_method(source, function) and not any(name in _RECEIVERS or distance(name, "self") for name in first)


def _added(source: Source, function: Function, reason: str, sure: Confidence) -> Repair:
    name = _receiver(function)
    opening = re.compile(r"def\s+\w+\s*(?:\[.*?\])?\s*\((\s*)").search(source.text, source.start(function))
    assert opening
    gap = opening[1] if "\n" in opening[1] else " "
    edit = source.insert(opening.end(), f"{name},{gap}" if parameters(function) else name)
    return Repair(f"Add `{name}` to the parameters of `{function.name}`", reason, sure, (edit,))


def _removed(source: Source, function: Function) -> Iterator[Repair]:
    first = next(iter(parameters(function)), None)
    if not first or first.arg not in ("self", "cls") or _is_method(source, function):
        return
    comma = re.compile(r"\s*(?:,\s*(?:/\s*,?\s*)?)?").match(source.text, source.end(first))
    if comma and not scopes_of(source).reads(function, first.arg):
        reason = f"It is no method, never reads `{first.arg}`, and its callers give it one argument fewer."
        edit = Edit(source.path, source.start(first), comma.end(), "")
        yield Repair(f"Remove `{first.arg}` from the parameters of `{function.name}`", reason, Confidence.SURE, (edit,))
