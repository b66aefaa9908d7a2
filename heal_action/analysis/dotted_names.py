"""Questions about the imported and built-in names in a file, by their full dotted names."""

import ast

from heal_action.analysis.imports import ImportedName
from heal_action.analysis.references import QualifiedUse, qualified_names, qualified_uses
from heal_action.project.source import Source


def prefixes(name: str) -> list[str]:
    """`a.b.c`, `a.b` and `a`, in that order."""
    return [name.rsplit(".", cut)[0] for cut in range(name.count(".") + 1)]


def uses_of(source: Source, imported: ImportedName) -> list[QualifiedUse]:
    return [use for use in qualified_uses(source) if use.binding == imported]


def is_assigned(source: Source, name: str) -> bool:
    """Whether the file itself sets the name, as in `collections.Set = ...`."""
    nodes = (node for node, dotted in qualified_names(source).items() if dotted == name)
    return any(isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store) for node in nodes)
