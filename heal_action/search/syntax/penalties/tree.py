"""The penalties for a statement's syntax tree: calls, operations and collections that fail or that nobody writes."""

import ast
import re
from collections.abc import Iterator, Sequence
from string import Formatter

from heal_action.search.syntax.penalties.values import (
    DISPLAYS,
    DROPS_VALUE,
    TYPE_MISMATCH,
    Penalty,
    callee,
    depth,
    dotted,
    is_type,
    type_of,
)
from heal_action.search.syntax.project_style import ProjectStyle

_ALWAYS_CALLED = ("join", "split", "strip", "replace", "startswith", "endswith", "encode", "decode", "lower", "append")


def tree_penalties(tree: ast.AST, style: ProjectStyle, broken: Sequence[str]) -> Iterator[Penalty]:
    nodes = list(ast.walk(tree))
    bound = {node.id for node in nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)}
    bound.update(node.arg for node in nodes if isinstance(node, ast.arg))
    for name in sorted({node.id for node in nodes if isinstance(node, ast.Name)} - bound):
        if not style.is_defined(name, broken):
            yield Penalty(1.5, f"leaves `{name}` undefined", is_common=True)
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
            yield Penalty(3.5 if isinstance(value, ast.Tuple) else 2.5, DROPS_VALUE)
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


_PERCENT_FIELD = re.compile(r"%(\([^)]*\))?[-#0 +]*(\*|\d+)?(?:\.(\*|\d+))?([a-zA-Z%])")
_METHODS_OF_LITERALS = ("join", "format", "format_map", "encode", "decode", "split", "splitlines")
_TYPE_PARAMETERS = {
    **dict.fromkeys(("list", "set", "frozenset", "type", "optional", "iterable", "iterator", "sequence"), 1),
    **dict.fromkeys(("dict", "mapping", "callable"), 2),
}


def expression_penalties(node: ast.expr) -> Iterator[Penalty]:
    if isinstance(node, ast.Subscript):
        yield from _subscript(node)
        yield from _type_arguments(node) if is_type(node) else ()
    yield from _operation(node)
    yield from _collection(node)


def _subscript(node: ast.Subscript) -> Iterator[Penalty]:
    kind, index = type_of(node.value), node.slice
    if kind and not hasattr(kind, "__getitem__"):
        yield Penalty(5.0, "indexes something that has no items")
    elif type(node.value) in DISPLAYS or isinstance(node.value, ast.Constant):
        yield Penalty(1.5 if kind is dict else 3.0, "indexes a literal")
    if isinstance(index, ast.Compare | ast.BoolOp | ast.IfExp):
        is_mask = isinstance(index, ast.Compare) and dotted(node.value) in map(dotted, ast.walk(index.left))
        yield Penalty(0.0 if is_mask else 2.5, "indexes with a condition")
    elif isinstance(index, ast.Slice):
        if any(isinstance(bound, ast.Compare) for bound in (index.lower, index.upper, index.step)):
            yield Penalty(4.0, "slices with a condition")
    elif isinstance(index, ast.Tuple):
        yield Penalty(3.0 if len(index.elts) < 2 else 0.0 if is_type(node) else 1.5, "indexes with a tuple")


def _type_arguments(node: ast.Subscript) -> Iterator[Penalty]:
    name = dotted(node.value).rpartition(".")[2].lower()
    given = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    dots = [at for at, argument in enumerate(given) if getattr(argument, "value", None) is ...]
    miscounted = len(given) != _TYPE_PARAMETERS.get(name, len(given))
    miscounted |= isinstance(node.value, ast.Subscript) and dotted(node.value.value).lower() in _TYPE_PARAMETERS
    if miscounted or (name == "tuple" and dots and (dots, len(given)) != ([1], 2)) or type_of(node.slice) is list:
        yield Penalty(3.0, "gives a type the wrong parameters")


def _operation(node: ast.expr) -> Iterator[Penalty]:
    if isinstance(node, ast.Attribute):
        kind = type_of(node.value)
        if kind and not hasattr(kind, node.attr):
            yield Penalty(5.0, f"asks a `{kind.__name__}` for `{node.attr}`")
        elif isinstance(node.value, ast.Constant) and node.attr not in _METHODS_OF_LITERALS:
            yield Penalty(2.5, f"asks a constant for `{node.attr}`")
    elif isinstance(node, ast.BinOp):
        yield from _arithmetic(node)
    elif isinstance(node, ast.Compare) and isinstance(node.left, ast.Constant) and len(node.ops) == 1:
        yield Penalty(0.0 if isinstance(node.ops[0], ast.In | ast.NotIn) else 1.0, "compares a constant")


def _arithmetic(node: ast.BinOp) -> Iterator[Penalty]:
    left, right = type_of(node.left), type_of(node.right)
    if isinstance(node.op, ast.Mod) and isinstance(node.left, ast.Constant) and left is str:
        fields = [field for field in _PERCENT_FIELD.findall(str(node.left.value)) if field[3] != "%"]
        wanted = sum(1 + field.count("*") for field in fields)
        given = len(node.right.elts) if isinstance(node.right, ast.Tuple) else 1
        may_be_tuple = wanted > 1 and isinstance(getattr(node.right, "slice", None), ast.Slice)
        if wanted != given and not may_be_tuple and not any(field[0] for field in fields):
            yield Penalty(4.0 if right or not wanted else 2.5, "does not fill the format string")
        return
    kinds = {int if kind in (float, bool) else kind for kind in (left, right)} - {None}
    sequences = kinds & {str, list, tuple, bytes}
    if isinstance(node.op, ast.Mult):
        clash = bool(kinds - sequences - {int}) or (bool(left and right) and int not in kinds)
    elif isinstance(node.op, ast.Add):
        clash = len(kinds) > 1 or bool(kinds - sequences - {int})
    elif isinstance(node.op, ast.Mod):
        clash = left not in (None, str, bytes, int, float)
    else:
        clash = bool(sequences) and not (isinstance(node.op, ast.Div) and right is str)
        clash |= type(None) in kinds and not isinstance(node.op, ast.BitOr)
    if clash:
        yield Penalty(4.0, TYPE_MISMATCH)


def _collection(node: ast.AST) -> Iterator[Penalty]:
    items = node.values if isinstance(node, ast.Dict) else getattr(node, "elts", [])
    nested = [item for item in items if isinstance(item, ast.List | ast.Tuple | ast.Dict | ast.Set)]
    if nested and len(nested) < len(items):
        yield Penalty(1.5 if isinstance(node, ast.List | ast.Set) else 0.8, "nests its items unevenly")
    elif len({(type(item), len(getattr(item, "elts", ())), depth(item)) for item in nested}) > 1:
        yield Penalty(0.3 if isinstance(node, ast.Dict) else 1.5, "nests its items unevenly")
    keys = items if isinstance(node, ast.Set) else getattr(node, "keys", ())
    if any(type_of(key) in (list, dict, set) for key in keys):
        yield Penalty(6.0, "uses a collection as a key")
    if len(items) == 1 and (isinstance(node, ast.Set) or type(items[0]) in (type(node), ast.ListComp)):
        yield Penalty(1.5, "wraps a single item")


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
