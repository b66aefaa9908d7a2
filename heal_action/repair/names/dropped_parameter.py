"""Leaves out the argument for a parameter that the change removed. A feature may go with it, so it is a guess."""

import ast
from collections.abc import Iterator

from heal_action.analysis.call_binding import Signature, bind
from heal_action.analysis.callees import bind_to, callee
from heal_action.analysis.inference import Routine
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import has_side_effects, last_name
from heal_action.core.kinds import CALL_KINDS
from heal_action.core.memo import memoize
from heal_action.edits.definitions import remove_argument
from heal_action.project.source import Source
from heal_action.repair import Basis, Context, Evidence, Finding, Repair, repairer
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
    if not change or change.added or len(change.lost) != 1:
        return []
    [name], old = change.lost, Signature.of_function(change.old_function, routine.bound)
    edits = [
        remove_argument(source, call, value)
        for source in codebase(context).mentioning([called])
        for call in scopes_of(source).all(ast.Call)
        if last_name(call) == called and _rejecting_callee(context, source, call) == routine
        if (value := bind(old, call).arguments.get(name)) and not has_side_effects(value)
    ]
    summary, reason = f"Stop passing `{name}` to `{called}`", "The change removed that parameter."
    evidence = Evidence(Basis.REMOVAL, doubt="the callers may need what it did")
    return [Repair(summary, reason, evidence, tuple(edits))] if edits else []
