"""Cuts out the functions that a guess edits, so that a trial need compile and swap only those."""

import ast
import warnings
from collections.abc import Mapping, Sequence

from heal_action.core.records import Edit
from heal_action.project.source import Source
from heal_action.search.outline import Function, lines_of, outline


def compiles(text: str) -> bool:
    with warnings.catch_warnings(action="ignore"):
        try:
            compile(text, "<guess>", "exec", dont_inherit=True)
        except (SyntaxError, ValueError, RecursionError):
            return False
    return True


def edited_functions(sources: Mapping[str, Source], edits: Sequence[Edit]) -> list[tuple[str, str, str]] | None:
    """Each edited function's path, old text and new text; None if an edit lies outside the bodies of functions."""
    homes: dict[tuple[str, Function], list[Edit]] = {}
    for edit in edits:
        source = sources[edit.path]
        line, column = source.position(edit.start)
        # A line that is added at a function's end starts after it.
        appended = not column and edit.start == edit.end and edit.text[:1].isspace()
        around = map(outline(source).function_at, [line - 1, line] if appended else [line])
        function = next((each for each in around if each and _holds(source, each, edit)), None)
        if not function:
            return None
        homes.setdefault((edit.path, function), []).append(edit)
    return [(path, *_texts(sources[path], function, inside)) for (path, function), inside in homes.items()]


def _holds(source: Source, function: Function, edit: Edit) -> bool:
    body = source.offset(function.body[0].lineno)
    return source.start(function) < body <= edit.start and edit.end <= source.offset(lines_of(function)[-1] + 1)


def _texts(source: Source, function: Function, edits: list[Edit]) -> tuple[str, str]:
    """The function on its own lines, under just enough of its surroundings to compile as it did."""
    file, lines = outline(source), lines_of(function)
    above = [""] * (lines[0] - 1)
    if any(isinstance(each, ast.ImportFrom) and each.module == "__future__" for each in file.tree.body):
        above[0] = "from __future__ import annotations"
    for each in file.ancestors(function):
        if isinstance(each, ast.stmt) and not source.segment(each).startswith("elif"):
            above[each.lineno - 1] = file.indent(each) + (
                f"class {each.name}:" if isinstance(each, ast.ClassDef) else "if __name__:"
            )
    start = source.offset(lines[0])
    old = new = source.text[start : source.offset(lines[-1] + 1)]
    for edit in sorted(edits, reverse=True):
        new = new[: edit.start - start] + edit.text + new[edit.end - start :]
    heading = "".join(f"{line}\n" for line in above)
    return heading + old, heading + new
