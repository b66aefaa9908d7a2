"""All that is odd in a statement's tree."""

import ast
from collections.abc import Iterator, Sequence

from heal_action.search.syntax.penalties.calls import call_oddities
from heal_action.search.syntax.penalties.expressions import expression_oddities
from heal_action.search.syntax.penalties.values import CLASH, Oddity, is_type, kind_of
from heal_action.search.syntax.project_style import Habits

_ALWAYS_CALLED = ("join", "split", "strip", "replace", "startswith", "endswith", "encode", "decode", "lower", "append")


def tree_oddities(tree: ast.AST, habits: Habits, broken: Sequence[str]) -> Iterator[Oddity]:
    nodes = list(ast.walk(tree))
    bound = {node.id for node in nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)}
    bound.update(node.arg for node in nodes if isinstance(node, ast.arg))
    for name in sorted({node.id for node in nodes if isinstance(node, ast.Name)} - bound):
        if not habits.is_defined(name, broken):
            yield Oddity(1.5, f"leaves `{name}` undefined")
    called = {node.func for node in nodes if isinstance(node, ast.Call)}
    for node in nodes:
        if isinstance(node, ast.Attribute) and node not in called and node.attr in _ALWAYS_CALLED:
            yield Oddity(2.5, f"never calls `{node.attr}`")
        if isinstance(node, ast.Call):
            yield from call_oddities(node, habits)
        elif isinstance(node, ast.stmt):
            yield from _statement(node)
        elif isinstance(node, ast.expr):
            yield from expression_oddities(node)


def _statement(node: ast.stmt) -> Iterator[Oddity]:
    value = getattr(node, "value", None)
    if isinstance(node, ast.Expr) and not isinstance(value, ast.Call | ast.Await | ast.Yield | ast.YieldFrom):
        if not (isinstance(value, ast.Constant) and value.value in (0, ...)):
            yield Oddity(3.5 if isinstance(value, ast.Tuple) else 2.5, "computes a value and drops it")
    elif isinstance(node, ast.AnnAssign):
        yield Oddity(1.5 * (value is None) + 4.0 * (not is_type(node.annotation)), "turns it into an annotation")
    elif isinstance(node, ast.Assign):
        yield from _assignment(node)
    elif isinstance(node, ast.Return) and _is_bare_tuple(value):
        yield Oddity(1.0, "returns a tuple")
    test = getattr(node, "test", None)
    if isinstance(test, ast.Tuple | ast.List | ast.GeneratorExp) or kind_of(test) is str:
        yield Oddity(5.0, "tests something that is always true")
    if isinstance(node, ast.For) and (_is_bare_tuple(node.iter) or kind_of(node.iter) in (int, bool)):
        yield Oddity(3.0, "loops over something unlikely")
    if isinstance(node, ast.With) and any(kind_of(item.context_expr) for item in node.items):
        yield Oddity(5.0, CLASH)


def _assignment(node: ast.Assign) -> Iterator[Oddity]:
    target, value = node.targets[-1], node.value
    if len(node.targets) > 1:
        yield Oddity(1.5, "chains assignments")
    if not isinstance(target, ast.Tuple):
        if _is_bare_tuple(value):
            yield Oddity(2.0, "assigns a tuple")
    elif isinstance(value, ast.Tuple) and len(value.elts) != len(target.elts):
        yield Oddity(5.0, "unpacks the wrong number of values")
    elif not isinstance(value, ast.Tuple):
        yield Oddity(4.0 if kind_of(value) in (int, bool, float, str, dict) else 0.8, "unpacks a single value")


def _is_bare_tuple(node: ast.AST | None) -> bool:
    if not isinstance(node, ast.Tuple) or not node.elts:
        return False
    return (node.lineno, node.col_offset) == (node.elts[0].lineno, node.elts[0].col_offset)
