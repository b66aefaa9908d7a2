"""Interprets an undefined name as something in scope: a name spelled otherwise, or a member of `self`."""

import ast
import builtins
import re
from collections.abc import Iterator

from heal_action.analysis import lookalikes
from heal_action.analysis.callees import bind_to
from heal_action.analysis.inference import Class, Instance, Routine, assigned
from heal_action.analysis.module_paths import stem_of
from heal_action.analysis.spelling import LOOSE, Match, nearest
from heal_action.analysis.undefined_names import Undefined, Usage, former_bindings, usage_of
from heal_action.core.records import Failure
from heal_action.repair import Basis, Context, Evidence, Repair
from heal_action.repair.support.names import typos
from heal_action.repair.support.names.queries import codebase, failure_at, files_mentioning, symbols
from heal_action.repair.support.names.typos import Interpretation

_BUILT_IN = (set(dir(builtins)) | {"__file__"}) - {"copyright", "credits", "license", "help", "exit", "quit", "_"}
_PYTHON_2 = {"xrange", "unichr", "raw_input", "basestring", "unicode", "execfile", "StandardError"}
_CONSTANTS = {"true": "True", "false": "False", "null": "None", "none": "None", "nil": "None", "NULL": "None"}
_LOOPS = (ast.For, ast.AsyncFor, ast.While, ast.comprehension, ast.ListComp, ast.SetComp, ast.DictComp)
_DATA = (ast.Constant, ast.JoinedStr, ast.List, ast.Dict, ast.Set, ast.Tuple, ast.ListComp, ast.DictComp)


def respellings(context: Context, undefined: Undefined) -> Iterator[Interpretation]:
    scopes, node = undefined.scopes, undefined.here.node
    names = {*_BUILT_IN, *(name for scope in scopes.visible(node) for name in scopes.bindings(scope))}
    if "*" in names:
        names |= symbols(context).names(stem_of(undefined.source.path))
    for near in nearest(undefined.name, names) if undefined.name not in _PYTHON_2 else ():
        scope = scopes.binder(node, near.name)
        if _is_usable(undefined, scope, near.name):
            yield from _respelling(context, undefined, scope, near)


def _is_usable(undefined: Undefined, scope: ast.AST | None, name: str) -> bool:
    scopes, use = undefined.scopes, undefined.here.node
    nodes = scopes.bindings(scope)[name] if scope else []
    values = [assigned(undefined.source, node) for node in nodes]
    is_called = undefined.usage.call and not undefined.usage.attributes
    if is_called and nodes and all(map(_is_data, values)):
        return False
    around = list(scopes.ancestors(use))
    if scope is not scopes.home(use) or any(isinstance(outer, (*_LOOPS, ast.GeneratorExp)) for outer in around):
        return True
    # It must have been set by then.
    earlier = (node for node in nodes if getattr(node, "lineno", 0) <= use.lineno)
    is_own_target = (isinstance(value, ast.expr) and value in (use, *around) for value in values)
    return scopes.is_in_annotation(use) or (any(earlier) and not all(is_own_target))


def _respelling(context: Context, undefined: Undefined, scope: ast.AST | None, near: Match) -> Iterator[Interpretation]:
    typed, scopes, source = undefined.name, undefined.scopes, undefined.source
    reads = scopes.reads(scope, near.name)
    nodes = scopes.bindings(scope)[near.name] if scope else []
    is_private = scope is not scopes.tree or all(isinstance(node, ast.alias) for node in nodes)
    is_unused = bool(nodes) and not reads and is_private and not isinstance(scope, ast.ClassDef)
    if not reads and (repair := typos.in_definition(context, typed, near.name, source, nodes)):
        yield Interpretation(near.distance - 0.6, repair)
        return
    # The same typo is seldom made twice, least of all one that gives a real word.
    is_deliberate = near.distance >= LOOSE or typos.is_plausible_name(context, typed, near.name)
    if len(undefined.nearby) > 1 and not is_unused and is_deliberate:
        return
    if len({usage.attributes[:1] for usage in undefined.usages}) > 2 and len(typed) < 4 and not is_unused:
        return  # A short name with many uses is an alias.
    shapes = {(usage.attributes[:1], bool(usage.call)) for usage in (usage_of(scopes, read) for read in reads)}
    is_used_alike = (undefined.usage.attributes[:1], bool(undefined.usage.call)) in shapes
    cost = near.distance - 0.6 * is_unused - 0.1 * is_used_alike + (0.2 if not scope else 0.1 * (scope is scopes.tree))
    where = "is set but never read" if is_unused else "is in scope" if scope else "is built in"
    reason = f"Nothing defines `{typed}`, and `{near.name}`, a near match, {where}."
    edits = [use.renamed(near.name) for use in undefined.nearby if scopes.binder(use.node, near.name) is scope]
    evidence = typos.evidence_of(context, typed, near, otherwise_unused=is_unused)
    if _is_another_thing(context, undefined, near.name):
        evidence = evidence.with_doubt("the near match is used as something else")
    yield Interpretation(cost, typos.respelled(typed, near.name, reason, evidence, edits))


def _is_another_thing(context: Context, undefined: Undefined, meant: str) -> bool:
    failure, place = failure_at(context, undefined), (undefined.scopes, undefined.here.node, undefined.name, meant)
    live = failure.place.values.get(meant) if failure and failure.place else None
    return lookalikes.differs_in_number(*place, live) or lookalikes.is_in_same_expression(*place)


def other_words(context: Context, undefined: Undefined) -> Iterator[Interpretation]:
    """Another language's `null`, `true` or `this`, or `self` for `cls` and the reverse."""
    typed, receiver = undefined.name, undefined.scopes.receiver(undefined.here.node)
    edits = [use.renamed(_CONSTANTS.get(typed) or (receiver[0].arg if receiver else "")) for use in undefined.nearby]
    if typed in _CONSTANTS and undefined.usage == Usage((), None):
        reason = f"Nothing defines `{typed}`, which Python spells `{_CONSTANTS[typed]}`."
        yield Interpretation(0.2, typos.respelled(typed, _CONSTANTS[typed], reason, Evidence(Basis.ONLY_FIT), edits))
    elif typed in ("self", "cls", "this") and receiver and receiver[0].arg in ("self", "cls"):
        owner, meant = Class(undefined.source, receiver[1]), receiver[0].arg
        now, usages = symbols(context), [usage_of(undefined.scopes, use.node) for use in undefined.nearby]
        known = now.member_names(owner) if meant == "self" else set(undefined.scopes.bindings(owner.node))
        if all(usage.attributes and usage.attributes[0] in known for usage in usages):
            reason = f"The method calls it `{meant}`, and `{owner.node.name}` has the attributes that are used."
            evidence = Evidence(Basis.ONLY_FIT, caveat="another object may be meant")
            yield Interpretation(0.5, typos.respelled(typed, meant, reason, evidence, edits))


def members(context: Context, undefined: Undefined, failure: Failure | None) -> Iterator[Interpretation]:
    scopes, source, name, now = undefined.scopes, undefined.source, undefined.name, symbols(context)
    receiver = scopes.receiver(undefined.here.node)
    if not receiver or not isinstance(undefined.here.node, ast.Name):
        return
    self_name, owner = receiver[0].arg, Class(source, receiver[1])
    live = failure.place.values.get(self_name) if failure and failure.place else None
    # Finding the members means parsing every base class.
    is_written = source.text.count(name) > len(undefined.everywhere) or files_mentioning(context, name) != [source.path]
    known = {*(now.member_names(owner) if is_written else ()), *(live.attributes if live else ())}
    uses = (node for node in ast.walk(owner.node) if isinstance(node, ast.Attribute) and node.attr == name)
    written = f"{self_name}.{name}"
    if name not in known and not (written in source.text and written in map(source.segment, uses)):
        return
    if _is_own_target(undefined, self_name) or _lost_its_assignment(context, undefined):
        return
    meant, usage = now.member(Instance(owner), name), undefined.usage
    if isinstance(meant, Routine) and (usage.attributes or (usage.call and not bind_to(meant, usage.call).fits)):
        return
    values = (assigned(base.source, node) for base in now.mro(owner) if base for node in base.members.get(name, ()))
    if usage.call and not usage.attributes and any(map(_is_data, values)):
        return
    is_recursion = name in (function.name for function in scopes.functions_around(undefined.here.node))
    edits = tuple(source.insert(use.start, f"{self_name}.") for use in undefined.nearby)
    reason = f"Nothing else defines `{name}`, and `{owner.node.name}` has it."
    repair = Repair(f"Change `{name}` to `{self_name}.{name}`", reason, Evidence(Basis.ONLY_FIT), edits)
    yield Interpretation(0.95 if is_recursion else 0.35, repair)


def _lost_its_assignment(context: Context, undefined: Undefined) -> bool:
    """The base had both the variable and the member, so they are two things."""
    former = former_bindings(codebase(context), undefined)
    if not former or not any(isinstance(node, ast.Name) for node in former[1]):
        return False
    return bool(re.search(rf"(def |self\.){undefined.name}\b", former[0].text))


def _is_data(value: ast.expr | None) -> bool:
    return isinstance(value, _DATA) and getattr(value, "value", 0) is not None


def _is_own_target(undefined: Undefined, self_name: str) -> bool:
    """`self.size = size` lacks a parameter, not a `self.`."""
    scopes, use = undefined.scopes, undefined.here.node
    statement = scopes.statement_of(use)
    targets = statement.targets if isinstance(statement, ast.Assign) else [getattr(statement, "target", None)]
    stores = f"{self_name}.{undefined.name}" in (ast.unparse(target) for target in targets if target)
    is_initialiser = scopes.functions_around(use)[-1].name == "__init__"
    return stores and (is_initialiser or getattr(statement, "value", None) is use)
