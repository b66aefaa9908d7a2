"""Explains an undefined name or a wrong call that a person must settle, and shows the definition and the use."""

import ast
from collections.abc import Iterator

from heal_action.analysis.callees import bind_to, callee
from heal_action.analysis.changes.records import ModuleRemoved
from heal_action.analysis.inference import Class, External, class_of
from heal_action.analysis.module_paths import leaf, stem_of
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.spelling import nearest
from heal_action.analysis.syntax_tree import parameters
from heal_action.analysis.undefined_names import Undefined, former_bindings
from heal_action.core.kinds import CALL_KINDS
from heal_action.project.project import is_test
from heal_action.repair import Context, Explanation, Finding, Kind, Stage, Tier, repairer
from heal_action.repair.support.names.missing import MissingName, causes, known_names, missing_in
from heal_action.repair.support.names.queries import changes, codebase, evidence_line, nodes_at, parsed, quoted, symbols
from heal_action.repair.support.names.renames import before_and_after
from heal_action.repair.support.names.undefined import undefined_in


@repairer("names.unwritten", Stage.EXPLAIN, tier=Tier.CHANGE)
def propose(finding: Finding, context: Context) -> Iterator[Explanation]:
    if undefined := undefined_in(finding, context):
        yield _undefined(context, undefined)
    elif missing := missing_in(finding, context):
        yield from _missing(context, missing)
    elif finding.kind in CALL_KINDS:
        yield from _call(finding, context)
    elif finding.kind is Kind.MISSING_MODULE:
        for change in changes(context).modules:
            if isinstance(change, ModuleRemoved) and leaf(stem_of(change.path)) == finding.name.rpartition(".")[2]:
                cause = f"The change deleted {change.path}, which is still in use."
                yield Explanation(cause, "Restore it, or change the code that imports it.")


def _undefined(context: Context, undefined: Undefined) -> Explanation:
    name, source, scopes = undefined.name, undefined.source, undefined.scopes
    used = evidence_line(source, undefined.here.line, "used:   ")
    if former := former_bindings(codebase(context), undefined):
        was = evidence_line(former[0], getattr(former[1][0], "lineno", 1), "before: ")
        cause = f"The change removed `{name}`, and nothing clearly takes its place."
        return Explanation(cause, "Put it back, or change the code that still uses it.", evidence=f"{was}\n{used}")
    bound = {key: nodes[0] for at in scopes.visible(undefined.here.node) for key, nodes in scopes.bindings(at).items()}
    similar = [near.name for near in nearest(name, bound)[:3]]
    cause = f"`{name}` is not defined here, and no import clearly gives it."
    cause += f" A similar name may be something else: {quoted(similar, 'or')}." if similar else ""
    lines = [used, *(evidence_line(source, getattr(bound[other], "lineno", 1), "near:   ") for other in similar)]
    advice = f"Define `{name}`, pass it in, or use the name that was meant."
    return Explanation(cause, advice, evidence="\n".join(lines))


def _missing(context: Context, missing: MissingName) -> Iterator[Explanation]:
    name, source = missing.name, missing.source
    used = evidence_line(source, missing.reference.line, "used:   ")
    if found := causes(context, missing):
        evidence = f"{before_and_after(found[0])}\n{used}"
        cause = f"The change removed `{name}` from {found[0].old.source.path}, and nothing clearly takes its place."
        user = "update or delete the test" if is_test(source.path) else "change the code that still uses it"
        yield Explanation(cause, f"If that was meant, {user}. If not, put `{name}` back.", evidence=evidence)
        return
    names, live = known_names(context, missing), missing.live
    is_own = missing.reference.owner is not None and not isinstance(missing.reference.owner, External)
    if is_own and names and name not in names and not (live and live.type == "NoneType"):
        similar = [near.name for near in nearest(name, names)[:3]]
        advice = f"Define it, or use {quoted(similar, 'or')} if that was meant." if similar else "Define it."
        if (known := class_of(missing.reference.owner)) and (method := _unindented_method(known, name)):
            cause = f"`{name}` takes `self`, but stands outside the body of `{known.node.name}`."
            defined = evidence_line(known.source, method.lineno, "defined: ")
            yield Explanation(cause, "Indent it as a method.", evidence=defined)
        else:
            yield Explanation(f"`{name}` is not defined.", advice, evidence=used)


def _unindented_method(owner: Class, name: str) -> ast.FunctionDef | None:
    scopes = scopes_of(owner.source)
    for function in scopes.all(ast.FunctionDef):
        takes_self = [first.arg for first in parameters(function)[:1]] == ["self"]
        if function.name == name and takes_self and not isinstance(scopes.home(function), ast.ClassDef):
            return function
    return None


def _call(finding: Finding, context: Context) -> Iterator[Explanation]:
    source, now = parsed(context, finding.path), symbols(context)
    for call in nodes_at(source, finding.line, ast.Call) if source else ():
        routine = callee(now, source, call) if source else None
        if not source or not routine or (bound := bind_to(routine, call)).fits:
            continue
        name = routine.node.name
        defined = evidence_line(routine.source, routine.node.lineno, "defined: ")
        called = evidence_line(source, call.lineno, "called:  ")
        if bound.unknown:
            takes = [parameter.arg for parameter in parameters(routine.node)[routine.bound :]]
            cause = f"`{name}` has no parameter {quoted(bound.unknown, 'or')}."
            advice = f"Add it, or use one of {quoted(takes)}." if takes else "Add it, or leave the argument out."
        elif bound.missing:
            cause = f"`{name}` needs {quoted(bound.missing)}, and heal cannot tell which value to pass."
            advice = "Pass the value that this caller means, or give the parameter a default."
        elif bound.repeated:
            cause = f"`{name}` is given {quoted(bound.repeated)} both by position and by name."
            advice = "Leave one of the two out."
        else:
            cause = f"`{name}` takes fewer arguments than it is given, and dropping one may lose what it did."
            advice = "Leave the argument out, or add the parameter."
        yield Explanation(cause, advice, evidence=f"{defined}\n{called}")
