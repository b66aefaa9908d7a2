"""Calls that would fail, or that nobody writes."""

import ast
import re
from collections.abc import Iterator
from string import Formatter

from heal_action.search.syntax.penalties.values import TYPE_MISMATCH, Penalty, callee, depth, dotted, type_of
from heal_action.search.syntax.project_style import ProjectStyle

_TAKE_CONDITIONS = re.compile(r"(?i)assert|where|filter|bool|any$|all$|print|check|require|expect|sum$|^int$")
_TAKE_COLLECTIONS = ("len", "sorted", "list", "set", "tuple", "sum", "enumerate", "reversed", "zip", ".join", ".extend")


def call_penalties(call: ast.Call, style: ProjectStyle) -> Iterator[Penalty]:
    yield from _arguments(call)
    function = call.func
    if type_of(function) or isinstance(function, ast.BinOp | ast.UnaryOp):
        yield Penalty(6.0, "calls something that is not a function")
    elif not isinstance(function, ast.Name | ast.Attribute):
        yield Penalty(2.0 if isinstance(function, ast.Call) else 1.0, "calls the result of an expression")
    else:
        owner, _, name = dotted(function).rpartition(".")
        known = style.callees(owner, name)
        if known and not any(target.accepts(call) for target in known):
            sure = known[0].certain or owner in ("self", "cls")
            yield Penalty(5.0 if sure else 3.0, f"gives `{name}` arguments that it does not take")
        elif not known and not call.args and not call.keywords:
            yield Penalty(0.4, f"calls `{name}` with nothing")
    template = getattr(function, "value", None)
    if callee(call) == ".format" and isinstance(template, ast.Constant) and not _fills(str(template.value), call):
        yield Penalty(4.0, "does not fill the format string")


def _fills(template: str, call: ast.Call) -> bool:
    try:
        fields = [re.split(r"[.\[]", field)[0] for _, field, _, _ in Formatter().parse(template) if field is not None]
    except ValueError:
        return False
    names = {keyword.arg for keyword in call.keywords}
    if None in names or any(isinstance(argument, ast.Starred) for argument in call.args):
        return True
    wanted = max([fields.count(""), *(int(field) + 1 for field in fields if field.isdecimal())])
    return wanted == len(call.args) and names == set(filter(str.isidentifier, fields))


def _arguments(call: ast.Call) -> Iterator[Penalty]:
    name = callee(call)
    for argument in call.args:
        if isinstance(argument, ast.Compare | ast.BoolOp) and not _TAKE_CONDITIONS.search(name):
            defaults = isinstance(argument, ast.BoolOp) and isinstance(argument.op, ast.Or)
            falls_back = defaults and isinstance(argument, ast.BoolOp) and type_of(argument.values[-1]) is not None
            yield Penalty(0.3 if falls_back else 1.5 if defaults else 3.0, "passes a condition as an argument")
        elif isinstance(argument, ast.GeneratorExp) and name not in (*_TAKE_COLLECTIONS, "any", "all", "min", "max"):
            yield Penalty(0.0 if name in ("dict", "next", "frozenset") else 1.5, f"passes a generator to `{name}`")
    if any(isinstance(argument, ast.Tuple) and not argument.elts for argument in call.args[:1]):
        yield Penalty(2.5, "passes an empty tuple")
    if len({depth(argument) for argument in call.args if isinstance(argument, ast.List)}) > 1:
        yield Penalty(1.5, "nests its items unevenly")
    if sum(isinstance(argument, ast.List) for argument in call.args) > 2 and name != "zip":
        yield Penalty(3.0, "passes rows one by one")
    if name == "type" and len(call.args) == 2:
        yield Penalty(5.0, "gives `type` arguments that it does not take")
    last = dotted(call.args[-1]) if call.args else "self"
    if (name == "super" and not last.isidentifier()) or (name == "type" and last.endswith("__")):
        yield Penalty(4.0, f"gives `{name}` arguments that it does not take")
    first = call.args[0] if call.args else None
    arithmetic = isinstance(first, ast.BinOp) and int in (type_of(first.left), type_of(first.right))
    if name in (*_TAKE_COLLECTIONS, "any", "all") and (arithmetic or type_of(first) in (int, float, bool)):
        yield Penalty(4.0, TYPE_MISMATCH)
    if name in ("sum", "max", "min") and len(call.args) == 1 and isinstance(first, ast.BinOp):
        yield Penalty(2.0, TYPE_MISMATCH)
