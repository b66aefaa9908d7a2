"""Defers a top-level import: into the functions that use it, under `if TYPE_CHECKING`, or both."""

import ast
from itertools import takewhile

from heal_action.analysis.codebase import Codebase
from heal_action.analysis.import_cycles import postpones_annotations
from heal_action.analysis.imports import Import, ImportStatement
from heal_action.analysis.references import Form, is_used_by_others, uses_of_import
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import Function, is_type_checking
from heal_action.core.records import Edit
from heal_action.edits import project_imports
from heal_action.edits.imports import import_lines, remove_statement
from heal_action.project.source import Source


def defer_import(codebase: Codebase, source: Source, statement: ImportStatement) -> tuple[Source, bool] | None:
    """The edited file, and whether only annotations use the import.

    None if the module needs one of the names while it loads, or another file imports it from here.
    """
    scopes = scopes_of(source)
    if scopes.parents[statement] is not scopes.tree:
        return None
    in_functions: dict[Function, dict[Import, None]] = {}
    for_types: dict[Import, None] = {}
    annotations: dict[ast.AST, None] = {}
    for alias in statement.names:
        wanted = Import.of(statement, alias)
        uses = uses_of_import(codebase.now, source, alias)
        if not uses or is_used_by_others(codebase, source, wanted.bound):
            return None
        for use in uses:
            if annotation := scopes.annotation_around(use.node):
                for_types[wanted] = annotations[annotation] = None
            elif use.form is Form.GLOBAL and (around := scopes.functions_around(use.node)):
                in_functions.setdefault(around[-1], {})[wanted] = None
            else:
                return None
    heads = [
        project_imports.at_head(source, function, import_lines(wanted)) for function, wanted in in_functions.items()
    ]
    quotes = [in_quotes(source, node) for node in annotations if is_evaluated(source, node)]
    if not all(heads) or not all(quotes):
        return None
    result = source.edited([remove_statement(source, statement), *filter(None, [*heads, *quotes])])
    if for_types:
        result = _under_type_checking(codebase, result, import_lines(for_types))
    return result, not in_functions


def is_evaluated(source: Source, annotation: ast.AST) -> bool:
    scopes = scopes_of(source)
    is_of_a_local = isinstance(scopes.parents[annotation], ast.AnnAssign) and scopes.functions_around(annotation)
    return not (postpones_annotations(source) or is_of_a_local or isinstance(annotation, ast.Constant))


def in_quotes(source: Source, annotation: ast.AST) -> Edit | None:
    assert isinstance(annotation, ast.expr)
    text = source.segment(annotation)
    marks = sorted("\"'", key=lambda mark: -source.text.replace('"""', "").count(mark))
    mark = next((mark for mark in marks if mark not in text), None)
    return source.replace(annotation, f"{mark}{text}{mark}") if mark and "\n" not in text else None


def _under_type_checking(codebase: Codebase, source: Source, lines: list[str]) -> Source:
    if guard := next(filter(is_type_checking, scopes_of(source).tree.body), None):
        last = getattr(guard, "body", [guard])[-1]
        indent = source.line(last.lineno)[: last.col_offset]
        text = "".join(f"{indent}{line}\n" for line in lines)
        return source.edited([source.insert(source.offset((last.end_lineno or 0) + 1), text)])
    source = source.edited(project_imports.at_top(codebase, source, [Import("typing", "TYPE_CHECKING")], None))
    body = scopes_of(source).tree.body
    flag = scopes_of(source).parents[scopes_of(source).bindings()["TYPE_CHECKING"][0]]
    rest = body[body.index(flag) :] if isinstance(flag, ast.stmt) and flag in body else body
    last = list(takewhile(lambda node: isinstance(node, ImportStatement), rest))[-1]
    indent = "\t" if "\n\t" in source.text else "    "
    text = "\nif TYPE_CHECKING:\n" + "".join(f"{indent}{line}\n" for line in lines)
    return source.edited([source.insert(source.offset((last.end_lineno or 0) + 1), text)])
