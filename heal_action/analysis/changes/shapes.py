"""Code without its layout, comments, docstrings and type hints, for comparing two versions of a definition."""

import ast
from collections import Counter
from collections.abc import Iterator

from heal_action.analysis.changes.records import Namespace
from heal_action.analysis.inference import assigned
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import Function, identifier, is_docstring
from heal_action.core.memo import memoize

Token = tuple[str, str]
"""A kind and a text. These kinds hold a name: `name`, `member` (of `self` or a class), `attribute` and `keyword`."""
Shape = tuple[Token, ...]

MIN_FUNCTION_NODES = 5
MIN_CLASS_NODES = 12
MIN_VALUE_NODES = 10
MIN_PATTERN_LENGTH = 24
_END = ("end", "")
_IGNORED_FIELDS = {"ctx", "type_comment", "kind", "returns"}


def shape_of(*nodes: ast.AST | None) -> Shape:
    found: list[Token] = []
    pending: list[tuple[ast.AST | Token, bool]] = [(node, False) for node in reversed(nodes) if node]
    while pending:
        item, is_raised = pending.pop()
        if isinstance(item, tuple):
            found.append(item)
        elif isinstance(item, ast.Constant):
            found.append(("message" if is_raised and isinstance(item.value, str) else "value", repr(item.value)))
        elif isinstance(item, ast.Name | ast.arg):
            found.append(("name", item.id if isinstance(item, ast.Name) else item.arg))
        elif not is_docstring(item):
            found.append(("node", type(item).__name__))
            is_raised = is_raised or isinstance(item, ast.Raise)
            pending += [(part, is_raised) for part in reversed([*_parts(item), _END])]
    return tuple(found)


def _parts(node: ast.AST) -> Iterator[ast.AST | Token]:
    kind = "keyword" if isinstance(node, ast.keyword) else "name"
    if isinstance(node, ast.Attribute):
        owner = identifier(node.value) if isinstance(node.value, ast.Name) else ""
        kind = "member" if owner in ("self", "cls") or owner[:1].isupper() else "attribute"
    for field, value in ast.iter_fields(node):
        if field in ("orelse", "finalbody", "kwonlyargs", "vararg", "kwarg") and value:
            yield "node", field
        for part in () if field in _IGNORED_FIELDS else value if isinstance(value, list) else [value]:
            if isinstance(part, ast.AST):
                yield part
            elif part is not None or isinstance(value, list) or isinstance(node, ast.Slice):
                yield kind, str(part)


@memoize
def definition(namespace: Namespace, name: str) -> Shape:
    """What a name stands for. Empty for a parameter, and for an import under its own name."""
    node = namespace.declared[name][0]
    if isinstance(node, ast.ClassDef | Function):
        kind, _own_name, *rest = shape_of(node)
        return (kind, *rest)
    if isinstance(node, ast.alias):
        origin = getattr(scopes_of(namespace.source).parents[node], "module", "")
        return (("value", f"{origin}.{node.name}"),) if node.asname else ()
    return shape_of(value_of(namespace, node))


def value_of(namespace: Namespace, target: ast.AST) -> ast.expr | None:
    """The expression that a variable's value comes from, or else its declared type."""
    statement = scopes_of(namespace.source).parents[target]
    others = (getattr(statement, field, None) for field in ("iter", "context_expr", "annotation"))
    return assigned(namespace.source, target) or next(filter(None, others), None)


def own_token(namespace: Namespace, name: str) -> Token:
    """How a definition refers to itself."""
    return "member" if isinstance(namespace.scope, ast.ClassDef) else "name", name


@memoize
def anonymous(namespace: Namespace, name: str) -> Shape:
    """`definition`, the same under any name."""
    own = own_token(namespace, name)
    return tuple(("name", "") if token == own else token for token in definition(namespace, name))


def is_trivial(namespace: Namespace, name: str) -> bool:
    """Whether something unrelated could well have the same definition, as another `3` or another empty class does."""
    node = namespace.declared[name][0]
    if isinstance(node, ast.ClassDef):
        # A class is told apart by its identity, so a copy of its neighbour says nothing.
        return _size(*node.body) < MIN_CLASS_NODES or _class_counts(namespace)[anonymous(namespace, name)] > 1
    if isinstance(node, Function):
        return has_trivial_body(node)
    if isinstance(node, ast.alias):
        return not node.asname
    value = value_of(namespace, node)
    if not value or isinstance(namespace.scope, ast.ClassDef):  # Fields and enum members are told apart by name alone.
        return True
    if isinstance(namespace.scope, Function):
        return not any(isinstance(part, ast.Name) for part in ast.walk(value))
    has_pattern = isinstance(value, ast.Call) and any(
        len(text) > MIN_PATTERN_LENGTH for _, text in shape_of(*value.args)
    )
    return _size(value) < MIN_VALUE_NODES and not has_pattern


def has_trivial_body(function: Function) -> bool:
    only_raises = all(isinstance(each, ast.Raise) or is_docstring(each) for each in function.body)
    return only_raises or _size(*function.body) < MIN_FUNCTION_NODES


@memoize
def _class_counts(namespace: Namespace) -> Counter[Shape]:
    classes = (name for name, nodes in namespace.declared.items() if isinstance(nodes[0], ast.ClassDef))
    return Counter(anonymous(namespace, name) for name in classes)


def _size(*nodes: ast.AST) -> int:
    parts = (part for node in nodes if not is_docstring(node) for part in ast.walk(node))
    return sum(isinstance(part, ast.stmt | ast.expr | ast.arg) for part in parts)
