"""Where one file binds each name, and which bindings a place can see."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import TypeVar, cast
from weakref import WeakKeyDictionary

from heal_action.project.source import Source

Function = ast.FunctionDef | ast.AsyncFunctionDef
Bindings = dict[str, list[ast.AST]]
N = TypeVar("N", bound=ast.AST)

_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_OPENERS = frozenset({ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef, *_COMPREHENSIONS})
_BINDERS = frozenset(
    kind
    for kind in vars(ast).values()
    if isinstance(kind, type)
    if {"name", "rest"} & {*getattr(kind, "_fields", ())} or kind in (ast.Name, ast.arg)
)
_LEAVES = frozenset({"ctx", "op", "ops", "id", "attr", "arg", "asname", "kind", "type_comment", "is_async", "module"})
_known: "WeakKeyDictionary[Source, Scopes]" = WeakKeyDictionary()


def scopes_of(source: Source) -> "Scopes":
    """A file that does not parse has no nodes."""
    if source not in _known:
        _known[source] = Scopes(source.tree or ast.Module([], []))
    return _known[source]


def bound_name(node: ast.AST) -> str | None:
    if isinstance(node, ast.Name):
        return None if isinstance(node.ctx, ast.Load) else node.id
    if isinstance(node, ast.arg):
        return node.arg
    if isinstance(node, ast.alias):
        return node.asname or node.name.partition(".")[0]
    return getattr(node, "name", None) or getattr(node, "rest", None)


def parameters(function: Function | ast.Lambda) -> list[ast.arg]:
    """In the order of the signature, the variadic ones included."""
    given = function.args
    listed = (*given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs, given.kwarg)
    return [each for each in listed if each]


def last_name(node: ast.AST | None) -> str:
    """`c` for `a.b.c`, and for a call or subscript of it."""
    if isinstance(node, ast.Call | ast.Subscript):
        return last_name(node.func if isinstance(node, ast.Call) else node.value)
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def decorators(node: Function | ast.ClassDef) -> set[str]:
    return set(map(last_name, node.decorator_list))


class Scopes:
    def __init__(self, tree: ast.Module) -> None:
        self.tree = tree
        self.parents: dict[ast.AST, ast.AST] = {}
        self._nodes: dict[type, list[ast.AST]] = defaultdict(list)
        self._homes: dict[ast.AST, ast.AST] = {tree: tree}
        self._bindings: dict[ast.AST, Bindings] = defaultdict(dict)
        self._walk()
        declarations: list[ast.Global | ast.Nonlocal] = [*self.all(ast.Global), *self.all(ast.Nonlocal)]
        for statement in declarations:
            self._hand_outwards(statement)

    def _walk(self) -> None:
        """Every commit pays for this, so it does without `ast.iter_child_nodes`."""
        homes, parents, nodes = self._homes, self.parents, self._nodes
        stack: list[ast.AST] = [self.tree]
        while stack:
            node = stack.pop()
            kind, scope = type(node), homes[node]
            nodes[kind].append(node)
            if kind in _BINDERS and (name := bound_name(node)):
                self._bindings[self._binding_scope(node)].setdefault(name, []).append(node)
            if kind in _OPENERS:
                homes.update(dict.fromkeys(_inner_parts(node), node))
            elif kind is ast.arg:  # Its annotation is evaluated outside its function.
                scope = homes[scope]
            for field in _child_fields(node._fields):
                value = getattr(node, field, None)
                for child in reversed(value) if type(value) is list else (value,):
                    if isinstance(child, ast.AST):
                        parents[child] = node
                        homes.setdefault(child, scope)
                        stack.append(child)

    def _binding_scope(self, node: ast.AST) -> ast.AST:
        scope = self._homes[node]
        while isinstance(scope, _COMPREHENSIONS) and isinstance(self.parents[node], ast.NamedExpr):
            scope = self._homes[scope]
        return scope

    def _hand_outwards(self, statement: ast.Global | ast.Nonlocal) -> None:
        scope = self._homes[statement]
        for name in statement.names:
            if scope is not self.tree and (moved := self._bindings[scope].pop(name, None)):
                outer = self.binder(statement, name) if isinstance(statement, ast.Nonlocal) else None
                self._bindings[outer or self.tree].setdefault(name, []).extend(moved)

    def all(self, kind: type[N]) -> list[N]:
        return cast(list[N], self._nodes.get(kind, []))

    def bindings(self, scope: ast.AST | None = None) -> Bindings:
        """Of the module, unless another scope is given."""
        return self._bindings.get(scope or self.tree, {})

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

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self.parents:
            node = self.parents[node]
            yield node

    def functions_around(self, node: ast.AST) -> list[Function]:
        """Those whose body holds the node, innermost first."""
        return [scope for scope in self.visible(node) if isinstance(scope, Function)]

    def receiver(self, node: ast.AST) -> tuple[ast.arg, ast.ClassDef] | None:
        """The `self` or `cls` of the method that holds a node, and its class."""
        for function in self.functions_around(node):
            if isinstance(owner := self._homes[function], ast.ClassDef):
                positional = [*function.args.posonlyargs, *function.args.args]
                return (positional[0], owner) if positional and "staticmethod" not in decorators(function) else None
        return None

    def reads(self, scope: ast.AST | None, name: str) -> list[ast.Name]:
        """The reads of a scope's variable; with no scope, those of a name that nothing binds."""
        named = (node for node in self.all(ast.Name) if node.id == name and isinstance(node.ctx, ast.Load))
        return [node for node in named if self.binder(node, name) is scope]

    def annotation_around(self, node: ast.AST) -> ast.AST | None:
        for parent in self.ancestors(node):
            if node in (getattr(parent, "annotation", None), getattr(parent, "returns", None)):
                return node
            node = parent
        return None

    def is_in_annotation(self, node: ast.AST) -> bool:
        return self.annotation_around(node) is not None

    def qualified(self, scope: ast.AST) -> tuple[str, ...]:
        """The names of a definition and of those around it, outermost first."""
        path = [scope, *self.ancestors(scope)]
        return tuple(node.name for node in reversed(path) if isinstance(node, Function | ast.ClassDef))


@cache
def _child_fields(fields: tuple[str, ...]) -> tuple[str, ...]:
    """Last first, as a stack wants them."""
    return tuple(field for field in reversed(fields) if field not in _LEAVES)


def _inner_parts(node: ast.AST) -> list[ast.AST]:
    """The parts that are evaluated in the scope that a node opens."""
    if isinstance(node, _COMPREHENSIONS):
        return list(ast.iter_child_nodes(node))
    assert isinstance(node, Function | ast.Lambda | ast.ClassDef)
    body = node.body if isinstance(node.body, list) else [node.body]
    return [*body, *(() if isinstance(node, ast.ClassDef) else parameters(node))]
