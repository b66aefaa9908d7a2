"""Small questions about syntax-tree nodes. Those that need a node's parent or scope are in `scopes`."""

import ast
from collections.abc import Iterator
from functools import cache

from heal_action.project.source import Source

Function = ast.FunctionDef | ast.AsyncFunctionDef
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_is_node = ast.AST.__instancecheck__
_LEAF_FIELDS = frozenset(
    {"ctx", "op", "ops", "id", "attr", "arg", "asname", "kind", "type_comment", "is_async", "module"}
)


def children(node: ast.AST) -> list[ast.AST]:
    """Last first, as a stack wants them, and without operators and `Load`/`Store` markers, which slow a walk."""
    found: list[ast.AST] = []
    for field in _child_fields(node._fields):
        if type(value := getattr(node, field, None)) is list:
            if value:
                found += filter(_is_node, reversed(value))
        elif isinstance(value, ast.AST):
            found.append(value)
    return found


@cache
def _child_fields(fields: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(field for field in reversed(fields) if field not in _LEAF_FIELDS)


def identifier(node: ast.AST | None) -> str:
    """`c` for `c` and `a.b.c`; empty for anything else."""
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def last_name(node: ast.AST | None) -> str:
    """Like `identifier`, but it looks through calls and subscripts: `c` for `a.b.c()[0]`."""
    while isinstance(node, ast.Call | ast.Subscript):
        node = node.func if isinstance(node, ast.Call) else node.value
    return identifier(node)


def dotted_name(node: ast.AST | None) -> str:
    """`a.b.c` for that expression; empty unless it is made of names alone."""
    if isinstance(node, ast.Attribute):
        owner = dotted_name(node.value)
        return owner and f"{owner}.{node.attr}"
    return identifier(node)


def decorators(node: Function | ast.ClassDef) -> set[str]:
    return set(map(last_name, node.decorator_list))


def is_property(function: Function) -> bool:
    return not decorators(function).isdisjoint({"property", "cached_property", "abstractproperty", "setter", "deleter"})


def positional_parameters(function: Function | ast.Lambda) -> list[ast.arg]:
    return [*function.args.posonlyargs, *function.args.args]


def parameters(function: Function | ast.Lambda) -> list[ast.arg]:
    """In the order of the signature, `*args` and `**kwargs` included."""
    args = function.args
    return list(filter(None, (*positional_parameters(function), args.vararg, *args.kwonlyargs, args.kwarg)))


def default_of(function: Function, name: str) -> ast.expr | None:
    args = function.args
    positional = zip(reversed(positional_parameters(function)), reversed(args.defaults), strict=False)
    pairs = [*positional, *zip(args.kwonlyargs, args.kw_defaults, strict=True)]
    return next((value for parameter, value in pairs if parameter.arg == name), None)


def is_docstring(statement: ast.AST) -> bool:
    """Any constant that stands as a statement counts, `...` too."""
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)


def has_side_effects(node: ast.AST) -> bool:
    """Whether evaluating it may do more than give a value."""
    return any(isinstance(part, ast.Call | ast.Await | ast.Yield | ast.NamedExpr) for part in ast.walk(node))


def line_range(statement: ast.stmt) -> range:
    """The lines of a statement, its decorators included."""
    first = min(node.lineno for node in (statement, *getattr(statement, "decorator_list", ())))
    return range(first, (statement.end_lineno or first) + 1)


def indentation(source: Source, statement: ast.stmt) -> str:
    line = source.line(statement.lineno)
    return line[: len(line) - len(line.lstrip())]


def named_functions(node: ast.AST, prefix: str = "") -> Iterator[tuple[str, Function]]:
    """The functions under a node, at any depth, with their dotted names."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, Function):
            yield prefix + child.name, child
        if isinstance(child, Function | ast.ClassDef):
            yield from named_functions(child, f"{prefix}{child.name}.")
        elif not isinstance(child, ast.expr):
            yield from named_functions(child, prefix)


def own_nodes(node: ast.AST) -> Iterator[ast.AST]:
    """The code under a node, in order, except the functions and classes that are defined there."""
    pending = children(node)
    while pending:
        if not isinstance(child := pending.pop(), _DEFINITIONS):
            yield child
            pending += children(child)


def enclosing(source: Source, line: int) -> list[ast.stmt]:
    """The statements that hold a line, outermost first."""
    chain: list[ast.stmt] = []
    pending: list[ast.AST] = list(source.tree.body) if source.tree else []
    while pending:
        node = pending.pop()
        if isinstance(node, ast.ExceptHandler | ast.match_case):
            pending += node.body
        elif isinstance(node, ast.stmt) and line in line_range(node):
            chain.append(node)
            pending = list(ast.iter_child_nodes(node))
    return chain


def statement_lines(source: Source, line: int) -> tuple[int, int]:
    """The first and last line of the simple statement, or the block header, at a line."""
    chain = enclosing(source, line)
    if not chain:
        return line, line
    statement = chain[-1]
    if body := getattr(statement, "body", None):
        header_end = max(body[0].lineno - 1, statement.lineno)
        # `else:` and its like run no code of their own, so the next line stands for them.
        return (min(line, statement.lineno), header_end) if line <= header_end else (line, line + 1)
    return statement.lineno, statement.end_lineno or line


def is_type_checking(statement: ast.AST) -> bool:
    return isinstance(statement, ast.If) and last_name(statement.test) in ("TYPE_CHECKING", "MYPY")
