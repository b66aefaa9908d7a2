"""What test code says, in order, with its spelling left out: its values, its assertions and its branches."""

import ast
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from heal_action.analysis.syntax_tree import Function, identifier

Role = Literal["fixed", "argument", "option", "name", "method", "obsolete"]


class Fact(NamedTuple):
    text: str
    role: Role = "fixed"
    """An `argument` is passed to an ordinary call, an `option` by keyword. A `name` is used in an assertion.

    A `method` is an assertion method that exists, and an `obsolete` one has no successor. A misspelt one is a `name`.
    """
    asserted: bool = False


ASSERTION = "assertion"
VALUE = "value "

_ASSERTS = re.compile(r"assert|fail(?:If|Unless|$)|(?:raises|warns|deprecated_call)$")
_SOUND_ASSERTS = re.compile(
    r"assert(?:(?:Not)?(?:Almost)?Equal|True|False|Is(?:Not)?(?:None)?|(?:Not)?(?:In|IsInstance|Regex)|(?:No)?Logs"
    r"|(?:Raises|Warns)(?:Regex)?|(?:Greater|Less)(?:Equal)?|(?:Count|List|Tuple|Set|Dict|Sequence|MultiLine)Equal"
    r"|_(?:not_)?(?:called|awaited)(?:_once)?(?:_with)?|_any_(?:call|await)|_has_(?:calls|awaits))|raises|warns|fail"
)
_ALIASES = {
    "assertEquals": "assertEqual",
    "assertNotEquals": "assertNotEqual",
    "assertAlmostEquals": "assertAlmostEqual",
    "assertNotAlmostEquals": "assertNotAlmostEqual",
    "assert_": "assertTrue",
    "failUnless": "assertTrue",
    "failIf": "assertFalse",
    "failUnlessEqual": "assertEqual",
    "failIfEqual": "assertNotEqual",
}
_OBSOLETE = ("assertDictContainsSubset",)
_TAKES_A_NAME = re.compile(
    r"patch|object|(?:get|set|has|del)attr|import_module|importorskip|usefixtures|__import__|open"
)
_BRANCHES = (ast.If, ast.IfExp, ast.While, ast.For, ast.Return, ast.Raise, ast.Break, ast.Continue, ast.ExceptHandler)
_OPERATORS = {ast.NotIn: ("Not", "In"), ast.IsNot: ("Not", "Is")}
_ANNOTATIONS = ("annotation", "returns")


def of(tree: ast.AST) -> list[Fact]:
    return list(_facts(tree, checking=False))


def _facts(node: ast.AST, checking: bool, role: Role = "fixed") -> Iterator[Fact]:
    """`checking` is true within an assertion."""
    match node:
        case ast.Expr(ast.Constant()) | ast.Assign([ast.Name("__all__")]):
            return
        case ast.Try([ast.Import() | ast.ImportFrom()], [ast.ExceptHandler(body=[ast.Import() | ast.ImportFrom()])]):
            return
        case ast.Constant(value):
            yield Fact(f"{VALUE}{value!r}", role, checking)
        case ast.Assert(test):
            yield Fact(ASSERTION)
            yield from _facts(test, checking=True)
        case ast.Call():
            yield from _call(node, checking)
        case _:
            yield from _own(node, checking)
            for field, value in ast.iter_fields(node):
                for child in () if field in _ANNOTATIONS else value if isinstance(value, list) else [value]:
                    if isinstance(child, ast.AST):
                        yield from _facts(child, checking)


def _own(node: ast.AST, checking: bool) -> Iterator[Fact]:
    if isinstance(node, _BRANCHES):
        yield Fact(type(node).__name__)
    elif isinstance(node, ast.UnaryOp | ast.BoolOp) or (checking and isinstance(node, ast.BinOp)):
        yield Fact(type(node.op).__name__)
    elif isinstance(node, ast.Compare):
        yield from (Fact(name) for op in node.ops for name in _OPERATORS.get(type(op), [type(op).__name__]))
    elif isinstance(node, Function) and node.name.startswith("test"):
        yield from (Fact("fixture") for call in node.decorator_list if "fixture" in ast.unparse(call).partition("(")[0])
    elif checking and (name := identifier(node)):
        yield Fact(name, "name")


def _call(call: ast.Call, checking: bool) -> Iterator[Fact]:
    name = _ALIASES.get(identifier(call.func), identifier(call.func))
    asserts = bool(_ASSERTS.match(name))
    if asserts:
        yield Fact(ASSERTION)
        yield Fact(name, "obsolete" if name in _OBSOLETE else "method" if _SOUND_ASSERTS.fullmatch(name) else "name")
    else:
        if name == "has_key":
            yield Fact("In")
        yield from _facts(call.func, checking)
    exact = asserts or name in ("approx", "parametrize", "param")
    names_code = bool(_TAKES_A_NAME.fullmatch(name))
    for index, argument in enumerate(call.args):
        if not (names_code and index < 2 and _is_name(argument)):
            yield from _facts(argument, checking or exact, "fixed" if exact else "argument")
    for keyword in call.keywords:
        yield from _facts(keyword.value, checking or exact, "fixed" if exact else "option")


def _is_name(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str) and bool(re.fullmatch(r"[\w.]+", node.value))
