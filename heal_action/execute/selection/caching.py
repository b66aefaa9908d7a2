"""Finds the functions that keep a result, so that a later test may use it without running what made it."""

import ast
import re
from collections.abc import Iterator, Sequence
from typing import Literal

Function = ast.FunctionDef | ast.AsyncFunctionDef

_CACHE = re.compile(r"(?<!never_)(?<!no_)cache(?!_(control|page))|memo(?!ry)|lazy|once|singleton|reify", re.IGNORECASE)
_MUTATORS = frozenset({"setdefault", "append", "add", "update", "extend", "insert", "set"})
_BRANCHES = (ast.If, ast.Try, ast.IfExp, ast.BoolOp, ast.With)


def first_line(node: ast.stmt) -> int:
    """As a code object counts it."""
    return min([node.lineno, *(each.lineno for each in getattr(node, "decorator_list", ()))])


def caching_functions(tree: ast.Module) -> Iterator[tuple[int, tuple[int, ...]]]:
    """The first line of each, and those of the functions through which its result is used again.

    There are none if any code may get at the result unseen, as with a global or `lru_cache`.
    """
    wrapped = {  # As in `rate = lru_cache()(_rate)`.
        argument.id
        for node in tree.body
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Call)
        for argument in node.value.args
        if isinstance(argument, ast.Name) and _CACHE.search(ast.unparse(node.value.func))
    }
    pending = [node for node in _own_nodes(tree) if isinstance(node, Function)]
    while pending:
        function = pending.pop()
        if function.name.startswith("test"):
            continue
        nodes = list(_own_nodes(function))
        pending += [node for node in nodes if isinstance(node, Function)]
        decorators = (ast.unparse(getattr(each, "func", each)) for each in function.decorator_list)
        is_wrapped = function.name in wrapped or any(map(_CACHE.search, decorators))
        match "anywhere" if is_wrapped else _reuse(function, nodes):
            case "anywhere":
                yield first_line(function), ()
            case "itself":
                yield first_line(function), (first_line(function),)
            case "neighbours":
                yield first_line(function), _neighbours(tree, function)


def _neighbours(tree: ast.Module, function: Function) -> tuple[int, ...]:
    """The methods of its class, or else the functions of its file."""
    owner = next((each for each in tree.body if isinstance(each, ast.ClassDef) and function in each.body), tree)
    return tuple(first_line(node) for node in ast.walk(owner) if isinstance(node, Function))


def _own_nodes(owner: ast.Module | Function) -> Iterator[ast.AST]:
    """Without the insides of nested functions."""
    pending: list[ast.AST] = list(owner.body)
    while pending:
        yield (node := pending.pop())
        if not isinstance(node, Function):
            pending += ast.iter_child_nodes(node)


def _reuse(function: Function, nodes: Sequence[ast.AST]) -> Literal["anywhere", "neighbours", "itself", None]:
    """Which code may read what it stores. One that looks for the result on an object first is its own reader."""
    if any(isinstance(node, ast.Global) for node in nodes):
        return "anywhere"
    if not any(isinstance(node, _BRANCHES) or getattr(node, "attr", "") == "setdefault" for node in nodes):
        return None
    if any(isinstance(node, ast.Nonlocal) for node in nodes):
        return "anywhere"
    local = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    local |= {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)} - {"cls"}
    has_mutable_default = any(isinstance(each, ast.Dict | ast.List | ast.Set) for each in function.args.defaults)
    guarded = {word for node in nodes for word in _checked_for_absence(node)}
    places = list(filter(None, map(_stored_place, nodes)))
    if any(names[0] not in local or "__class__" in names or has_mutable_default for names in places):
        return "anywhere"
    attributes = {name for names in places for name in names[1:]}
    if any(map(_CACHE.search, attributes - guarded)):
        return "neighbours"
    return "itself" if attributes & guarded else None


def _stored_place(node: ast.AST) -> list[str]:
    """`["self", "rates"]` for `self.rates[key] = ...` or `self.rates.update(...)`; empty if it stores nothing."""
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr in _MUTATORS:
        node = node.func.value
    elif isinstance(node, ast.Call) and getattr(node.func, "id", "") == "setattr" and len(node.args) > 1:
        node = ast.Attribute(node.args[0], str(getattr(node.args[1], "value", "")))
    elif not (isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.ctx, ast.Store)):
        return []
    names = []
    while isinstance(node, ast.Attribute | ast.Subscript):
        names += [node.attr] if isinstance(node, ast.Attribute) else []
        node = node.value
    if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("type", "globals"):
        return ["cls"]
    return [node.id, *reversed(names)] if isinstance(node, ast.Name) else []


def _checked_for_absence(node: ast.AST) -> list[str]:
    """The words in `if x is None`, `if key not in x`, `if x: return`, `x.get(key)` and `try: return x[key]`."""
    checked: ast.AST | None = None
    if isinstance(node, ast.If | ast.IfExp):
        operators = {type(each) for each in ast.walk(node.test)}
        returns = isinstance(node, ast.If) and isinstance(node.body[0], ast.Return)
        checked = node.test if returns or operators & {ast.Is, ast.Not, ast.NotIn} else None
    elif isinstance(node, ast.Try) and isinstance(node.body[0], ast.Return | ast.Assign):
        checked = node.body[0].value
    elif isinstance(node, ast.BoolOp) and isinstance(node.op, ast.Or):
        checked = node.values[0]
    elif isinstance(node, ast.Attribute) and node.attr in ("get", "setdefault"):
        checked = node.value
    return re.findall(r"\w+", ast.unparse(checked)) if checked else []
