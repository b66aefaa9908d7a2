"""Things that compile but that nobody means. They tell a statement's true reading from the others."""

import ast
import re
from collections.abc import Iterator, Sequence
from string import Formatter

from heal_action.repair.syntax.engine.habits import Habits
from heal_action.repair.syntax.engine.layout import Oddity
from heal_action.repair.syntax.engine.tokens import names_a_type

_DISPLAYS: dict[type[ast.AST], type] = {
    **dict.fromkeys((ast.List, ast.ListComp), list),
    **dict.fromkeys((ast.Dict, ast.DictComp), dict),
    **dict.fromkeys((ast.Set, ast.SetComp), set),
    ast.Tuple: tuple,
    ast.JoinedStr: str,
    ast.Compare: bool,
    ast.GeneratorExp: type(_ for _ in ()),
}
_RESULTS: dict[str, type] = {
    **dict.fromkeys(("len", "int", "ord", "hash", "id"), int),
    **dict.fromkeys(("isinstance", "issubclass", "hasattr", "callable", "bool", "any", "all"), bool),
    **dict.fromkeys((".startswith", ".endswith"), bool),
    **dict.fromkeys(("str", "repr", "chr", "input", ".format", ".lower", ".upper", ".center", ".hexdigest"), str),
    **dict.fromkeys(("list", "sorted", ".splitlines", ".readlines"), list),
    **dict.fromkeys(("print", "setattr", ".append", ".extend", ".insert"), type(None)),
    "float": float,
    "dict": dict,
    "set": set,
    "tuple": tuple,
    "range": range,
    "zip": zip,
    "enumerate": enumerate,
}
_TAKE_CONDITIONS = re.compile(r"(?i)assert|where|filter|bool|any$|all$|print|check|require|expect|sum$|^int$")
_TAKE_COLLECTIONS = ("len", "sorted", "list", "set", "tuple", "sum", "enumerate", "reversed", "zip", ".join", ".extend")
_TAKE_TUPLES = (*_TAKE_COLLECTIONS, ".append", ".add", ".put", ".startswith", ".endswith", ".zeros", ".ones", "hash")
_PERCENT_FIELD = re.compile(r"%(\([^)]*\))?[-#0 +]*(\*|\d+)?(?:\.(\*|\d+))?([a-zA-Z%])")
_METHODS_OF_LITERALS = ("join", "format", "format_map", "encode", "decode", "split", "splitlines")
_ALWAYS_CALLED = ("join", "split", "strip", "replace", "startswith", "endswith", "encode", "decode", "lower", "append")
_TYPE_PARAMETERS = {
    **dict.fromkeys(("list", "set", "frozenset", "type", "optional", "iterable", "iterator", "sequence"), 1),
    **dict.fromkeys(("dict", "mapping", "callable"), 2),
}
_CLASH = "mixes types that do not go together"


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
            yield from _call(node, habits)
            yield from _arguments(node)
            yield from _argument_types(node)
        elif isinstance(node, ast.Subscript):
            yield from _subscript(node)
            yield from _type_arguments(node) if _is_type(node) else ()
        elif isinstance(node, ast.stmt):
            yield from _statement(node)
        elif isinstance(node, ast.expr | ast.comprehension):
            yield from _operation(node)
            yield from _collection(node)


def _kind(node: ast.AST | None) -> type | None:
    """The type of a value, where its text alone tells."""
    if isinstance(node, ast.Constant):
        return None if node.value is ... else type(node.value)
    if isinstance(node, ast.Call):
        return _RESULTS.get(_callee(node))
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mod | ast.Add) and _kind(node.left) is str:
        return str
    return _DISPLAYS.get(type(node)) if node else None


def _callee(call: ast.Call) -> str:
    function = call.func
    return function.id if isinstance(function, ast.Name) else "." + getattr(function, "attr", "")


def _dotted(node: ast.AST) -> str:
    if isinstance(node, ast.Attribute):
        return f"{_dotted(node.value)}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else "?"


def _call(call: ast.Call, habits: Habits) -> Iterator[Oddity]:
    function = call.func
    if _kind(function) or isinstance(function, ast.BinOp | ast.UnaryOp):
        yield Oddity(6.0, "calls something that is no function")
    elif not isinstance(function, ast.Name | ast.Attribute):
        yield Oddity(2.0 if isinstance(function, ast.Call) else 1.0, "calls the result of an expression")
    else:
        owner, _, name = _dotted(function).rpartition(".")
        known = habits.signatures(owner, name)
        if known and not any(signature.accepts(call) for signature in known):
            sure = known[0].certain or owner in ("self", "cls")
            yield Oddity(5.0 if sure else 3.0, f"gives `{name}` arguments that it does not take")
        elif not known and not call.args and not call.keywords:
            yield Oddity(0.4, f"calls `{name}` with nothing")
    template = getattr(function, "value", None)
    if _callee(call) == ".format" and isinstance(template, ast.Constant) and not _fills(str(template.value), call):
        yield Oddity(4.0, "does not fill the format string")


def _fills(template: str, call: ast.Call) -> bool:
    try:
        fields = [re.split(r"[.\[]", field)[0] for _, field, _, _ in Formatter().parse(template) if field is not None]
    except ValueError:
        return False
    if any(isinstance(each, ast.Starred) for each in call.args) or any(not each.arg for each in call.keywords):
        return True
    wanted = max([fields.count(""), *(int(field) + 1 for field in fields if field.isdecimal())])
    return wanted == len(call.args) and {each.arg for each in call.keywords} == set(filter(str.isidentifier, fields))


def _arguments(call: ast.Call) -> Iterator[Oddity]:
    name = _callee(call)
    for argument in call.args:
        if isinstance(argument, ast.Compare | ast.BoolOp) and not _TAKE_CONDITIONS.search(name):
            defaults = isinstance(argument, ast.BoolOp) and isinstance(argument.op, ast.Or)
            yield Oddity(1.5 if defaults else 3.0, "passes a condition as an argument")
        elif isinstance(argument, ast.IfExp):
            yield Oddity(1.0, "passes a condition as an argument")
        elif isinstance(argument, ast.GeneratorExp) and name not in (*_TAKE_COLLECTIONS, "any", "all", "min", "max"):
            yield Oddity(0.0 if name in ("dict", "next", "frozenset") else 1.5, f"passes a generator to `{name}`")
    if any(isinstance(argument, ast.Tuple) and not argument.elts for argument in call.args[:1]):
        yield Oddity(2.5, "passes an empty tuple")
    elif len(call.args) == 1 and isinstance(call.args[0], ast.Tuple) and name not in _TAKE_TUPLES:
        yield Oddity(1.2, "passes one tuple")
    if len({_depth(argument) for argument in call.args if isinstance(argument, ast.List)}) > 1:
        yield Oddity(1.5, "nests its items unevenly")
    if sum(isinstance(argument, ast.List) for argument in call.args) > 2 and name != "zip":
        yield Oddity(3.0, "passes rows one by one")
    if name == "type" and len(call.args) == 2:
        yield Oddity(5.0, "gives `type` arguments that it does not take")
    last = _dotted(call.args[-1]) if call.args else "self"
    if (name == "super" and not last.isidentifier()) or (name == "type" and last.endswith("__")):
        yield Oddity(4.0, f"gives `{name}` arguments that it does not take")


def _argument_types(call: ast.Call) -> Iterator[Oddity]:
    name, first = _callee(call), call.args[0] if call.args else None
    arithmetic = isinstance(first, ast.BinOp) and int in (_kind(first.left), _kind(first.right))
    if name in (*_TAKE_COLLECTIONS, "any", "all") and (arithmetic or _kind(first) in (int, float, bool)):
        yield Oddity(4.0, _CLASH)
    if name in ("sum", "max", "min") and len(call.args) == 1 and isinstance(first, ast.BinOp):
        yield Oddity(2.0, _CLASH)
    if name in ("range", "int", "float", "abs", "chr") and _kind(first) in (list, tuple, dict, set, bool):
        yield Oddity(3.0, _CLASH)
    if name == "len" and isinstance(first, ast.BinOp):
        yield Oddity(2.0, _CLASH)
    if name in ("isinstance", "issubclass") and _kind(call.args[-1] if call.args else None) not in (None, tuple):
        yield Oddity(4.0, _CLASH)


def _type_arguments(node: ast.Subscript) -> Iterator[Oddity]:
    name = _dotted(node.value).rpartition(".")[2].lower()
    given = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    dots = [at for at, each in enumerate(given) if getattr(each, "value", None) is ...]
    miscounted = len(given) != _TYPE_PARAMETERS.get(name, len(given))
    miscounted |= isinstance(node.value, ast.Subscript) and _dotted(node.value.value).lower() in _TYPE_PARAMETERS
    if miscounted or (name == "tuple" and dots and (dots, len(given)) != ([1], 2)) or _kind(node.slice) is list:
        yield Oddity(3.0, "gives a type the wrong parameters")


def _subscript(node: ast.Subscript) -> Iterator[Oddity]:
    kind, index = _kind(node.value), node.slice
    if kind and not hasattr(kind, "__getitem__"):
        yield Oddity(5.0, "indexes something that has no items")
    elif type(node.value) in _DISPLAYS or isinstance(node.value, ast.Constant):
        yield Oddity(1.5 if kind is dict else 3.0, "indexes a literal")
    if isinstance(index, ast.Compare | ast.BoolOp | ast.IfExp):
        is_mask = isinstance(index, ast.Compare) and _dotted(node.value) in map(_dotted, ast.walk(index.left))
        yield Oddity(0.0 if is_mask else 2.5, "indexes with a condition")
    elif isinstance(index, ast.Tuple):
        yield Oddity(3.0 if len(index.elts) < 2 else 0.0 if _is_type(node) else 1.5, "indexes with a tuple")
    elif isinstance(index, ast.Slice) and {_kind(index.lower), _kind(index.upper)} - {None, int, type(None)}:
        yield Oddity(4.0, _CLASH)
    elif isinstance(index, ast.BinOp) and _kind(index.left) is str and not isinstance(index.op, ast.Mod):
        yield Oddity(1.5, "indexes with a sum of strings")


def _operation(node: ast.expr | ast.comprehension) -> Iterator[Oddity]:
    if isinstance(node, ast.Attribute):
        kind = _kind(node.value)
        if kind and not hasattr(kind, node.attr):
            yield Oddity(5.0, f"asks a `{kind.__name__}` for `{node.attr}`")
        elif isinstance(node.value, ast.Constant) and node.attr not in _METHODS_OF_LITERALS:
            yield Oddity(2.5, f"asks a constant for `{node.attr}`")
    elif isinstance(node, ast.BinOp):
        yield from _arithmetic(node)
    elif isinstance(node, ast.Compare):
        operands = [node.left, *node.comparators]
        if all(isinstance(operand, ast.Constant) for operand in operands):
            yield Oddity(4.0, "compares constants")
        elif isinstance(node.left, ast.Constant) and not isinstance(node.ops[0], ast.In | ast.NotIn):
            yield Oddity(1.0 * (len(operands) == 2), "compares a constant")
    elif isinstance(node, ast.BoolOp | ast.IfExp):
        tests = node.values[:-1] if isinstance(node, ast.BoolOp) else [node.test]
        if any(isinstance(test, ast.Constant | ast.Tuple | ast.List | ast.Dict) for test in tests):
            yield Oddity(4.0, "tests a constant")
    elif isinstance(node, ast.NamedExpr) and isinstance(node.value, ast.Compare):
        yield Oddity(2.5, "names a comparison")
    elif isinstance(node, ast.comprehension) and _kind(node.iter) in (int, bool, float):
        yield Oddity(4.0, _CLASH)


def _arithmetic(node: ast.BinOp) -> Iterator[Oddity]:
    left, right = _kind(node.left), _kind(node.right)
    if isinstance(node.op, ast.Mod) and isinstance(node.left, ast.Constant) and left is str:
        fields = [field for field in _PERCENT_FIELD.findall(str(node.left.value)) if field[3] != "%"]
        wanted = sum(1 + field.count("*") for field in fields)
        given = len(node.right.elts) if isinstance(node.right, ast.Tuple) else 1
        if wanted != given and not any(field[0] for field in fields):
            yield Oddity(4.0 if right or not wanted else 2.5, "does not fill the format string")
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
        yield Oddity(4.0, _CLASH)


def _depth(node: ast.AST) -> int:
    items = getattr(node, "elts", None)
    return 1 + max(map(_depth, items)) if items else 0


def _collection(node: ast.AST) -> Iterator[Oddity]:
    items = node.values if isinstance(node, ast.Dict) else getattr(node, "elts", [])
    nested = [item for item in items if isinstance(item, ast.List | ast.Tuple | ast.Dict | ast.Set)]
    if nested and len(nested) < len(items):
        yield Oddity(1.5 if isinstance(node, ast.List | ast.Set) else 0.8, "nests its items unevenly")
    elif len({(type(item), len(getattr(item, "elts", ())), _depth(item)) for item in nested}) > 1:
        yield Oddity(0.3 if isinstance(node, ast.Dict) else 1.5, "nests its items unevenly")
    keys = [node.elt] if isinstance(node, ast.SetComp) else getattr(node, "keys", ())
    if any(_kind(key) in (list, dict, set) for key in keys):
        yield Oddity(6.0, "uses a collection as a key")
    if len(items) == 1 and (isinstance(node, ast.Set) or type(items[0]) in (type(node), ast.ListComp)):
        yield Oddity(6.0 if isinstance(node, ast.Set) and nested else 1.5, "wraps a single item")


def _statement(node: ast.stmt) -> Iterator[Oddity]:
    value = getattr(node, "value", None)
    if isinstance(node, ast.Expr) and not isinstance(value, ast.Call | ast.Await | ast.Yield | ast.YieldFrom):
        if not (isinstance(value, ast.Constant) and value.value in (0, ...)):
            yield Oddity(3.5 if isinstance(value, ast.Tuple) else 2.5, "computes a value and drops it")
    elif isinstance(node, ast.AnnAssign):
        yield Oddity(1.5 * (value is None) + 4.0 * (not _is_type(node.annotation)), "turns it into an annotation")
    elif isinstance(node, ast.Assign):
        yield from _assignment(node)
    elif isinstance(node, ast.Return) and _is_bare_tuple(value):
        yield Oddity(1.0, "returns a tuple")
    test = getattr(node, "test", None)
    if isinstance(test, ast.Tuple | ast.List | ast.GeneratorExp) or _kind(test) is str:
        yield Oddity(5.0, "tests something that is always true")
    if isinstance(node, ast.For) and (_is_bare_tuple(node.iter) or _kind(node.iter) in (int, bool)):
        yield Oddity(3.0, "loops over something unlikely")
    if isinstance(node, ast.With) and any(_kind(item.context_expr) for item in node.items):
        yield Oddity(5.0, _CLASH)


def _assignment(node: ast.Assign) -> Iterator[Oddity]:
    target, value = node.targets[-1], node.value
    if len(node.targets) > 1:
        yield Oddity(1.5, "chains assignments")
    if not isinstance(target, ast.Tuple):
        if _is_bare_tuple(value):
            yield Oddity(2.0, "assigns a tuple")
        if _kind(value) is type(None) and isinstance(value, ast.Call):
            yield Oddity(1.5, "keeps a result that is always `None`")
    elif isinstance(value, ast.Tuple) and len(value.elts) != len(target.elts):
        yield Oddity(5.0, "unpacks the wrong number of values")
    elif not isinstance(value, ast.Tuple):
        yield Oddity(4.0 if _kind(value) in (int, bool, float, str, dict) else 0.8, "unpacks a single value")


def _is_type(node: ast.expr) -> bool:
    if isinstance(node, ast.Subscript | ast.BinOp):
        return _is_type(node.value if isinstance(node, ast.Subscript) else node.left)
    return names_a_type(_dotted(node).rpartition(".")[2]) or _kind(node) is str


def _is_bare_tuple(node: ast.AST | None) -> bool:
    if not isinstance(node, ast.Tuple) or not node.elts:
        return False
    return (node.lineno, node.col_offset) == (node.elts[0].lineno, node.elts[0].col_offset)
