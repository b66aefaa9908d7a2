"""Gives an override or a test double the new parameters of what it replaces, and passes them on to `super()`."""

import ast
import builtins
import re
from collections.abc import Iterator

from heal_action.analysis.changes.records import SignatureChanged
from heal_action.analysis.changes.stand_ins import StandIn, stale_stand_ins
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import last_name, parameters
from heal_action.edits.arguments import Argument, arguments_of, with_arguments
from heal_action.project.source import Source
from heal_action.repair import Basis, Context, Edit, Evidence, Finding, Kind, Repair, Trait, repairer
from heal_action.repair.support.names import follow_ups
from heal_action.repair.support.names.follow_ups import UseEdit
from heal_action.repair.support.names.queries import changes, codebase


@repairer("names.changed-override", mechanical=True, traits=(Trait.FOLLOW_UP,))
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    for change in changes(context).functions if finding.kind is Kind.STALE_USE else ():
        if isinstance(change, SignatureChanged) and change.called_name == finding.name:
            evidence = Evidence(Basis.ONLY_FIT, doubt="it may need to do something else with them")
            found = [
                UseEdit(source, method.lineno, edits, evidence)
                for source, method in stale_stand_ins(codebase(context), change)
                if (edits := _edits(change, source, method))
            ]
            summary = f"Finish changing the parameters of `{change.label}` in what replaces it"
            yield from follow_ups.gathered(context, finding, summary, "Its callers pass the new ones.", found)


def _edits(change: SignatureChanged, source: Source, method: StandIn) -> list[Edit]:
    scopes = scopes_of(source)
    calls = [
        node for node in ast.walk(method) if isinstance(node, ast.Call) and _is_super_call(node, change.called_name)
    ]
    passed_on = {each.value for call in calls for each in arguments_of(call)}
    # A double may have its own names for the parameters.
    own = {old.arg: node for old, node in zip(parameters(change.old_function), parameters(method), strict=False)}
    lost = {own[name].arg for name in change.lost if name in own}
    if not own or any(read not in passed_on for name in lost for read in scopes.reads(method, name)):
        return []
    new = ast.parse(f"def _({ast.unparse(change.new_function.args)}): ...").body[0]
    assert isinstance(new, ast.FunctionDef)
    is_annotated = any(node.annotation for node in own.values())
    for parameter in parameters(new):
        names = (node.id for node in ast.walk(parameter) if isinstance(node, ast.Name))
        is_known = is_annotated and all(name in scopes.bindings() or hasattr(builtins, name) for name in names)
        kept = own.get(parameter.arg) or ast.arg(parameter.arg, parameter.annotation if is_known else None)
        parameter.arg, parameter.annotation = kept.arg, kept.annotation
    nodes: list[ast.arg | ast.expr] = [
        *parameters(method),
        *method.args.defaults,
        *filter(None, method.args.kw_defaults),
    ]
    text = re.sub(r"(: [^=]+?)=", r"\1 = ", ast.unparse(new.args))
    edits = [Edit(source.path, min(map(source.start, nodes)), max(map(source.end, nodes)), text)]
    for call in calls:
        passed = [each for each in arguments_of(call) if getattr(each.value, "id", "") not in lost]
        added = [Argument(each.arg, each.arg) for each in parameters(new) if each.arg in change.added]
        edits.append(with_arguments(source, call, [*passed, *added]))
    return edits


def _is_super_call(call: ast.Call, name: str) -> bool:
    return isinstance(call.func, ast.Attribute) and call.func.attr == name and last_name(call.func.value) == "super"
