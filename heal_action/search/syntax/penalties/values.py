"""What the text of an expression alone says about its value."""

import ast
from typing import NamedTuple

from heal_action.search.syntax.tokens import names_a_type

DISPLAYS: dict[type[ast.AST], type] = {
    **dict.fromkeys((ast.List, ast.ListComp), list),
    **dict.fromkeys((ast.Dict, ast.DictComp), dict),
    **dict.fromkeys((ast.Set, ast.SetComp), set),
    ast.Tuple: tuple,
    ast.JoinedStr: str,
    ast.Compare: bool,
    ast.GeneratorExp: type(_ for _ in ()),
}
_RESULTS: dict[str, type] = {
    **dict.fromkeys(("len", "int", "ord", "hash", "id", ".write"), int),
    **dict.fromkeys(("isinstance", "issubclass", "hasattr", "callable", "bool", "any", "all"), bool),
    **dict.fromkeys((".startswith", ".endswith"), bool),
    **dict.fromkeys(("str", "repr", "chr", "input", ".format", ".lower", ".upper", ".center", ".hexdigest"), str),
    **dict.fromkeys(("list", "sorted", ".splitlines", ".readlines"), list),
    **dict.fromkeys(("print", "setattr", ".append", ".extend", ".insert"), type(None)),
    **{kind.__name__: kind for kind in (float, dict, set, tuple, range, zip, enumerate)},
}
DROPS_VALUE = "computes a value and drops it"
TYPE_MISMATCH = "mixes types that do not go together"


class Penalty(NamedTuple):
    cost: float
    reason: str
    """Completes "the other repair ..."."""
    is_common: bool = False
    """Correct code often draws it too."""


def type_of(node: ast.AST | None) -> type | None:
    """The type of a value, where its text alone tells."""
    if isinstance(node, ast.Constant):
        return None if node.value is ... else type(node.value)
    if isinstance(node, ast.Call):
        return _RESULTS.get(callee(node))
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mod | ast.Add) and type_of(node.left) is str:
        return str
    return DISPLAYS.get(type(node)) if node else None


def callee(call: ast.Call) -> str:
    function = call.func
    return function.id if isinstance(function, ast.Name) else "." + getattr(function, "attr", "")


def dotted(node: ast.AST) -> str:
    if isinstance(node, ast.Attribute):
        return f"{dotted(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else "?"


def is_type(node: ast.expr) -> bool:
    if isinstance(node, ast.Subscript | ast.BinOp):
        return is_type(node.value if isinstance(node, ast.Subscript) else node.left)
    return names_a_type(dotted(node).rpartition(".")[2]) or type_of(node) is str


def depth(node: ast.AST) -> int:
    items = getattr(node, "elts", None)
    return 1 + max(map(depth, items)) if items else 0
