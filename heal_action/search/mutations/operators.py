"""Operators, brackets, bounds, `not`, and the order of operands."""

import ast
from collections.abc import Iterator
from itertools import pairwise

from heal_action.analysis.syntax_tree import identifier
from heal_action.core.records import Edit
from heal_action.search.mutant import Mutant, tokens
from heal_action.search.mutations.site import Site

_REPLACEMENTS = {
    "<": {"<=": 1.0, ">": 1.6, ">=": 2.0, "!=": 3.2, "==": 3.0},
    "<=": {"<": 1.0, ">=": 1.6, ">": 2.0, "==": 3.0},
    ">": {">=": 1.0, "<": 1.6, "<=": 2.0, "!=": 3.2, "==": 3.0},
    ">=": {">": 1.0, "<=": 1.6, "<": 2.0, "==": 3.0},
    "==": {"!=": 1.0, "<=": 2.6, ">=": 2.6, "in": 3.0, "is": 3.2},
    "!=": {"==": 1.0, "<": 3.0, ">": 3.0, "not in": 3.0},
    "is": {"is not": 1.0, "==": 2.4},
    "is not": {"is": 1.0, "!=": 2.4},
    "in": {"not in": 1.0, "==": 3.0},
    "not in": {"in": 1.0, "!=": 3.0},
    "and": {"or": 1.1},
    "or": {"and": 1.1},
    "+": {"-": 1.2, "*": 2.6},
    "-": {"+": 1.1},
    "*": {"/": 2.0, "+": 2.4, "//": 2.6, "**": 2.8},
    "/": {"//": 1.5, "*": 2.0},
    "//": {"/": 1.5, "%": 2.2, "*": 2.6},
    "%": {"//": 2.2},
    "**": {"*": 2.4},
    "&": {"|": 1.5},
    "|": {"&": 1.5},
    "^": {"**": 2.0, "|": 2.4, "&": 2.4},
    "<<": {">>": 1.8},
    ">>": {"<<": 1.8},
    "=": {"+=": 2.4},
    "+=": {"-=": 1.4, "=": 2.6, "*=": 2.8},
    "-=": {"+=": 1.3},
    "*=": {"+=": 2.4, "/=": 2.2},
    "/=": {"//=": 1.6, "*=": 2.2},
    "//=": {"/=": 1.6},
    "|=": {"&=": 1.6},
    "&=": {"|=": 1.6},
}


def _operands(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.Compare():
            return [node.left, *node.comparators]
        case ast.BoolOp():
            return node.values
        case ast.BinOp():
            return [node.left, node.right]
        case ast.AugAssign():
            return [node.target, node.value]
        case ast.Assign():
            return [node.targets[-1], node.value]
    return []


def operator(site: Site) -> Iterator[Mutant]:
    source = site.source
    for node in site.nodes:
        for left, right in pairwise(_operands(node)):
            start = source.end(left)
            between = [token for token in tokens(source.text[start : source.start(right)]) if token[0] not in "()\\"]
            for other, cost in _REPLACEMENTS.get(" ".join(token[0] for token in between), {}).items():
                assert isinstance(node, ast.expr | ast.stmt)
                edit = Edit(source.path, start + between[0].start(), start + between[-1].end(), other)
                yield site.within(node, cost, edit)


def operand_order(site: Site) -> Iterator[Mutant]:
    for node in site.nodes:
        match node:
            case ast.BinOp(left, op, right) if not isinstance(op, ast.Mult | ast.BitAnd):
                cost = 2.6 if isinstance(op, ast.Add | ast.BitOr) else 1.9
            case ast.Compare(left, [ast.In() | ast.NotIn()], [right]):
                cost = 2.2
            case ast.BoolOp(_, [left, right]):
                cost = 2.8
            case ast.IfExp(_, left, right):
                cost = 2.2
            case _:
                continue
        yield site.within(node, cost, *swapped(site, left, right))


def swapped(site: Site, first: ast.expr, second: ast.expr) -> tuple[Edit, Edit]:
    return site.source.replace(first, site.text(second)), site.source.replace(second, site.text(first))


def brackets(site: Site) -> Iterator[Mutant]:
    """`a + b / 2` for `(a + b) / 2`, and `a or b and c` for `(a or b) and c`."""
    source = site.source
    for node in (node for node in site.nodes if isinstance(node, ast.BinOp | ast.BoolOp)):
        outer = _operands(node)
        for at, inner in enumerate(outer):
            if type(inner) is not type(node) or type(getattr(inner, "op", None)) is type(node.op):
                continue
            parts = _operands(inner)
            first, last = (outer[0], parts[0]) if at else (parts[-1], outer[-1])
            if not set("()") & set(source.text[source.end(outer[0]) : source.start(outer[1])]):
                opening, closing = source.insert(source.start(first), "("), source.insert(source.end(last), ")")
                yield site.within(node, 2.2, opening, closing)


def negation(site: Site) -> Iterator[Mutant]:
    source = site.source
    for node in site.find(ast.expr):
        start, parent = source.start(node), site.parent(node)
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not | ast.USub):
            rest = site.text(node).removeprefix("not" if isinstance(node.op, ast.Not) else "-").lstrip()
            yield site.replace(node, rest, 1.4 if isinstance(node.op, ast.Not) else 2.4)
        elif isinstance(parent, ast.UnaryOp) or isinstance(node, ast.Constant):
            continue
        elif site.is_condition(node) or (
            isinstance(parent, ast.Return | ast.Lambda | ast.Assign) and isinstance(node, ast.Call | ast.BoolOp)
        ):
            cost = 1.2 if site.is_condition(node) else 2.0
            before, after = source.text[:start][-80:].rstrip(), source.text[source.end(node) :][:80].lstrip()
            if before.endswith("(") and after.startswith(")"):
                # Brackets that nothing needs were probably written for a `not`.
                opening = source.text.rindex("(", 0, start)
                summary = site.replace(node, f"not ({site.text(node)})", cost).summary
                yield site.mutant(summary, cost - 0.3, source.insert(opening, "not "))
            if not isinstance(node, ast.Compare) or len(node.ops) > 1:
                yield site.replace(node, f"not {site.atom(node)}", cost + 0.6 * isinstance(node, ast.BoolOp))


def constant(site: Site) -> Iterator[Mutant]:
    for node in site.find(ast.Constant):
        parent = site.parent(node)
        if isinstance(node.value, bool):
            yield site.replace(node, str(not node.value), 1.7)
        elif isinstance(node.value, int) and site.text(node).isdecimal():
            negative = parent if isinstance(parent, ast.UnaryOp) and isinstance(parent.op, ast.USub) else None
            value, whole = -node.value if negative else node.value, negative or node
            around = site.parent(whole)
            shown = around if isinstance(around, ast.expr | ast.Assign | ast.AugAssign) else whole
            for other in (value - 1, value + 1):
                # `x + 0` and `x * 1` only switch the operation off, and few mean `x + -1`.
                idle = isinstance(around, ast.BinOp | ast.AugAssign) and (
                    other <= 0 or (other == 1 and not isinstance(around.op, ast.Add | ast.Sub))
                )
                if not (idle and value > 0 and other >= 0):
                    cost = 1.5 + 0.3 * (other < 0) - 0.2 * (value == -1 or value == 2) + 0.5 * (abs(value) > 9)
                    yield site.within(shown, cost, site.source.replace(whole, str(other)))


def bound(site: Site) -> Iterator[Mutant]:
    """One more or one less, where a count or a position is wanted."""
    for node in site.find(ast.expr):
        parent = site.parent(node)
        counts = isinstance(parent, ast.Call) and identifier(parent.func) in ("range", "islice") and node in parent.args
        is_index = isinstance(parent, ast.Subscript) and parent.slice is node and isinstance(node, ast.Name | ast.BinOp)
        is_length = isinstance(node, ast.Call) and identifier(node.func) in ("len", "index", "find")
        match node:
            case ast.BinOp(left, ast.Add() | ast.Sub(), ast.Constant(1)):
                yield site.replace(node, site.text(left), 1.7)
            case ast.Constant() | ast.UnaryOp():
                pass
            case _ if counts or is_index or is_length or isinstance(parent, ast.Slice):
                cost = 1.8 if counts or isinstance(parent, ast.Slice) else 2.4
                for sign in "+-":
                    yield site.replace(node, site.parenthesised(node, f"{site.text(node)} {sign} 1"), cost)
    for call in site.find(ast.Call):
        if identifier(call.func) == "enumerate" and len(call.args) == 1 and not call.keywords:
            yield site.within(call, 2.2, site.source.insert(site.source.end(call.args[0]), ", 1"))


def keyword(site: Site) -> Iterator[Mutant]:
    if isinstance(site.statement, ast.Break | ast.Continue):
        yield site.replace(site.statement, "break" if isinstance(site.statement, ast.Continue) else "continue", 1.6)


OPERATORS = (operator, operand_order, brackets, negation, constant, bound, keyword)
