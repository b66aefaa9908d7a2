"""One file's nodes, parents and scopes: where each name is bound, and which bindings a node can see."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import TypeVar, cast

from heal_action.analysis.imports import ImportedName, ImportStatement
from heal_action.analysis.syntax_tree import (
    Function,
    children,
    decorators,
    line_range,
    parameters,
    positional_parameters,
)
from heal_action.core.memo import memoize
from heal_action.project.source import Source

Bindings = dict[str, list[ast.AST]]
"""By name: the nodes that bind it, in source order. `from m import *` binds "*"."""
N = TypeVar("N", bound=ast.AST)

_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_SCOPE_NODES = frozenset({ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef, *_COMPREHENSIONS})
_BINDING_NODES = frozenset(
    kind
    for kind in vars(ast).values()
    if isinstance(kind, type)
    if {"name", "rest"} & {*getattr(kind, "_fields", ())} or kind in (ast.Name, ast.arg)
)


@memoize
def scopes_of(source: Source) -> "Scopes":
    """A file that does not parse has no nodes."""
    return Scopes(source.tree or ast.Module([], []))


def bound_name(node: ast.AST) -> str | None:
    if isinstance(node, ast.Name):
        return None if isinstance(node.ctx, ast.Load) else node.id
    if isinstance(node, ast.arg):
        return node.arg
    if isinstance(node, ast.alias):
        return node.asname or node.name.partition(".")[0]
    return getattr(node, "name", None) or getattr(node, "rest", None)


class Scopes:
    """A scope is its node: the module, or a class, function, lambda or comprehension."""

    def __init__(self, tree: ast.Module) -> None:
        self.tree = tree
        self.parents: dict[ast.AST, ast.AST] = {}
        self._nodes: dict[type, list[ast.AST]] = defaultdict(list)
        self._homes: dict[ast.AST, ast.AST] = {tree: tree}
        self._bindings: dict[ast.AST, Bindings] = defaultdict(dict)
        self._walk()
        declarations: list[ast.Global | ast.Nonlocal] = [*self.all(ast.Global), *self.all(ast.Nonlocal)]
        for statement in declarations:
            self._move_to_outer_scope(statement)

    def _walk(self) -> None:
        homes, parents, nodes = self._homes, self.parents, self._nodes
        stack: list[ast.AST] = [self.tree]
        while stack:
            node = stack.pop()
            nodes[kind := type(node)].append(node)
            if kind is ast.Constant or (type(node) is ast.Name and type(node.ctx) is ast.Load):
                continue  # Half of all nodes end here.
            scope = homes[node]
            if kind in _BINDING_NODES and (name := bound_name(node)):
                self._bindings[self._binding_scope(node)].setdefault(name, []).append(node)
            if kind in _SCOPE_NODES:
                homes.update(dict.fromkeys(_inner_parts(node), node))
                if isinstance(node, _COMPREHENSIONS):  # Its first iterable is evaluated outside it.
                    homes[node.generators[0].iter] = scope
            elif kind is ast.arg:  # Its annotation is evaluated outside its function.
                scope = homes[scope]
            stack += (found := children(node))
            for child in found:
                parents[child] = node
                homes.setdefault(child, scope)

    def _binding_scope(self, node: ast.AST) -> ast.AST:
        scope = self._homes[node]
        while isinstance(scope, _COMPREHENSIONS) and isinstance(self.parents[node], ast.NamedExpr):
            scope = self._homes[scope]
        return scope

    def _move_to_outer_scope(self, statement: ast.Global | ast.Nonlocal) -> None:
        scope = self._homes[statement]
        for name in statement.names:
            if scope is not self.tree and (moved := self._bindings[scope].pop(name, None)):
                outer = self.binder(statement, name) if isinstance(statement, ast.Nonlocal) else None
                self._bindings[outer or self.tree].setdefault(name, []).extend(moved)

    def all(self, kind: type[N]) -> list[N]:
        """The nodes of one concrete class, such as `ast.Call`, depth first."""
        return cast(list[N], self._nodes.get(kind, []))

    @cached_property
    def nodes(self) -> list[ast.AST]:
        """Every node but the operators and `Load`/`Store` markers, breadth first as `ast.walk` gives them."""
        return [self.tree, *filter(self.parents.__contains__, ast.walk(self.tree))]

    @cached_property
    def functions(self) -> list[Function]:
        return [*self.all(ast.FunctionDef), *self.all(ast.AsyncFunctionDef)]

    @cached_property
    def imports(self) -> list[ImportedName]:
        """In every scope, in source order."""
        return list(filter(None, map(self.imported, self.all(ast.alias))))

    @cached_property
    def statements(self) -> dict[int, ast.stmt]:
        """By line: the innermost statement there."""
        return {line: node for node in self.nodes if isinstance(node, ast.stmt) for line in line_range(node)}

    def bindings(self, scope: ast.AST | None = None) -> Bindings:
        """Of the module, unless another scope is given."""
        return self._bindings.get(scope or self.tree, {})

    @property
    def bound_names(self) -> Iterator[str]:
        """Once for each binding, in any scope."""
        return (name for names in self._bindings.values() for name, nodes in names.items() for _ in nodes)

    def home(self, node: ast.AST) -> ast.AST:
        """The scope in which a node is evaluated."""
        return self._homes[node]

    def visible(self, node: ast.AST) -> Iterator[ast.AST]:
        """Innermost first. A class body is hidden from the scopes within it."""
        scope = self._homes[node]
        yield scope
        while scope is not self.tree:
            scope = self._homes[scope]
            if not isinstance(scope, ast.ClassDef):
                yield scope

    def binder(self, node: ast.AST, name: str) -> ast.AST | None:
        """The scope whose `name` is meant at `node`."""
        return next((scope for scope in self.visible(node) if name in self.bindings(scope)), None)

    def lookup(self, node: ast.AST, name: str) -> list[ast.AST]:
        """The nodes that bind `name` as `node` sees it; none for a built-in or undefined name."""
        scope = self.binder(node, name)
        return self.bindings(scope)[name] if scope else []

    def lookup_imports(self, node: ast.AST, name: str) -> list[ImportedName | None]:
        """`lookup`, with None for each binding that is not an import."""
        return [self.imported(binding) for binding in self.lookup(node, name)]

    def imports_behind(self, node: ast.AST, name: str) -> list[ImportedName] | None:
        """The imports that a name stands for, also after `short = module`. None if it may be something else."""
        bindings = self.lookup(node, name)
        assignment = self.parents[bindings[0]] if len(bindings) == 1 else None
        if isinstance(assignment, ast.Assign) and isinstance(assignment.value, ast.Name):
            bindings = self.lookup(assignment.value, assignment.value.id) or bindings
        imports = list(filter(None, map(self.imported, bindings)))
        return None if len(imports) < len(bindings) or len({found.target for found in imports}) > 1 else imports

    def imported(self, binding: ast.AST) -> ImportedName | None:
        if not isinstance(binding, ast.alias):
            return None
        return ImportedName(cast(ImportStatement, self.parents[binding]), binding)

    def local_names(self, node: ast.AST) -> set[str]:
        """The names that the functions, lambdas and comprehensions around a node bind."""
        local = (scope for scope in self.visible(node) if not isinstance(scope, ast.Module | ast.ClassDef))
        return {name for scope in local for name in self.bindings(scope)}

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        """Innermost first."""
        while node in self.parents:
            node = self.parents[node]
            yield node

    def ancestry(self, node: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
        """Pairs of child and parent, innermost first."""
        return pairwise((node, *self.ancestors(node)))

    def statement_of(self, node: ast.AST) -> ast.stmt:
        """The innermost statement that is or holds a node."""
        return next(outer for outer in (node, *self.ancestors(node)) if isinstance(outer, ast.stmt))

    def block(self, statement: ast.stmt) -> list[ast.stmt]:
        """The list of statements that this one belongs to."""
        fields = (value for _, value in ast.iter_fields(self.parents[statement]) if isinstance(value, list))
        return next(block for block in fields if statement in block)

    def functions_around(self, node: ast.AST) -> list[Function]:
        """Those whose body holds the node, innermost first."""
        return [scope for scope in self.visible(node) if isinstance(scope, Function)]

    def receiver(self, node: ast.AST) -> tuple[ast.arg, ast.ClassDef] | None:
        """The `self` or `cls` of the method that holds a node, and its class."""
        for function in self.functions_around(node):
            if isinstance(owner := self._homes[function], ast.ClassDef):
                positional = positional_parameters(function)
                return (positional[0], owner) if positional and "staticmethod" not in decorators(function) else None
        return None

    def reads(self, scope: ast.AST | None, name: str) -> list[ast.Name]:
        """The reads of a scope's variable; with no scope, those of a name that nothing binds."""
        named = (node for node in self.all(ast.Name) if node.id == name and isinstance(node.ctx, ast.Load))
        return [node for node in named if self.binder(node, name) is scope]

    def annotation_around(self, node: ast.AST) -> ast.AST | None:
        for child, parent in self.ancestry(node):
            if child in (getattr(parent, "annotation", None), getattr(parent, "returns", None)):
                return child
        return None

    def is_in_annotation(self, node: ast.AST) -> bool:
        return self.annotation_around(node) is not None

    def qualified(self, scope: ast.AST) -> tuple[str, ...]:
        """The names of a definition and of those around it, outermost first."""
        path = [scope, *self.ancestors(scope)]
        return tuple(node.name for node in reversed(path) if isinstance(node, Function | ast.ClassDef))


def _inner_parts(node: ast.AST) -> list[ast.AST]:
    """The parts that are evaluated in the scope that a node opens."""
    if isinstance(node, _COMPREHENSIONS):
        return list(ast.iter_child_nodes(node))
    assert isinstance(node, Function | ast.Lambda | ast.ClassDef)
    body = node.body if isinstance(node.body, list) else [node.body]
    return [*body, *(() if isinstance(node, ast.ClassDef) else parameters(node))]
