"""Finishes the rename of a parameter or a local variable: in its function, and in the calls that name it."""

import ast
from collections.abc import Iterator

from heal_action.analysis.callees import routine_of
from heal_action.analysis.changes.removals import Removal, Side
from heal_action.analysis.definitions import providers
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import Function, last_name
from heal_action.core.records import Edit, Explanation, Finding, Repair
from heal_action.diagnose.context import Context
from heal_action.project.source import Source
from heal_action.repair import Tier, repairer
from heal_action.repair.names.misspelt_keyword import refused_in
from heal_action.repair.support.names import finishing
from heal_action.repair.support.names.evidence import is_foreign, remembered, states, symbols
from heal_action.repair.support.names.missing import removals, succession, unseen_renames
from heal_action.repair.support.names.typos import name_edit
from heal_action.repair.support.names.undefined import undefined_in


@repairer("names.renamed-variable", tier=Tier.CHANGE, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    undefined, refused = undefined_in(finding, context), refused_in(finding, context)
    name = undefined.name if undefined else refused.keyword.arg if refused else None
    for removal in removals(context, name) if name else ():
        function = removal.new
        if not function or not isinstance(function.scope, Function):
            continue
        is_inside = undefined and function.scope in undefined.scopes.visible(undefined.here.node)
        if is_inside or (refused and _calls(context, refused.source, refused.call, function)):
            yield from _finish(context, removal, function)
    for removal in unseen_renames(finding, context):
        if removal.new and isinstance(removal.nodes[0], ast.arg):
            yield from (each for each in _finish(context, removal, removal.new) if isinstance(each, Repair))


def _calls(context: Context, source: Source, call: ast.Call, function: Side) -> bool:
    now, path = symbols(context), scopes_of(function.source).qualified(function.scope)
    called = now.meaning(source, call.func)
    if called is not None:
        routine = routine_of(now, called)
        return routine.node is function.scope if routine else path[-2:] == (last_name(call), "__init__")
    if last_name(call) != path[-1] or path[-1] == "__init__":
        return False
    # An object of unknown class: the run must have shown it, or no other method has this name.
    refusals = (refused_in(each, context) for each in context.diagnosis.failures)
    if any(each and each.call is call and each.by.split(".")[-2:] in ([*path[-2:]], [path[-1]]) for each in refusals):
        return True
    others = (each.node for each in providers(states(context), path[-1]))
    is_alone = all(node is function.scope or isinstance(node, ast.Constant | ast.keyword) for node in others)
    return is_alone and not is_foreign(context, path[-1])


@remembered
def _finish(context: Context, removal: Removal, function: Side) -> list[Repair | Explanation]:
    heir = succession(context).of(removal)
    if not heir:
        return []
    if finishing.is_garbled(context, removal, heir):
        return list(finishing.restored(removal, heir))
    old, scopes = removal.name, scopes_of(function.source)
    reads = [node for node in scopes.reads(None, old) if scopes.binder(node, heir.name) is function.scope]
    edits = [function.source.replace(node, heir.name) for node in reads]
    if isinstance(removal.nodes[0], ast.arg) and isinstance(heir.nodes[0], ast.arg):
        edits += _in_calls(context, function, old, heir.name)
    summary = f"Finish renaming `{old}` to `{heir.name}` in `{'.'.join(scopes.qualified(function.scope))}`"
    return list(finishing.finished(summary, heir, edits))


def _in_calls(context: Context, function: Side, old: str, new: str) -> Iterator[Edit]:
    for source in states(context).mentioning([old]):
        if f"{old}=" in source.text.replace(" ", "") and not context.project.excludes(source.path):
            for call in scopes_of(source).all(ast.Call):
                given = {each.arg: each for each in call.keywords}
                if old in given and new not in given and _calls(context, source, call, function):
                    yield from filter(None, [name_edit(source, given[old], old, new)])
