"""Edits to definitions and calls: names, parameters, arguments, and entries in `__all__`."""

import ast
import re
from collections.abc import Iterable

from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import Function, parameters
from heal_action.core.records import Edit
from heal_action.project.source import Source


def rename_nodes(source: Source, nodes: Iterable[ast.AST], old: str, new: str) -> list[Edit]:
    """Renames what each node binds or reads. Imports and `match` patterns get no edit."""
    return [Edit(source.path, *span, new) for node in nodes if (span := _name_span(source, node, old))]


def _name_span(source: Source, node: ast.AST, name: str) -> tuple[int, int] | None:
    if not isinstance(node, ast.expr | ast.stmt | ast.arg | ast.keyword | ast.ExceptHandler):
        return None
    if isinstance(node, ast.Attribute):
        return source.end(node) - len(name), source.end(node)
    lead = r"\bas\s+" if isinstance(node, ast.ExceptHandler) else r"(?<!\w)"
    found = re.compile(rf"{lead}({re.escape(name)})(?!\w)").search(source.text, source.start(node), source.end(node))
    return found.span(1) if found else None


def add_first_parameter(source: Source, function: Function, name: str) -> Edit:
    opening = re.compile(r"def\s+\w+\s*(?:\[.*?\])?\s*\((\s*)").search(source.text, source.start(function))
    assert opening
    gap = opening[1] if "\n" in opening[1] else " "
    return source.insert(opening.end(), f"{name},{gap}" if parameters(function) else name)


def remove_first_parameter(source: Source, function: Function) -> Edit:
    first = parameters(function)[0]
    comma = re.compile(r"\s*(?:,\s*(?:/\s*,?\s*)?)?").match(source.text, source.end(first))
    assert comma
    return Edit(source.path, source.start(first), comma.end(), "")


def remove_export(source: Source, entry: ast.expr | ast.alias | ast.keyword | ast.pattern) -> Edit:
    if source.line(entry.lineno).strip().rstrip(",") == source.segment(entry):
        return source.replace_lines(entry.lineno, entry.lineno, "")
    entries = getattr(scopes_of(source).parents[entry], "elts", [entry])
    at = entries.index(entry)
    if at + 1 < len(entries):
        return Edit(source.path, source.start(entry), source.start(entries[at + 1]), "")
    # A tuple of one keeps its comma.
    is_pair = at == 1 and isinstance(scopes_of(source).parents[entry], ast.Tuple)
    end = source.end(entry) + source.text.startswith(",", source.end(entry))
    return Edit(source.path, source.end(entries[at - 1]) if at else source.start(entry), end, "," * is_pair)


def rename_keyword(source: Source, call: ast.Call, old: str, new: str) -> list[Edit]:
    return rename_nodes(source, (keyword for keyword in call.keywords if keyword.arg == old), old, new)
