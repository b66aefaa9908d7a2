"""What a guess would take away from the author's change, whatever the tests say."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from heal_action.project.project import Project
from heal_action.project.source import Source
from heal_action.search.mutant import Guess, words
from heal_action.search.outline import Function, bindings, is_docstring, outline
from heal_action.search.reverts import is_leftover
from heal_action.search.suspect_change import Change

_STRAY_TOKENS = (["not"], ["(", ")"], ["*"], ["**"])
_OFF_BY_ONE = (["+", "1"], ["-", "1"])


def losses(project: Project, change: Change, guess: Guess) -> Iterator[str]:
    edited = {edit.path: project.source(edit.path).edited(guess.edits) for edit in guess.edits}
    if _undoes_everything(project, change, edited):
        yield "it would undo the whole change"
    if any(_unreachable(new) > _unreachable(project.source(path)) for path, new in edited.items()):
        yield "it would leave code that never runs"
    if guess.kind == "reversal":
        yield from _of_a_reversal(project, change, guess, edited[guess.path])


def exchanged(project: Project, guess: Guess) -> tuple[list[str], list[str]]:
    """The tokens that a guess removes, and those that it puts in."""
    removed = [word for each in guess.edits for word in words(project.source(each.path).text[each.start : each.end])]
    return removed, [word for each in guess.edits for word in words(each.text)]


def is_within(few: Sequence[str], many: Sequence[str]) -> bool:
    """Whether `many` is `few` with more put in."""
    remaining = iter(many)
    return all(word in remaining for word in few)


def _undoes_everything(project: Project, change: Change, edited: Mapping[str, Source]) -> bool:
    return not edited.keys().isdisjoint(change.code) and all(
        _essence(edited.get(path) or project.source(path)) == _essence(change.before[path]) for path in change.code
    )


def _of_a_reversal(project: Project, change: Change, guess: Guess, result: Source) -> Iterator[str]:
    source = project.source(guess.path)
    removed, added = exchanged(project, guess)
    extra = list((Counter(removed) - Counter(added)).elements())
    if _signatures(source) != _signatures(result):
        yield "it would take back a definition or a signature"
    if "NotImplementedError" in added or (added in (["pass"], [".", ".", "."]) and removed):
        yield "it would put a placeholder back"
    statement = outline(source).statements.get(guess.line)
    is_stray = (
        extra in _STRAY_TOKENS
        or (extra in _OFF_BY_ONE and re.search(r"\b(range|len)\(|\w\[", source.line(guess.line)))
        or (statement and words(source.segment(statement)) == removed and is_leftover(source, statement))
    )
    if extra and is_within(added, removed) and not is_stray:
        yield "it would delete behaviour that the change added"
    after = outline(result)
    for name in sorted((_names(result) - _names(change.before.get(guess.path) or source)).intersection(extra)):
        if not after.reads(after.tree)[name]:
            yield f"it would leave the change's `{name}` unused"


def _names(source: Source) -> set[str]:
    return {*bindings(outline(source).tree), *outline(source).definitions}


def _unreachable(source: Source) -> int:
    file = outline(source)
    exits = (node for node in file.nodes if isinstance(node, ast.Return | ast.Raise | ast.Break | ast.Continue))
    return sum(file.block(each)[-1] is not each for each in exits)


def _signatures(source: Source) -> list[tuple[str, list[str]]]:
    definitions = (node for node in outline(source).nodes if isinstance(node, Function | ast.ClassDef))
    return sorted((each.name, list(bindings(each.args)) if isinstance(each, Function) else []) for each in definitions)


def _essence(source: Source | None) -> list[object]:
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
