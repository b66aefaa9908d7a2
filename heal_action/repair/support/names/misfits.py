"""Signs that a name a slip away is another thing, which a weak test would accept all the same."""

import ast

from heal_action.analysis.scopes import Scopes
from heal_action.analysis.spelling import is_plural_of
from heal_action.analysis.syntax_tree import last_name
from heal_action.core.records import Value

_TAKE_MANY = ("__init__", "extend", "update", "writelines")


def differs_in_number(scopes: Scopes, use: ast.AST, typed: str, meant: str, live: Value | None) -> bool:
    """A loop over `ids` runs over the letters of `id` too, and `send(user)` may have lost its loop over `users`."""
    if is_plural_of(typed, meant):
        return is_taken_for_many(scopes, use) and (not live or live.type in ("str", "bytes"))
    call = scopes.parents[use]
    is_handed_over = isinstance(call, ast.Call) and use in call.args and isinstance(scopes.parents[call], ast.Expr)
    is_a_batch = live is not None and live.type in ("list", "set")
    return is_plural_of(meant, typed) and is_handed_over and is_a_batch and last_name(call) not in _TAKE_MANY


def is_taken_for_many(scopes: Scopes, use: ast.AST) -> bool:
    if isinstance(use, ast.keyword):
        return bool(getattr(use.value, "elts", None)) and not isinstance(use.value, ast.Tuple)
    parent = scopes.parents[use]
    if isinstance(parent, ast.Compare):
        return use is parent.comparators[-1] and isinstance(parent.ops[-1], ast.In | ast.NotIn)
    return getattr(parent, "iter", None) is use


def is_a_neighbour(scopes: Scopes, use: ast.AST, typed: str, meant: str) -> bool:
    """In `price - prize` the writer had just spelt the one, so the other letter is likely meant."""
    if len(typed) != len(meant) or sorted(typed) == sorted(meant):
        return False
    whole = [use, *(each for each in scopes.ancestors(use) if isinstance(each, ast.expr))][-1]
    return any(isinstance(each, ast.Name) and each.id == meant for each in ast.walk(whole))


def is_a_condition(scopes: Scopes, use: ast.AST) -> bool:
    """Where a method that is not called would always be true."""
    parent = scopes.parents[use]
    return getattr(parent, "test", None) is use or isinstance(getattr(parent, "op", None), ast.Not)
