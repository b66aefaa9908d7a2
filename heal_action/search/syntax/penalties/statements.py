"""The penalties for a statement's syntax tree."""

import ast
from collections.abc import Iterator, Sequence

from heal_action.search.syntax.penalties.expressions import call_penalties, expression_penalties
from heal_action.search.syntax.penalties.values import TYPE_MISMATCH, Penalty, is_type, type_of
from heal_action.search.syntax.project_style import ProjectStyle

_ALWAYS_CALLED = ("join", "split", "strip", "replace", "startswith", "endswith", "encode", "decode", "lower", "append")


def tree_penalties(tree: ast.AST, style: ProjectStyle, broken: Sequence[str]) -> Iterator[Penalty]:
    nodes = list(ast.walk(tree))
    bound = {node.id for node in nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)}
    bound.update(node.arg for node in nodes if isinstance(node, ast.arg))
    for name in sorted({node.id for node in nodes if isinstance(node, ast.Name)} - bound):
        if not style.is_defined(name, broken):
            yield Penalty(1.5, f"leaves `{name}` undefined")
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    for node in nodes:
        if isinstance(node, ast.Attribute) and node not in called and node.attr in _ALWAYS_CALLED:
            yield Penalty(2.5, f"never calls `{node.attr}`")
        if isinstance(node, ast.Call):
            yield from call_penalties(node, style)
        elif isinstance(node, ast.stmt):
            yield from _statement(node)
        elif isinstance(node, ast.expr):
            yield from expression_penalties(node)


def _statement(node: ast.stmt) -> Iterator[Penalty]:
    value = getattr(node, "value", None)
    if isinstance(node, ast.Expr) and not isinstance(value, ast.Call | ast.Await | ast.Yield | ast.YieldFrom):
        if not (isinstance(value, ast.Constant) and value.value in (0, ...)):
            yield Penalty(3.5 if isinstance(value, ast.Tuple) else 2.5, "computes a value and drops it")
    elif isinstance(node, ast.AnnAssign):
        yield Penalty(1.5 * (value is None) + 4.0 * (not is_type(node.annotation)), "turns it into an annotation")
    elif isinstance(node, ast.Assign):
        yield from _assignment(node)
    elif isinstance(node, ast.Return) and _is_bare_tuple(value):
        yield Penalty(1.0, "returns a tuple")
    test = getattr(node, "test", None)
    if isinstance(test, ast.Tuple | ast.List | ast.GeneratorExp) or type_of(test) is str:
        yield Penalty(5.0, "tests something that is always true")
    if isinstance(node, ast.For) and (_is_bare_tuple(node.iter) or type_of(node.iter) in (int, bool)):
        yield Penalty(3.0, "loops over something unlikely")
    if isinstance(node, ast.With) and any(type_of(item.context_expr) for item in node.items):
        yield Penalty(5.0, TYPE_MISMATCH)


def _assignment(node: ast.Assign) -> Iterator[Penalty]:
    target, value = node.targets[-1], node.value
    if len(node.targets) > 1:
        yield Penalty(1.5, "chains assignments")
    if not isinstance(target, ast.Tuple):
        if _is_bare_tuple(value):
            yield Penalty(2.0, "assigns a tuple")
    elif isinstance(value, ast.Tuple) and len(value.elts) != len(target.elts):
        yield Penalty(5.0, "unpacks the wrong number of values")
    elif not isinstance(value, ast.Tuple):
        yield Penalty(4.0 if type_of(value) in (int, bool, float, str, dict) else 0.8, "unpacks a single value")


def _is_bare_tuple(node: ast.AST | None) -> bool:
    if not isinstance(node, ast.Tuple) or not node.elts:
        return False
    return (node.lineno, node.col_offset) == (node.elts[0].lineno, node.elts[0].col_offset)
