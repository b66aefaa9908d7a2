"""Says why a name or a call is for a person to settle, and shows both sides."""

import ast
import re
from collections.abc import Iterator

from heal_action.analysis.callees import mismatch, routine_of
from heal_action.analysis.inference import Class, Foreign, class_of
from heal_action.analysis.module_paths import leaf, stem_of
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.spelling import nearest
from heal_action.analysis.syntax_tree import parameters
from heal_action.core.records import Explanation, Finding
from heal_action.diagnose.context import Context
from heal_action.diagnose.references.faults import UNKNOWN_MODULE, WRONG_CALL
from heal_action.project.project import is_test
from heal_action.repair import Stage, Tier, repairer
from heal_action.repair.names.misspelt_attribute import known_names
from heal_action.repair.support.names.evidence import nodes_at, parsed, quoted, shown, states, symbols
from heal_action.repair.support.names.finishing import both_sides
from heal_action.repair.support.names.missing import Missing, causes, missing_in, succession
from heal_action.repair.support.names.undefined import Undefined, former_bindings, undefined_in


@repairer("names.unwritten", Stage.EXPLAIN, tier=Tier.CHANGE)
def propose(finding: Finding, context: Context) -> Iterator[Explanation]:
    if undefined := undefined_in(finding, context):
        yield _undefined(context, undefined)
    elif missing := missing_in(finding, context):
        yield from _missing(context, missing)
    elif finding.code == WRONG_CALL or (finding.code == "TypeError" and re.search(r"\(\) .*argument", finding.message)):
        yield from _call(finding, context)
    elif finding.code in (UNKNOWN_MODULE, "ModuleNotFoundError"):
        for old, new in states(context).moves.items():
            if new is None and leaf(stem_of(old)) == finding.name.rpartition(".")[2]:
                yield Explanation(f"The change deleted {old}, which is still in use.", "Restore it, or do without it.")


def _undefined(context: Context, undefined: Undefined) -> Explanation:
    name, source, scopes = undefined.name, undefined.source, undefined.scopes
    used = shown(source, undefined.here.line, "used:   ")
    if former := former_bindings(context, undefined):
        was = shown(former[0], getattr(former[1][0], "lineno", 1), "before: ")
        cause = f"The change removed `{name}`, and nothing clearly takes its place."
        return Explanation(cause, "Put it back, or change the code that still uses it.", evidence=f"{was}\n{used}")
    bound = {key: nodes[0] for at in scopes.visible(undefined.here.node) for key, nodes in scopes.bindings(at).items()}
    alike = [near.name for near in nearest(name, bound)[:3]]
    cause = f"`{name}` is not defined here, and no import clearly gives it."
    cause += f" {quoted(alike)} may be something else, however alike." if alike else ""
    lines = [used, *(shown(source, getattr(bound[each], "lineno", 1), "alike:  ") for each in alike)]
    return Explanation(
        cause, f"Define `{name}`, pass it in, or use the name that was meant.", evidence="\n".join(lines)
    )


def _missing(context: Context, missing: Missing) -> Iterator[Explanation]:
    name, source = missing.name, missing.source
    used = shown(source, missing.reference.line, "used:   ")
    if found := causes(context, missing):
        evidence = f"{both_sides(found[0], succession(context).of(found[0]))}\n{used}"
        cause = f"The change removed `{name}` from {found[0].old.source.path}, and nothing clearly takes its place."
        user = "update or delete the test" if is_test(source.path) else "change the code that still uses it"
        yield Explanation(cause, f"If that was meant, {user}. If not, put `{name}` back.", evidence=evidence)
        return
    names, live = known_names(context, missing), missing.live
    is_own = missing.reference.owner is not None and not isinstance(missing.reference.owner, Foreign)
    if is_own and names and name not in names and not (live and live.type == "NoneType"):
        alike = [near.name for near in nearest(name, names)[:3]]
        advice = f"Write it, or use {quoted(alike, 'or')} if that was meant." if alike else "Write it."
        if (known := class_of(missing.reference.owner)) and (stray := _stray_method(known, name)):
            cause = f"`{name}` takes `self`, but stands outside the body of `{known.node.name}`."
            yield Explanation(cause, "Indent it as a method.", evidence=shown(known.source, stray.lineno, "defined: "))
        else:
            yield Explanation(f"`{name}` has not been written.", advice, evidence=used)


def _stray_method(owner: Class, name: str) -> ast.FunctionDef | None:
    scopes = scopes_of(owner.source)
    found = (each for each in scopes.all(ast.FunctionDef) if not isinstance(scopes.home(each), ast.ClassDef))
    return next(
        (each for each in found if each.name == name and [p.arg for p in parameters(each)[:1]] == ["self"]), None
    )


def _call(finding: Finding, context: Context) -> Iterator[Explanation]:
    source, now = parsed(context, finding.path), symbols(context)
    for call in nodes_at(source, finding.line, ast.Call) if source else ():
        routine = routine_of(now, now.meaning(source, call.func)) if source else None
        if not source or not routine or not (wrong := mismatch(routine, call)):
            continue
        name = routine.node.name
        lines = [shown(routine.source, routine.node.lineno, "defined: "), shown(source, call.lineno, "called:  ")]
        if wrong.unknown:
            takes = [each.arg for each in parameters(routine.node)[routine.bound :]]
            cause = f"`{name}` has no parameter {quoted(wrong.unknown, 'or')}."
            advice = f"Add it, or use one of {quoted(takes)}." if takes else "Add it, or leave the argument out."
        elif wrong.missing:
            cause = f"`{name}` needs {quoted(wrong.missing)}, and which value to pass is a decision."
            advice = "Pass the value that this caller means, or give the parameter a default."
        else:
            cause = f"`{name}` takes fewer arguments than it is given, and dropping one may lose what it did."
            advice = "Leave the argument out, or add the parameter."
        yield Explanation(cause, advice, evidence="\n".join(lines))
