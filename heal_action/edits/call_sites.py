"""Edits to the arguments of a call."""

import ast

from heal_action.core.records import Edit
from heal_action.edits.definitions import rename_nodes
from heal_action.project.source import Source


def rename_keyword(source: Source, call: ast.Call, old: str, new: str) -> list[Edit]:
    return rename_nodes(source, (keyword for keyword in call.keywords if keyword.arg == old), old, new)


def remove_argument(source: Source, call: ast.Call, value: ast.expr) -> Edit:
    """Removes the positional or keyword argument that has this value, and its comma."""
    given: list[ast.expr | ast.keyword] = [*call.args, *call.keywords]
    given.sort(key=source.start)
    at = given.index(next((keyword for keyword in call.keywords if keyword.value is value), value))
    start = source.end(given[at - 1]) if at else source.start(given[at])
    end = source.start(given[1]) if not at and given[1:] else source.end(given[at])
    return Edit(source.path, start, end, "")
