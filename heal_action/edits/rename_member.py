"""The edits that carry the rename of a method or attribute through to every user."""

import ast
from collections.abc import Iterator

from heal_action.analysis.changes.lost_uses import MemberUses
from heal_action.analysis.changes.records import Replaced
from heal_action.analysis.codebase import Codebase
from heal_action.analysis.inference import Class
from heal_action.analysis.scopes import scopes_of
from heal_action.core.records import Edit
from heal_action.edits import rebinding
from heal_action.edits.definitions import rename_nodes
from heal_action.project.source import Source


def member_edits(codebase: Codebase, uses: MemberUses, change: Replaced) -> tuple[list[Edit], list[Edit]]:
    """Those for the uses that are tied to the class, and those for uses that only have the name."""
    old, new = change.name, change.new_name
    resolved: list[Edit] = []
    by_name: list[Edit] = []
    for source in codebase.editable([old]):
        for reference in uses.references_in(source):
            if not rebinding.is_meant_as_written(codebase.project, reference):
                (resolved if uses.is_resolved(reference) else by_name).append(reference.renamed(new))
        resolved += rename_nodes(source, _overrides(uses, source, old), old, new)
        if ">>>" in source.text and uses.is_unique:
            resolved += (edit for edit in rebinding.in_doctests(source, old, new) if source.text[edit.start - 1] == ".")
    return [*resolved, *rebinding.in_stub(codebase, change)], by_name


def _overrides(uses: MemberUses, source: Source, name: str) -> Iterator[ast.AST]:
    scopes = scopes_of(source)
    for node in scopes.all(ast.ClassDef):
        if name in scopes.bindings(node) and uses.is_affected(Class(source, node)):
            yield from scopes.bindings(node)[name]
            yield from scopes.reads(node, name)
