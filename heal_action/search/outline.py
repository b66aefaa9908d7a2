"""What the search asks again and again about one file."""

import ast
from collections import Counter
from collections.abc import Iterator
from functools import cached_property, lru_cache

from heal_action.project.source import Source

Function = ast.FunctionDef | ast.AsyncFunctionDef


class Outline:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.tree = source.tree or ast.Module([], [])
        self.nodes: list[ast.AST] = [self.tree]
        self.parents: dict[ast.AST, ast.AST] = {}
        for node in self.nodes:
            for child in ast.iter_child_nodes(node):
                self.parents[child] = node
                self.nodes.append(child)
        self._uses: dict[ast.AST, Counter[str]] = {}

    @cached_property
    def statements(self) -> dict[int, ast.stmt]:
        """The innermost statement at each line."""
        found: dict[int, ast.stmt] = {}
        for node in self.nodes:
            if isinstance(node, ast.stmt):
                found.update(dict.fromkeys(lines_of(node), node))
        return found

    @cached_property
    def definitions(self) -> dict[str, Function | ast.ClassDef]:
        """By name, at any depth; the outermost wins."""
        return {node.name: node for node in reversed(self.nodes) if isinstance(node, Function | ast.ClassDef)}

    @cached_property
    def calls(self) -> list[ast.Call]:
        return [node for node in self.nodes if isinstance(node, ast.Call)]

    @cached_property
    def attributes(self) -> dict[str, set[str]]:
        """Those that the file uses, by the name of their owner."""
        found: dict[str, set[str]] = {}
        for node in self.nodes:
            if isinstance(node, ast.Attribute):
                found.setdefault(last_name(node.value), set()).add(node.attr)
        return found

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        """Innermost first."""
        while node in self.parents:
            node = self.parents[node]
            yield node

    def functions(self, node: ast.AST) -> list[Function]:
        """Those around a node, innermost first."""
        return [outer for outer in self.ancestors(node) if isinstance(outer, Function)]

    def scope(self, node: ast.AST) -> set[str]:
        """The local names at a node."""
        return {name for function in self.functions(node) for name in bindings(function)}

    def function_at(self, line: int) -> Function | None:
        """The outermost one that holds a line."""
        statement = self.statements.get(line)
        around = [statement, *self.ancestors(statement)] if statement else []
        return next((node for node in reversed(around) if isinstance(node, Function)), None)

    def block(self, statement: ast.stmt) -> list[ast.stmt]:
        """The statements among which this one stands."""
        fields = (value for _, value in ast.iter_fields(self.parents[statement]) if isinstance(value, list))
        return next(block for block in fields if statement in block)

    def reads(self, scope: ast.AST) -> Counter[str]:
        if scope not in self._uses:
            names = (node for node in ast.walk(scope) if isinstance(node, ast.Name))
            self._uses[scope] = Counter(name.id for name in names if isinstance(name.ctx, ast.Load))
        return self._uses[scope]

    def indent(self, statement: ast.stmt) -> str:
        line = self.source.line(statement.lineno)
        return line[: len(line) - len(line.lstrip())]


@lru_cache(maxsize=64)
def outline(source: Source) -> Outline:
    return Outline(source)


def lines_of(statement: ast.stmt) -> range:
    first = min([statement.lineno, *(decorator.lineno for decorator in getattr(statement, "decorator_list", ()))])
    return range(first, (statement.end_lineno or first) + 1)


def last_name(node: ast.AST) -> str:
    """`c` for both `c` and `a.b.c`."""
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def is_docstring(statement: ast.AST) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


@lru_cache(maxsize=256)
def bindings(function: ast.AST) -> dict[str, int]:
    """A function's parameters and variables, each with the line that first binds it."""
    found: dict[str, int] = {}
    for node in ast.walk(function):
        if isinstance(node, ast.arg):
            name, line = node.arg, node.lineno
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            name, line = node.id, node.lineno
        elif isinstance(node, Function | ast.ExceptHandler) and node.name and node is not function:
            name, line = node.name, node.lineno
        else:
            continue
        found[name] = min(found.get(name, line), line)
    return found
