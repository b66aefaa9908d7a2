"""What a mutant would take away from the author's change, whatever the tests say."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from heal_action.analysis.changes.change_set import changes_of
from heal_action.analysis.changes.records import Replaced
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.spelling import distance
from heal_action.analysis.syntax_tree import Function, is_docstring
from heal_action.project.project import Project
from heal_action.project.source import Source
from heal_action.search.lookups import definitions, function_at, names_bound, names_read
from heal_action.search.mutant import Mutant, edited_sources, words
from heal_action.search.reverts import is_leftover
from heal_action.search.suspect_change import SuspectChange

_STRAY_TOKENS = (["not"], ["(", ")"], ["*"], ["**"])
_OFF_BY_ONE = (["+", "1"], ["-", "1"])


def lost_work(project: Project, change: SuspectChange, mutant: Mutant) -> Iterator[str]:
    edited = edited_sources(project, mutant.edits)
    versions = ((edited.get(path) or project.source(path), change.before[path]) for path in change.code)
    if not edited.keys().isdisjoint(change.code) and all(_behaviour(new) == _behaviour(old) for new, old in versions):
        yield "it would undo the whole change"
    if any(_unreachable(new) > _unreachable(project.source(path)) for path, new in edited.items()):
        yield "it would leave code that never runs"
    if mutant.kind == "revert":
        yield from _lost_by_revert(project, change, mutant, edited[mutant.path])
    elif name := _left_unused(project.source(mutant.path), edited.get(mutant.path), mutant.line):
        yield f"it would leave `{name}` unused"


def _left_unused(source: Source, result: Source | None, line: int) -> str | None:
    """A variable or parameter whose last use the mutant takes away."""
    before, after = function_at(source, line), function_at(result, line) if result else None
    if not before or not after or before.name != after.name:
        return None
    lost = (name for name in names_bound(after) if names_read(before)[name] and not names_read(after)[name])
    return next((name for name in lost if name not in ("self", "cls")), None)


def changed_tokens(project: Project, mutant: Mutant) -> tuple[list[str], list[str]]:
    """The tokens that a mutant removes, and those that it puts in."""
    removed = [word for edit in mutant.edits for word in words(project.source(edit.path).text[edit.start : edit.end])]
    return removed, [word for edit in mutant.edits for word in words(edit.text)]


def is_subsequence(few: Sequence[str], many: Sequence[str]) -> bool:
    remaining = iter(many)
    return all(word in remaining for word in few)


def _lost_by_revert(project: Project, change: SuspectChange, mutant: Mutant, result: Source) -> Iterator[str]:
    source = project.source(mutant.path)
    removed, added = changed_tokens(project, mutant)
    extra = list((Counter(removed) - Counter(added)).elements())
    if _signatures(source) != _signatures(result):
        yield "it would revert a definition or a signature"
    if _undoes_a_rename(project, removed, added):
        yield "it would undo a rename"
    if "NotImplementedError" in added or (added in (["pass"], [".", ".", "."]) and removed):
        yield "it would put a placeholder back"
    statement = scopes_of(source).statements.get(mutant.line)
    is_stray = (
        extra in _STRAY_TOKENS
        or (extra in _OFF_BY_ONE and re.search(r"\b(range|len)\(|\w\[", source.line(mutant.line)))
        or (statement and words(source.segment(statement)) == removed and is_leftover(source, statement))
    )
    if extra and is_subsequence(added, removed) and not is_stray:
        yield "it would delete behaviour that the change added"
    for name in sorted((_names(result) - _names(change.before.get(mutant.path) or source)).intersection(extra)):
        if not names_read(scopes_of(result).tree)[name]:
            yield f"it would leave the change's `{name}` unused"


def _undoes_a_rename(project: Project, removed: list[str], added: list[str]) -> bool:
    """Unless the new name is the old one misspelt."""
    found = (change for name in set(added) - set(removed) for change in changes_of(project).of_name(name))
    renames = (change for change in found if isinstance(change, Replaced) and not change.is_import)
    shared = (change for change in renames if change.is_global or change.owner)
    return any(change.new_name in removed and not distance(change.new_name, change.name) for change in shared)


def _names(source: Source) -> set[str]:
    return {*names_bound(scopes_of(source).tree), *definitions(source)}


def _unreachable(source: Source) -> int:
    scopes = scopes_of(source)
    exits = (node for node in scopes.nodes if isinstance(node, ast.Return | ast.Raise | ast.Break | ast.Continue))
    return sum(scopes.block(jump)[-1] is not jump for jump in exits)


def _signatures(source: Source) -> list[tuple[str, list[str]]]:
    defined = (node for node in scopes_of(source).nodes if isinstance(node, Function | ast.ClassDef))
    return sorted((node.name, list(names_bound(node.args)) if isinstance(node, Function) else []) for node in defined)


def _behaviour(source: Source | None) -> list[object]:
    """What a file does, without its comments, docstrings, imports and layout."""
    found: list[object] = []
    queue: list[ast.AST] = [source.tree] if source and source.tree else []
    while queue:
        node = queue.pop()
        children = [
            child
            for child in ast.iter_child_nodes(node)
            if not is_docstring(child) and not isinstance(child, ast.Import | ast.ImportFrom)
            if child is not getattr(node, "annotation", None) and child is not getattr(node, "returns", None)
        ]
        plain = [value for _, value in ast.iter_fields(node) if isinstance(value, str | bytes | int | float)]
        found.append((type(node), plain, len(children)))
        queue += children
    return found if len(found) > 1 else []
