"""Lookups in a file that the search makes again and again."""

import ast
from collections import Counter
from functools import lru_cache

from heal_action.analysis.scopes import bound_name, scopes_of
from heal_action.analysis.syntax_tree import Function, identifier, is_docstring
from heal_action.core.memo import memoize
from heal_action.project.source import Source


@memoize
def definitions(source: Source) -> dict[str, Function | ast.ClassDef]:
    """By name, at any depth; the outermost wins."""
    return {node.name: node for node in reversed(scopes_of(source).nodes) if isinstance(node, Function | ast.ClassDef)}


@memoize
def used_attributes(source: Source, owner: str) -> set[str]:
    """Each `x` for which the file holds `owner.x`."""
    return {node.attr for node in scopes_of(source).all(ast.Attribute) if identifier(node.value) == owner}


def function_at(source: Source, line: int) -> Function | None:
    """The outermost function that holds a line."""
    scopes = scopes_of(source)
    statement = scopes.statements.get(line)
    around = [statement, *scopes.ancestors(statement)] if statement else []
    return next((node for node in reversed(around) if isinstance(node, Function)), None)


def first_statement(function: Function) -> ast.stmt:
    """The one after the docstring, if there is one."""
    return next((statement for statement in function.body if not is_docstring(statement)), function.body[0])


@lru_cache(maxsize=256)
def names_read(node: ast.AST) -> Counter[str]:
    """How often each name is read anywhere under a node."""
    return Counter(name.id for name in ast.walk(node) if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Load))


@lru_cache(maxsize=256)
def names_bound(node: ast.AST) -> tuple[str, ...]:
    """The names that are bound anywhere under a node, other than by an import."""
    inner = (child for child in ast.walk(node) if child is not node and not isinstance(child, ast.alias))
    return tuple(dict.fromkeys(filter(None, map(bound_name, inner))))
