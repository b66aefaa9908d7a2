"""Leaves out the argument for a parameter that the change removed. A feature may go with it, so it is a guess."""

import ast
from collections.abc import Iterator

from heal_action.analysis.callees import mismatch, routine_of
from heal_action.analysis.changes.removals import Removal
from heal_action.analysis.inference import Routine
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import Function, last_name, parameters
from heal_action.core.records import Confidence, Edit, Finding, Repair
from heal_action.diagnose.context import Context
from heal_action.diagnose.references.faults import WRONG_CALL
from heal_action.project.source import Source
from heal_action.repair import repairer
from heal_action.repair.support.names.evidence import nodes_at, parsed, remembered, states, symbols
from heal_action.repair.support.names.missing import succession


@repairer("names.dropped-parameter")
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    source = parsed(context, finding.path) if finding.code in (WRONG_CALL, "TypeError") else None
    for call in nodes_at(source, finding.line, ast.Call) if source else ():
        if source and (routine := _refusing(context, source, call)):
            yield from _without_it(context, routine, last_name(call))


def _refusing(context: Context, source: Source, call: ast.Call) -> Routine | None:
    routine = routine_of(symbols(context), symbols(context).meaning(source, call.func))
    return routine if routine and mismatch(routine, call) else None


@remembered
def _without_it(context: Context, routine: Routine, called: str) -> list[Repair]:
    gone = [each for each in succession(context).removals() if each.new and each.new.scope is routine.node]
    gone = [each for each in gone if isinstance(each.nodes[0], ast.arg)]
    old = gone[0].old.scope if len(gone) == 1 else None
    if not isinstance(old, Function) or len(parameters(old)) != len(parameters(routine.node)) + 1:
        return []
    edits = [
        edit
        for source in states(context).mentioning([called])
        for call in scopes_of(source).all(ast.Call)
        if last_name(call) == called and _refusing(context, source, call) == routine
        for edit in _left_out(source, call, old, gone[0], bound=routine.bound)
    ]
    summary, reason = f"Stop passing `{gone[0].name}` to `{called}`", "The change removed that parameter."
    return [Repair(summary, reason, Confidence.GUESS, tuple(edits))] if edits else []


def _left_out(source: Source, call: ast.Call, old: Function, removal: Removal, *, bound: bool) -> Iterator[Edit]:
    positional = [each.arg for each in (*old.args.posonlyargs, *old.args.args)][bound:]
    by_name: dict[str | None, ast.expr | ast.keyword] = {**dict(zip(positional, call.args, strict=False))}
    given: list[ast.expr | ast.keyword] = [*call.args, *call.keywords]
    given.sort(key=source.start)
    argument = (by_name | {each.arg: each for each in call.keywords}).get(removal.name)
    # A call might do something that is still needed.
    if argument and not any(isinstance(node, ast.Call | ast.Await | ast.NamedExpr) for node in ast.walk(argument)):
        at = given.index(argument)
        start = source.end(given[at - 1]) if at else source.start(argument)
        end = source.start(given[1]) if not at and given[1:] else source.end(argument)
        yield Edit(source.path, start, end, "")
