"""The names that a change took out of a file's modules, classes and signatures."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from heal_action.analysis.inference import Class, own_members
from heal_action.analysis.module_paths import stem_of
from heal_action.analysis.scopes import Bindings, scopes_of
from heal_action.analysis.syntax_tree import Function, parameters
from heal_action.project.source import Source


@dataclass(frozen=True)
class Side:
    """A module, class or function in one version of its file."""

    source: Source
    scope: ast.AST

    @cached_property
    def declared(self) -> Bindings:
        """For a class: what its body binds, and what its initialiser sets."""
        scopes = scopes_of(self.source)
        if not isinstance(self.scope, ast.ClassDef):
            return scopes.bindings(self.scope)
        members = own_members(Class(self.source, self.scope))

        def declares(node: ast.AST) -> bool:
            around = scopes.functions_around(node)
            return not isinstance(node, ast.Attribute) or around[-1].name in ("__init__", "__post_init__")

        return {name: nodes for name, nodes in members.items() if any(map(declares, nodes))}


@dataclass(frozen=True)
class Removal:
    name: str
    old: Side
    new: Side | None
    """None if the file was deleted."""

    @property
    def nodes(self) -> list[ast.AST]:
        return self.old.declared[self.name]

    @property
    def line(self) -> int:
        return int(getattr(self.nodes[0], "lineno", 1))

    @property
    def is_global(self) -> bool:
        return isinstance(self.old.scope, ast.Module)

    @property
    def is_import(self) -> bool:
        return all(isinstance(node, ast.alias) for node in self.nodes)

    @property
    def stem(self) -> str:
        return stem_of((self.new or self.old).source.path)

    @property
    def old_stem(self) -> str:
        return stem_of(self.old.source.path)

    @property
    def owner(self) -> Class | None:
        """The class that lost it."""
        new = self.new
        return Class(new.source, new.scope) if new and isinstance(new.scope, ast.ClassDef) else None


def module_side(source: Source) -> Side:
    return Side(source, scopes_of(source).tree)


def lost(old: Side, new: Side | None) -> list[Removal]:
    names = (name for name in old.declared if name != "*" and not (new and name in new.declared))
    return [Removal(name, old, new) for name in names if name == "_" or not name.endswith("__")]


def namesakes(old: Side, new: Side) -> Iterator[tuple[Side, Side]]:
    """The classes and functions that both versions of a scope define."""
    for name, nodes in old.declared.items():
        if name in new.declared and (pair := definitions(old, nodes[-1], new, new.declared[name][-1])):
            yield pair


def definitions(old: Side, before: ast.AST, new: Side, after: ast.AST) -> tuple[Side, Side] | None:
    is_alike = any(isinstance(before, kind) and isinstance(after, kind) for kind in (ast.ClassDef, Function))
    return (Side(old.source, before), Side(new.source, after)) if is_alike else None


def may_break_callers(old: Function, new: Function) -> bool:
    def required(function: Function) -> set[str]:
        given = function.args
        positional = [*given.posonlyargs, *given.args]
        keywords = [each for each, default in zip(given.kwonlyargs, given.kw_defaults, strict=True) if not default]
        return {each.arg for each in (*positional[: len(positional) - len(given.defaults)], *keywords)}

    before, after = ({each.arg for each in parameters(function)} for function in (old, new))
    return bool(before - after or required(new) - required(old)) or len(new.args.args) < len(old.args.args)
