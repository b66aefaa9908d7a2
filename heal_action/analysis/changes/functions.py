"""Compares two versions of a function for what its users must follow."""

import ast
from collections.abc import Iterator

from heal_action.analysis.call_binding import Signature
from heal_action.analysis.changes.records import (
    AsyncChanged,
    FunctionChanged,
    Namespace,
    PropertyChanged,
    ResultChanged,
    SignatureChanged,
    namespace_of,
)
from heal_action.analysis.codebase import Codebase
from heal_action.analysis.fields import generated_initialiser
from heal_action.analysis.inference import Class
from heal_action.analysis.syntax_tree import Function, decorators, is_property, own_nodes
from heal_action.project.source import Source

_NO_PARAMETERS = ast.parse("def __init__(self): ...").body[0]
_LEAVE_THE_RESULT = {"staticmethod", "classmethod", "override", "final", "abstractmethod", "property"}


def function_changes(codebase: Codebase, old: Namespace, new: Namespace) -> Iterator[FunctionChanged]:
    if isinstance(old.scope, ast.ClassDef) and isinstance(new.scope, ast.ClassDef):
        if _outline(old.scope) != _outline(new.scope):
            yield from _initialisers(codebase, Class(old.source, old.scope), Class(new.source, new.scope))
    elif isinstance(was := old.scope, Function) and isinstance(now := new.scope, Function):
        yield from _differences(old, new, was, now) if _text(old.source, was) != _text(new.source, now) else ()


def _initialisers(codebase: Codebase, old: Class, new: Class) -> Iterator[SignatureChanged]:
    """Where the class did not write one of its own."""
    before: ast.stmt | None = generated_initialiser(codebase.before, old)
    after: Function | None = generated_initialiser(codebase.now, new)
    home, written = namespace_of(new.source, new.node), new.members.get("__init__", [None])[0]
    if not (old.node.bases or old.node.decorator_list or "__init__" in old.members) and isinstance(written, Function):
        before, after, home = _NO_PARAMETERS, written, namespace_of(new.source, written)
    if isinstance(before, Function) and after and Signature.of_function(before) != Signature.of_function(after):
        yield SignatureChanged(namespace_of(old.source, old.node), home, before, after)


def _outline(node: ast.ClassDef) -> list[str]:
    """All of a class that its initialiser may be made from."""
    parts: list[ast.AST] = [*node.bases, *node.keywords, *node.decorator_list]
    for statement in node.body:
        is_plain_method = isinstance(statement, Function) and not statement.name.startswith("__")
        parts += statement.decorator_list if isinstance(statement, Function) and is_plain_method else [statement]
    return list(map(ast.dump, parts))


def _text(source: Source, function: Function) -> tuple[str, set[str]]:
    return source.segment(function), decorators(function)


def _differences(old: Namespace, new: Namespace, was: Function, now: Function) -> Iterator[FunctionChanged]:
    # Any other decorator may make a descriptor or a coroutine of its own.
    is_plain = decorators(was) | decorators(now) <= _LEAVE_THE_RESULT | {"cached_property", "setter"}
    if is_property(was) != is_property(now):
        yield from [PropertyChanged(old, new, was, now)] * is_plain
    elif Signature.of_function(was) != Signature.of_function(now):
        yield SignatureChanged(old, new, was, now)
    before, after = _results(was), _results(now)
    if not is_plain or (type(was) is type(now) and before == after) or _is_generator(was) or _is_generator(now):
        return
    if is_property(now):
        return
    if type(was) is not type(now):
        yield AsyncChanged(old, new, was, now)
    if before and after and before != after and (origins := _origins(before, after)):
        yield ResultChanged(old, new, was, now, len(before[0]), origins)


def _is_generator(function: Function) -> bool:
    return any(isinstance(node, ast.Yield | ast.YieldFrom) for node in own_nodes(function))


def _results(function: Function) -> list[list[str]]:
    """The values of each `return`. Empty unless all have as many."""
    values = [node.value for node in own_nodes(function) if isinstance(node, ast.Return)]
    rows = [value.elts if isinstance(value, ast.Tuple) else [value] for value in values if value]
    if len(set(map(len, rows))) != 1 or any(isinstance(part, ast.Starred) for row in rows for part in row):
        return []
    return [list(map(ast.dump, row)) for row in rows]


def _origins(before: list[list[str]], after: list[list[str]]) -> tuple[int | None, ...]:
    """Empty if the shape is as it was, or it cannot be told that it is not."""
    if len(before) != len(after):
        before, after = before[-1:], after[-1:]
    old, new = list(zip(*before, strict=True)), list(zip(*after, strict=True))
    origins = tuple(old.index(column) if old.count(column) == new.count(column) == 1 else None for column in new)
    if len(old) == len(new):
        return origins if None not in origins and list(origins) != list(range(len(old))) else ()
    # A single value that is not among the others may be a tuple itself.
    return origins if min(len(old), len(new)) > 1 or origins.count(None) < len(origins) else ()
