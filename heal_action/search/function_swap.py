"""Cuts out the functions that a mutant edits, so that only those need be compiled and swapped in."""

import ast
import warnings
from collections.abc import Sequence

from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import Function, indentation, line_range
from heal_action.core.records import Edit
from heal_action.project.project import Project
from heal_action.project.source import Source
from heal_action.search.lookups import function_at
from heal_action.search.mutant import old_and_new_text


def compiles(text: str) -> bool:
    with warnings.catch_warnings(action="ignore"):
        try:
            compile(text, "<mutant>", "exec", dont_inherit=True)
        except (SyntaxError, ValueError, RecursionError):
            return False
    return True


def edited_functions(project: Project, edits: Sequence[Edit]) -> list[tuple[str, str, str]] | None:
    """Each edited function's path, old text and new text; None if an edit lies outside the bodies of functions."""
    by_function: dict[tuple[str, Function], list[Edit]] = {}
    for edit in edits:
        source = project.source(edit.path)
        line, column = source.position(edit.start)
        # A line that is added at a function's end starts after it.
        appended = not column and edit.start == edit.end and edit.text[:1].isspace()
        around = (function_at(source, at) for at in ([line - 1, line] if appended else [line]))
        function = next((function for function in around if function and _holds(source, function, edit)), None)
        if not function:
            return None
        by_function.setdefault((edit.path, function), []).append(edit)
    return [(path, *_texts(project.source(path), function, own)) for (path, function), own in by_function.items()]


def _holds(source: Source, function: Function, edit: Edit) -> bool:
    body = source.offset(function.body[0].lineno)
    return source.start(function) < body <= edit.start and edit.end <= source.offset(line_range(function)[-1] + 1)


def _texts(source: Source, function: Function, edits: list[Edit]) -> tuple[str, str]:
    """The function on its own lines, under just enough enclosing blocks to compile as it did."""
    scopes, lines = scopes_of(source), line_range(function)
    above = [""] * (lines[0] - 1)
    if any(isinstance(node, ast.ImportFrom) and node.module == "__future__" for node in scopes.tree.body):
        above[0] = "from __future__ import annotations"
    for outer in scopes.ancestors(function):
        if isinstance(outer, ast.stmt) and not source.segment(outer).startswith("elif"):
            header = f"class {outer.name}:" if isinstance(outer, ast.ClassDef) else "if __name__:"
            above[outer.lineno - 1] = indentation(source, outer) + header
    old, new = old_and_new_text(source, source.offset(lines[0]), source.offset(lines[-1] + 1), edits)
    heading = "".join(f"{line}\n" for line in above)
    return heading + old, heading + new
