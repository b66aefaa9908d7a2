"""Finds a definition that the change moved into a class, out of one, or from one class to another."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from heal_action.analysis.changes import shapes
from heal_action.analysis.changes.change_set import ChangeSet
from heal_action.analysis.changes.records import LostName, Namespace, module_namespace, namespace_of
from heal_action.analysis.codebase import Codebase
from heal_action.analysis.syntax_tree import Function, decorators, is_property, positional_parameters
from heal_action.core.evidence import Basis, Evidence


class Relocation(NamedTuple):
    name: str
    home: Namespace
    evidence: Evidence
    gains_receiver: bool = False
    """Its first argument becomes the object that it is called on."""
    loses_receiver: bool = False
    """The object that it was called on becomes its first argument."""

    @property
    def path(self) -> tuple[str, ...]:
        """Its dotted name within its module."""
        return *self.home.qualified, self.name


def relocation_of(codebase: Codebase, changes: ChangeSet, lost: LostName) -> Relocation | None:
    was, shape = lost.nodes[0], _shape(lost.old, lost.name)
    found = [(name, home) for name, home in _added(codebase, changes) if type(home.declared[name][0]) is type(was)]
    found = [(name, home) for name, home in found if home != lost.new and (lost.owner or home.qualified)]
    same = [] if shapes.is_trivial(*lost.key) else [entry for entry in found if _shape(entry[1], entry[0]) == shape]
    found = [entry for entry in found if entry[0].lstrip("_") == lost.name.lstrip("_")] or same
    if len(found) != 1 or lost.is_import:
        return None
    [(name, home)] = found
    now = home.declared[name][0]
    is_same = _shape(home, name) == shape
    evidence = Evidence(Basis.SAME_DEFINITION).with_doubt("its definition changed too", when=not is_same)
    if not isinstance(was, Function) or not isinstance(now, Function):
        return Relocation(name, home, evidence)
    had_self, has_self = _takes_self(lost.old, was), _takes_self(home, now)
    keeps_count = len(positional_parameters(was)) - _takes_cls(was) == len(positional_parameters(now)) - _takes_cls(now)
    if is_property(was) or is_property(now) or (has_self and (had_self or not keeps_count)):
        return None  # Only an example can show which object to ask.
    return Relocation(name, home, evidence, has_self, had_self and keeps_count)


def _added(codebase: Codebase, changes: ChangeSet) -> Iterator[tuple[str, Namespace]]:
    for source in changes.files:
        earlier = codebase.earlier(source)
        before = {home.qualified: home for home in _homes(module_namespace(earlier))} if earlier else {}
        for home in _homes(module_namespace(source)):
            had = before[home.qualified].declared if home.qualified in before else {}
            yield from ((name, home) for name in home.declared if name not in had)


def _homes(module: Namespace) -> list[Namespace]:
    classes = (nodes[0] for nodes in module.declared.values() if isinstance(nodes[0], ast.ClassDef))
    return [module, *(namespace_of(module.source, node) for node in classes)]


def _takes_self(home: Namespace, function: Function) -> bool:
    return bool(home.qualified) and decorators(function).isdisjoint({"staticmethod", "classmethod"})


def _takes_cls(function: Function) -> bool:
    return "classmethod" in decorators(function)


def _shape(home: Namespace, name: str) -> list[str]:
    """The same whatever the first parameter is called."""
    node = home.declared[name][0]
    if not isinstance(node, Function):
        return [text for _, text in shapes.definition(home, name)]
    first = [("name", parameter.arg) for parameter in positional_parameters(node)[_takes_cls(node) :][:1]]
    return ["" if token in first else token[1] for token in shapes.shape_of(*node.body)]
