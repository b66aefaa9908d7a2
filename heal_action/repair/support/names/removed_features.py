"""Takes out code that is only there for something that the change removed, with nothing in its place."""

import ast

from heal_action.analysis.changes.function_uses import Use
from heal_action.analysis.changes.records import LostName
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import Function
from heal_action.edits.imports import remove_statement
from heal_action.project.source import Source
from heal_action.repair import Basis, Edit, Evidence
from heal_action.repair.support.names.follow_ups import UseEdit, edit_of


def dropped(lost: LostName, use: Use, *, is_deliberate: bool) -> UseEdit | None:
    """The call of a function that returns nothing. If the removal `is_deliberate`, also an entry or a registration."""
    source, definition = use.source, lost.nodes[0]
    statement = scopes_of(source).statement_of(use.node)
    gives_nothing = not any(isinstance(node, ast.Return) and node.value for node in ast.walk(definition))
    is_called = isinstance(statement, ast.Expr) and statement.value is use.call and isinstance(definition, Function)
    is_stored = (
        isinstance(statement, ast.Assign) and statement.value is use.node and hasattr(statement.targets[0], "slice")
    )
    is_passed = isinstance(statement, ast.Expr) and not use.call and isinstance(statement.value, ast.Call)
    edit = _without_entry(source, use.node) if is_deliberate else None
    if not edit and ((is_called and gives_nothing) or (is_deliberate and (is_stored or is_passed))):
        edit = _without_statement(source, statement)
    evidence = Evidence(Basis.REMOVAL, doubt="this code may need what it did")
    return edit_of(use, [edit], evidence, why="Nothing does its work any more.") if edit else None


def _without_statement(source: Source, statement: ast.stmt) -> Edit | None:
    """With an `if` that holds nothing else. No other block is left empty."""
    scopes = scopes_of(source)
    while scopes.block(statement) == [statement]:
        outer = scopes.parents[statement]
        if not isinstance(outer, ast.If) or outer.orelse or source.segment(outer).startswith("elif"):
            return None
        statement = outer
    return remove_statement(source, statement)


def _without_entry(source: Source, node: ast.expr) -> Edit | None:
    """The entry of a table that holds the node, if it has its lines to itself."""
    for inner, outer in scopes_of(source).ancestry(node):
        if not isinstance(inner, ast.expr):
            continue
        first = last = inner
        if isinstance(outer, ast.Dict):
            first, last = next(
                (key or value, value)
                for key, value in zip(outer.keys, outer.values, strict=True)
                if inner in (key, value)
            )
        elif not isinstance(outer, ast.List | ast.Tuple | ast.Set):
            continue
        end = last.end_lineno or last.lineno
        before, after = (
            source.text[source.offset(first.lineno) : source.start(first)],
            source.text[source.end(last) : source.offset(end + 1)],
        )
        if not before.strip() and after.partition("#")[0].strip() == ",":
            return source.replace_lines(first.lineno, end, "")
    return None
