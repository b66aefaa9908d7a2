"""Signs that a similar name is not the one that was meant, although a weak test would accept it."""

import ast

from heal_action.analysis.scopes import Scopes
from heal_action.analysis.spelling import is_plural_of
from heal_action.analysis.syntax_tree import last_name
from heal_action.core.records import Value

_TAKE_COLLECTIONS = ("__init__", "extend", "update", "writelines")


def differs_in_number(scopes: Scopes, use: ast.AST, typed: str, meant: str, live: Value | None) -> bool:
    """Whether singular and plural matter here: `for x in id` runs without error, and so may `send(users)`."""
    if is_plural_of(typed, meant):
        return is_used_as_collection(scopes, use) and (not live or live.type in ("str", "bytes"))
    call = scopes.parents[use]
    is_argument = isinstance(call, ast.Call) and use in call.args and isinstance(scopes.parents[call], ast.Expr)
    is_collection = live is not None and live.type in ("list", "set")
    return is_plural_of(meant, typed) and is_argument and is_collection and last_name(call) not in _TAKE_COLLECTIONS


def is_used_as_collection(scopes: Scopes, use: ast.AST) -> bool:
    if isinstance(use, ast.keyword):
        return bool(getattr(use.value, "elts", None)) and not isinstance(use.value, ast.Tuple)
    parent = scopes.parents[use]
    if isinstance(parent, ast.Compare):
        return use is parent.comparators[-1] and isinstance(parent.ops[-1], ast.In | ast.NotIn)
    return getattr(parent, "iter", None) is use


def is_in_same_expression(scopes: Scopes, use: ast.AST, typed: str, meant: str) -> bool:
    """In `price - prize` the author has just written the one name, so the other is probably deliberate."""
    if len(typed) != len(meant) or sorted(typed) == sorted(meant):
        return False
    whole = [use, *(outer for outer in scopes.ancestors(use) if isinstance(outer, ast.expr))][-1]
    return any(isinstance(node, ast.Name) and node.id == meant for node in ast.walk(whole))


def is_condition(scopes: Scopes, use: ast.AST) -> bool:
    """In a condition, a method that is not called is always true."""
    parent = scopes.parents[use]
    return getattr(parent, "test", None) is use or isinstance(getattr(parent, "op", None), ast.Not)
