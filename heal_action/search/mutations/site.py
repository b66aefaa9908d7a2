"""A suspicious statement, with what a mutation operator needs to know about it."""

import ast
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TypeVar

from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import Function, indentation, line_range
from heal_action.core.kinds import Facts, Kind
from heal_action.core.records import Edit, Failure, Value
from heal_action.project.project import Project
from heal_action.project.source import Located, Source
from heal_action.search.lookups import names_bound
from heal_action.search.mutant import Mutant, MutantKind, old_and_new_text, quoted

Node = TypeVar("Node", bound=ast.AST)

_ATOMS = (ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.Constant, ast.List, ast.Dict, ast.Set, ast.ListComp)
_BINDS_TIGHTLY = (ast.BinOp, ast.UnaryOp, ast.Compare, ast.BoolOp, ast.Attribute, ast.Await, ast.Starred)


class Site:
    def __init__(self, project: Project, source: Source, statement: ast.stmt, failures: Sequence[Failure]) -> None:
        self.project, self.source, self.statement, self.failures = project, source, statement, failures
        self.scopes = scopes_of(source)
        self.functions = self.scopes.functions_around(statement)
        self.function: Function | None = self.functions[0] if self.functions else None
        self.enclosing = [outer for outer in self.scopes.ancestors(statement) if isinstance(outer, ast.stmt)]
        """The statements around this one, innermost first."""
        self.owner = next((outer for outer in self.enclosing if isinstance(outer, ast.ClassDef)), None)

    @cached_property
    def nodes(self) -> list[ast.AST]:
        """The statement and its own expressions, without its blocks and annotations."""
        found: list[ast.AST] = [self.statement]
        for node in found:
            skipped = (getattr(node, "annotation", None), getattr(node, "returns", None))
            found += [
                child
                for child in ast.iter_child_nodes(node)
                if not isinstance(child, ast.stmt | ast.ExceptHandler | ast.match_case) and child not in skipped
            ]
        # Before Python 3.12 the positions inside an f-string can be wrong.
        return [node for node in found if not isinstance(node, ast.Name) or self.text(node) == node.id]

    def find(self, kind: type[Node]) -> Iterator[Node]:
        return (node for node in self.nodes if isinstance(node, kind))

    def read(self) -> Iterator[ast.Name | ast.Attribute | ast.Subscript | ast.Call]:
        """The expressions that fetch a value from somewhere."""
        nodes = (node for node in self.nodes if isinstance(node, ast.Name | ast.Attribute | ast.Subscript | ast.Call))
        return (node for node in nodes if isinstance(node, ast.Call) or isinstance(node.ctx, ast.Load))

    def parent(self, node: ast.AST) -> ast.AST:
        return self.scopes.parents[node]

    def is_called(self, node: ast.AST) -> bool:
        return getattr(self.parent(node), "func", None) is node

    def is_condition(self, node: ast.AST) -> bool:
        parent = self.parent(node)
        if isinstance(parent, ast.comprehension):
            return node in parent.ifs
        negated = isinstance(parent, ast.UnaryOp) and isinstance(parent.op, ast.Not)
        return negated or isinstance(parent, ast.BoolOp) or getattr(parent, "test", None) is node

    @cached_property
    def variables(self) -> list[str]:
        """The local names that may be bound by the time the statement runs."""
        loops = [outer for outer in self.enclosing if isinstance(outer, ast.For | ast.While)]
        last_line = max(node.end_lineno or 0 for node in (self.statement, *loops))
        visible = [
            name
            for function in self.functions
            for name, (first, *_) in self.scopes.bindings(function).items()
            if not isinstance(first, ast.alias)
            if getattr(first, "lineno", 0) <= last_line or function is not self.function
        ]
        return list(dict.fromkeys([*visible, *names_bound(self.statement)]))

    @cached_property
    def errors(self) -> list[Failure]:
        """The failures that were raised by this statement, or by a library that it called."""
        return [
            failure
            for failure in self.failures
            if (place := failure.place)
            and place.path == self.source.path
            and self.scopes.statements.get(place.line) is self.statement
        ]

    @cached_property
    def values(self) -> dict[str, Value]:
        """As they were when this function was on a failing stack."""
        return {
            name: value
            for failure in self.failures
            for frame in failure.frames
            if frame.path == self.source.path and self.function and frame.function == self.function.name
            for name, value in frame.values.items()
        }

    def raised(self, *kinds: Kind) -> list[Facts]:
        """The facts of this statement's errors of these kinds."""
        return [error.facts for error in self.errors if error.kind in kinds]

    def fails_with(self, *kinds: Kind) -> bool:
        """Whether any failure is of these kinds, wherever it was raised."""
        return any(failure.kind in kinds for failure in self.failures)

    def mentions(self, type_name: str) -> bool:
        """Whether any failure names this type, wherever it was raised."""
        return any(type_name in failure.facts.mentioned_types for failure in self.failures)

    def indent(self, statement: ast.stmt) -> str:
        return indentation(self.source, statement)

    def text(self, node: Located) -> str:
        return self.source.segment(node)

    def atom(self, node: ast.expr) -> str:
        """Its text, safe beside any operator."""
        return self.text(node) if isinstance(node, _ATOMS) else f"({self.text(node)})"

    def parenthesised(self, node: ast.expr, text: str) -> str:
        """`text`, which holds an operator, in brackets if it needs them in the node's place."""
        parent = self.parent(node)
        leads = node in (getattr(parent, "func", None), isinstance(parent, ast.Subscript) and parent.value)
        return f"({text})" if leads or isinstance(parent, _BINDS_TIGHTLY) else text

    def mutant(self, summary: str, cost: float, *edits: Edit, kind: MutantKind = "variation", why: str = "") -> Mutant:
        return Mutant(edits, summary, cost, kind, self.source.path, self.statement.lineno, (why,) if why else ())

    def replace(
        self, node: Located, text: str, cost: float, *, kind: MutantKind = "variation", why: str = ""
    ) -> Mutant:
        summary = f"Change {quoted(self.text(node))} to {quoted(text)}"
        return self.mutant(summary, cost, self.source.replace(node, text), kind=kind, why=why)

    def within(self, node: Located, cost: float, *edits: Edit, kind: MutantKind = "variation") -> Mutant:
        """Edits inside a node, described by what becomes of the node."""
        old, new = old_and_new_text(self.source, self.source.start(node), self.source.end(node), edits)
        return self.mutant(f"Change {quoted(old)} to {quoted(new)}", cost, *edits, kind=kind)

    def line_before(self, statement: ast.stmt, text: str) -> Edit:
        return self.source.insert(self.source.offset(line_range(statement)[0]), f"{self.indent(statement)}{text}\n")

    def line_after(self, statement: ast.stmt, text: str) -> Edit:
        last = statement.end_lineno or statement.lineno
        unended = self.source.line(last) == self.source.lines[last - 1]
        return self.source.insert(self.source.offset(last + 1), "\n" * unended + self.indent(statement) + text + "\n")

    def lines(self, statements: Sequence[ast.stmt], indent: str) -> str:
        """Whole lines, moved to another indentation."""
        old = self.indent(statements[0])
        lines = map(self.source.line, range(statements[0].lineno, (statements[-1].end_lineno or 0) + 1))
        return "".join((indent + line.removeprefix(old) if line.strip() else "") + "\n" for line in lines)

    def rewrite(self, statements: Sequence[ast.stmt], text: str) -> Edit:
        return self.source.replace_lines(statements[0].lineno, statements[-1].end_lineno or 0, text)

    @cached_property
    def step(self) -> str:
        """One level of indentation."""
        if not self.function:
            return "    "
        return self.indent(self.function.body[0]).removeprefix(self.indent(self.function)) or "    "
