"""Which imported and built-in names a file uses, by their full dotted names. Scopes are respected."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from heal_action.project.source import Source

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_SCOPES = (*FUNCTIONS, ast.ClassDef, ast.Module)


class Binding(NamedTuple):
    """One name of an import statement."""

    statement: ast.Import | ast.ImportFrom
    alias: ast.alias

    @property
    def local(self) -> str:
        return self.alias.asname or self.alias.name.partition(".")[0]

    @property
    def is_from(self) -> bool:
        return isinstance(self.statement, ast.ImportFrom)

    @property
    def loaded(self) -> str:
        """What must exist for the import to work."""
        if isinstance(self.statement, ast.Import):
            return self.alias.name
        return f"{'.' * self.statement.level}{self.statement.module or ''}.{self.alias.name}"

    @property
    def bound(self) -> str:
        """What `local` stands for."""
        return self.loaded if self.is_from or self.alias.asname else self.local


class Use(NamedTuple):
    """A name and the attributes taken of it."""

    links: tuple[tuple[str, ast.expr], ...]
    """Each with its dotted name, shortest first."""
    binding: Binding | None
    """None for a built-in name."""

    @property
    def root(self) -> ast.expr:
        return self.links[0][1]

    @property
    def name(self) -> str:
        return self.links[-1][0]


def within(name: str, package: str) -> bool:
    return f"{name}.".startswith(f"{package}.")


def prefixes(name: str) -> list[str]:
    """Longest first."""
    return [name.rsplit(".", cut)[0] for cut in range(name.count(".") + 1)]


class Usage:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.tree = source.tree or ast.Module([], [])
        self.nodes = list(ast.walk(self.tree))
        self.parents = {child: node for node in self.nodes for child in ast.iter_child_nodes(node)}
        self.bindings: list[Binding] = []
        self._bound: dict[tuple[ast.AST, str], list[Binding | None]] = defaultdict(list)
        self._copies: dict[tuple[ast.AST, str], ast.Name] = {}
        for node in self.nodes:
            self._note(node)
        self.uses = [use for node in self.nodes if isinstance(node, ast.Name) and (use := self._use(node))]
        self.names = {node: name for use in self.uses for name, node in use.links}

    def _note(self, node: ast.AST) -> None:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for binding in (Binding(node, alias) for alias in node.names):
                self.bindings.append(binding)
                self._bound[self.scope(node), binding.local].append(binding)
        elif isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            self._bound[self.scope(node), node.id].append(None)
            if isinstance(parent := self.parents[node], ast.Assign) and isinstance(parent.value, ast.Name):
                self._copies[self.scope(node), node.id] = parent.value
        elif isinstance(node, ast.arg):
            self._bound[self.parents[self.parents[node]], node.arg].append(None)
        elif isinstance(node, ast.Global):
            for name in node.names:
                self._bound[self.tree, name].append(None)
        elif not isinstance(node, ast.alias) and isinstance(defined := getattr(node, "name", None), str):
            self._bound[self.scope(node), defined].append(None)

    def ancestry(self, node: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
        """Pairs of child and parent, innermost first."""
        while parent := self.parents.get(node):
            yield node, parent
            node = parent

    def scope(self, node: ast.AST) -> ast.AST:
        """Decorators, defaults and base classes belong to the scope around their definition."""
        for child, parent in self.ancestry(node):
            if isinstance(parent, _SCOPES) and (isinstance(child, ast.stmt) or child is getattr(parent, "body", None)):
                return parent
        return self.tree

    def lookup(self, name: str, node: ast.AST) -> list[Binding | None]:
        """Everything that binds a name as `node` sees it; None stands for what is not an import."""
        scope = first = self.scope(node)
        while True:
            if (scope is first or not isinstance(scope, ast.ClassDef)) and (scope, name) in self._bound:
                return self._bound[scope, name]
            if scope is self.tree:
                return []
            scope = self.scope(scope)

    def is_sole(self, binding: Binding) -> bool:
        """Whether its name can stand for nothing else."""
        return all(each and each.bound == binding.bound for each in self.lookup(binding.local, binding.statement))

    def _use(self, root: ast.Name) -> Use | None:
        found = self.lookup(root.id, root)
        if found == [None]:  # Perhaps `short = module`.
            copies = (
                self._copies.get((scope, root.id))
                for scope in (self.scope(root), self.tree)
                if self._bound.get((scope, root.id)) is found
            )
            original = next(copies, None)
            found = (original and self.lookup(original.id, original)) or found
        if not isinstance(root.ctx, ast.Load) or (found and not (found[0] and self.is_sole(found[0]))):
            return None
        links: list[tuple[str, ast.expr]] = [(found[0].bound if found and found[0] else f"builtins.{root.id}", root)]
        while isinstance(parent := self.parents[links[-1][1]], ast.Attribute):
            links.append((f"{links[-1][0]}.{parent.attr}", parent))
        # `import a` and `import a.b` bind one name, and the use belongs to the nearer.
        loaders = sorted(filter(None, found), key=lambda each: within(links[-1][0], each.loaded) * -len(each.loaded))
        return Use(tuple(links), loaders[0] if loaders else None)

    def uses_of(self, binding: Binding) -> list[Use]:
        return [use for use in self.uses if use.binding == binding]


@lru_cache(maxsize=256)
def usage_of(source: Source) -> Usage:
    return Usage(source)
