"""Finishes the rename of a parameter or a local variable: in its function, and in the calls that name it."""

import ast
from collections.abc import Iterator, Sequence

from heal_action.analysis.callees import routine_of
from heal_action.analysis.changes.records import NameChange, Namespace, ParameterRenamed, Replaced, SignatureChanged
from heal_action.analysis.definitions import providers
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import Function, last_name
from heal_action.core.memo import memoize
from heal_action.edits.definitions import rename_keyword, rename_nodes
from heal_action.project.source import Source
from heal_action.repair import Context, Edit, Explanation, Finding, Repair, Tier, repairer
from heal_action.repair.support.names import renames
from heal_action.repair.support.names.missing import rejected_keyword
from heal_action.repair.support.names.queries import changes, codebase, symbols, vocabulary
from heal_action.repair.support.names.undefined import undefined_in
from heal_action.repair.support.names.updated_calls import former_value, keeps_value


@repairer("names.renamed-variable", tier=Tier.CHANGE, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    undefined, rejected = undefined_in(finding, context), rejected_keyword(finding, context)
    name = undefined.name if undefined else rejected.name if rejected else ""
    for change in changes(context).of_name(name):
        function = change.new
        if not function or not isinstance(function.scope, Function):
            continue
        is_inside = undefined and function.scope in undefined.scopes.visible(undefined.here.node)
        if is_inside or (rejected and _calls(context, rejected.source, rejected.call, function)):
            yield from _finish(context, change, function)
    for change in renames.silent_renames(finding, context):
        if change.new and change.is_parameter:
            yield from (result for result in _finish(context, change, change.new) if isinstance(result, Repair))


def _calls(context: Context, source: Source, call: ast.Call, function: Namespace) -> bool:
    now, path = symbols(context), function.qualified
    called = now.resolve(source, call.func)
    if called is not None:
        routine = routine_of(now, called)
        return routine.node is function.scope if routine else path[-2:] == (last_name(call), "__init__")
    if last_name(call) != path[-1] or path[-1] == "__init__":
        return False
    # An object of unknown class: the run must have shown it, or no other method has this name.
    rejections = (rejected_keyword(finding, context) for finding in context.diagnosis.failures)
    blamed = (rejected.by.split(".")[-2:] for rejected in rejections if rejected and rejected.call is call)
    if any(name in ([*path[-2:]], [path[-1]]) for name in blamed):
        return True
    others = (provider.node for provider in providers(codebase(context), path[-1]))
    is_unique = all(node is function.scope or isinstance(node, ast.Constant | ast.keyword) for node in others)
    return is_unique and not vocabulary(context).is_external(path[-1])


@memoize
def _finish(context: Context, change: NameChange, function: Namespace) -> Sequence[Repair | Explanation]:
    if not isinstance(change, Replaced):
        return []
    if renames.is_typo(context, change):
        return renames.restore(change)
    old, new, scopes = change.name, change.new_name, scopes_of(function.source)
    reads = [node for node in scopes.reads(None, old) if scopes.binder(node, new) is function.scope]
    edits = rename_nodes(function.source, reads, old, new)
    if isinstance(change, ParameterRenamed) and not _takes_another_value(context, change, function):
        edits += _in_calls(context, function, old, new)
    return renames.finish(f"Finish renaming `{old}` to `{new}` in `{'.'.join(function.qualified)}`", change, edits)


def _takes_another_value(context: Context, change: Replaced, function: Namespace) -> bool:
    """The updated calls pass something else, or the function used to make of the old argument what it now takes."""
    found = (each for each in changes(context).functions_in(function.source) if each.new == function)
    return any(
        False in keeps_value(context, each, change.name, change.new_name) or former_value(each, change.new_name)
        for each in found
        if isinstance(each, SignatureChanged)
    )


def _in_calls(context: Context, function: Namespace, old: str, new: str) -> Iterator[Edit]:
    for source in codebase(context).editable([old]):
        for call in scopes_of(source).all(ast.Call) if f"{old}=" in source.text.replace(" ", "") else ():
            given = {keyword.arg for keyword in call.keywords}
            if old in given and new not in given and _calls(context, source, call, function):
                yield from rename_keyword(source, call, old, new)
