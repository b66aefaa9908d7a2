"""Leaves out the argument for a parameter that the change removed. A feature may go with it, so it is a guess."""

import ast
from collections.abc import Iterator

from heal_action.analysis.call_binding import Signature, bind
from heal_action.analysis.callees import bind_to, callee
from heal_action.analysis.changes.records import ParameterRemoved
from heal_action.analysis.inference import Routine
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import last_name
from heal_action.core.kinds import CALL_KINDS
from heal_action.core.memo import memoize
from heal_action.edits.call_sites import remove_argument
from heal_action.project.source import Source
from heal_action.repair import Confidence, Context, Finding, Repair, repairer
from heal_action.repair.support.names.queries import changes, codebase, nodes_at, parsed, symbols


@repairer("names.dropped-parameter")
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    source = parsed(context, finding.path) if finding.kind in CALL_KINDS else None
    for call in nodes_at(source, finding.line, ast.Call) if source else ():
        if source and (routine := _rejecting_callee(context, source, call)):
            yield from _stop_passing(context, routine, last_name(call))


def _rejecting_callee(context: Context, source: Source, call: ast.Call) -> Routine | None:
    routine = callee(symbols(context), source, call)
    return routine if routine and not bind_to(routine, call).fits else None


@memoize
def _stop_passing(context: Context, routine: Routine, called: str) -> list[Repair]:
    signatures = changes(context).signatures_in(routine.source)
    change = next((change for change in signatures if change.new_function is routine.node), None)
    differences = changes(context).parameters(change) if change else []
    if not change or len(differences) != 1 or not isinstance(differences[0], ParameterRemoved):
        return []
    name, old = differences[0].name, Signature.of_function(change.old_function, routine.bound)
    edits = [
        remove_argument(source, call, value)
        for source in codebase(context).mentioning([called])
        for call in scopes_of(source).all(ast.Call)
        if last_name(call) == called and _rejecting_callee(context, source, call) == routine
        if (value := bind(old, call).arguments.get(name)) and not _may_have_effects(value)
    ]
    summary, reason = f"Stop passing `{name}` to `{called}`", "The change removed that parameter."
    return [Repair(summary, reason, Confidence.GUESS, tuple(edits))] if edits else []


def _may_have_effects(value: ast.expr) -> bool:
    return any(isinstance(node, ast.Call | ast.Await | ast.NamedExpr) for node in ast.walk(value))
