"""The uses that the author has already updated: statements that are as they were, but for one name."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from heal_action.analysis.changes.shapes import Shape, has_trivial_body, shape_of
from heal_action.analysis.scopes import Scopes, scopes_of
from heal_action.analysis.syntax_tree import Function, identifier, last_name
from heal_action.project.source import Source

MAX_ALIKE = 50
"""Statements of one form in one function. With more, a match would be chance."""
_NAME_KINDS = {"name", "member", "attribute", "keyword"}
_BLOCKS = (ast.stmt, ast.ExceptHandler, ast.match_case)
_LISTINGS = (ast.List, ast.Tuple, ast.Set, ast.Dict)


class UpdatedUse(NamedTuple):
    old: str
    new: str
    path: str
    scope: tuple[str, ...]
    """The function or class that holds it, in both versions."""
    callee: str = ""
    """For a keyword argument."""
    is_override: bool = False


class _Statement(NamedTuple):
    scope: tuple[str, ...]
    shape: Shape


def updated_uses(old: Source, new: Source) -> Iterator[UpdatedUse]:
    before, after = _statements(old), _statements(new)
    added: dict[object, list[_Statement]] = defaultdict(list)
    for statement in (statement for statement in after if statement not in before):
        added[_form(statement)].append(statement)
    for was in (statement for statement in before if statement not in after):
        alike = added[_form(was)]
        for now in alike if len(alike) <= MAX_ALIKE else ():
            swaps = {(one[1], other[1]) for one, other in zip(was.shape, now.shape, strict=True) if one != other}
            if len(swaps) == 1:
                [(gone, put)] = swaps
                callees = _callees(scopes_of(new), after[now], put)
                yield from (UpdatedUse(gone, put, new.path, now.scope, callee) for callee in callees)
    yield from _imports(old, new)
    yield from _overrides(old, new)


def _statements(source: Source) -> dict[_Statement, list[ast.AST]]:
    """Each without the blocks that it holds."""
    scopes, found = scopes_of(source), {}
    for node in scopes.nodes:
        if isinstance(node, _BLOCKS) and not isinstance(node, ast.Import | ast.ImportFrom):
            parts = [part for part in ast.iter_child_nodes(node) if not isinstance(part, _BLOCKS)]
            scope = node if isinstance(node, ast.ClassDef | Function) else scopes.home(node)
            found[_Statement(scopes.qualified(scope), (("node", type(node).__name__), *shape_of(*parts)))] = parts
    return found


def _form(statement: _Statement) -> object:
    return statement.scope, tuple(None if token[0] in _NAME_KINDS else token for token in statement.shape)


def _callees(scopes: Scopes, parts: Iterable[ast.AST], name: str) -> set[str]:
    """What is called with a keyword of this name; and "" if the name is used in any other way."""
    found = set()
    for node in (node for part in parts for node in ast.walk(part)):
        if isinstance(node, ast.keyword) and node.arg == name:
            found.add(last_name(scopes.parents[node]))
        elif isinstance(node, ast.Name | ast.Attribute) and identifier(node) == name and _is_use(scopes, node):
            found.add("")
    return found


def _is_use(scopes: Scopes, node: ast.Name | ast.Attribute) -> bool:
    """Not its definition, nor an entry in a table, where any new thing would take an old one's place."""
    around = [function.name for function in scopes.functions_around(node)]
    if isinstance(node.ctx, ast.Store):
        return isinstance(node, ast.Attribute) and not {"__init__", "__post_init__"}.intersection(around)
    return bool(around) or not isinstance(scopes.parents[node], _LISTINGS)


def _overrides(old: Source, new: Source) -> Iterator[UpdatedUse]:
    """A subclass's method that has a new name, and is otherwise as it was."""
    before, after = _methods(old), _methods(new)
    added = {(scope, shape): name for (scope, name), shape in after.items() if (scope, name) not in before}
    for (scope, name), shape in before.items():
        if (scope, name) not in after and (scope, shape) in added:
            yield UpdatedUse(name, added[scope, shape], new.path, scope, is_override=True)


def _methods(source: Source) -> dict[tuple[tuple[str, ...], str], Shape]:
    scopes = scopes_of(source)
    subclasses = (owner for owner in scopes.all(ast.ClassDef) if owner.bases)
    return {
        (scopes.qualified(owner), method.name): shape_of(method.args, *method.body)
        for owner in subclasses
        for method in owner.body
        if isinstance(method, Function) and not has_trivial_body(method)
    }


def _imports(old: Source, new: Source) -> Iterator[UpdatedUse]:
    """An import that was changed while the code that uses it was not."""
    scopes = scopes_of(new)
    before, after = _imported(old), _imported(new)
    for module in before.keys() & after.keys():
        gone, put = before[module] - after[module], after[module] - before[module]
        if len(gone) == len(put) == 1 and scopes.reads(None, min(gone)) and not scopes.reads(scopes.tree, min(put)):
            yield UpdatedUse(min(gone), min(put), new.path, ())


def _imported(source: Source) -> dict[str | None, set[str]]:
    found: dict[str | None, set[str]] = defaultdict(set)
    for statement in scopes_of(source).all(ast.ImportFrom):
        found[statement.module].update(alias.name for alias in statement.names)
    return found
