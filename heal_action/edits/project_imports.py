"""Imports the project's own modules in a file's style, relative or absolute, and late if a cycle demands it."""

import ast
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

from heal_action.analysis.codebase import Codebase
from heal_action.analysis.import_cycles import first_cycle, postpones_annotations
from heal_action.analysis.imports import Import, ImportStatement, origin
from heal_action.analysis.inference import Symbols
from heal_action.analysis.module_paths import child, parent, relative_name, stem_of
from heal_action.analysis.references import Form, is_used_by_others, uses_of_import
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import Function, is_type_checking, line_range
from heal_action.core.records import Edit
from heal_action.edits.imports import add_imports, import_lines, remove_statement
from heal_action.project.source import Source

MAX_SIBLINGS = 8


class Target(NamedTuple):
    """What an import leads to, whichever file makes it."""

    imported: Import
    """For a `from` import of the project's own, the module is left empty."""
    stem: str | None = None
    """None for a module outside the project."""


def target_of(now: Symbols, importer: str, found: Import) -> Target:
    stem = now.locate(importer, found.module)
    return Target(found._replace(module="") if stem is not None and found.name else found, stem)


def as_written_in(codebase: Codebase, source: Source, target: Target) -> Import | None:
    """None if the file cannot reach the module."""
    if target.stem is None:
        return target.imported
    if not target.imported.name:
        return target.imported if codebase.now.locate(source.path, target.imported.module) == target.stem else None
    module = module_name(codebase, source, target.stem)
    return target.imported._replace(module=module) if module else None


def module_name(codebase: Codebase, source: Source, stem: str) -> str | None:
    """What the file would write after `from`; None if it cannot reach the module."""
    now = codebase.now
    for statement in scopes_of(source).all(ast.ImportFrom):
        if now.locate(source.path, origin(statement)) == stem:
            return origin(statement)
    absolute, package = now.layout.name(source.path, stem), now.layout.top_package(source.path)
    is_within = package is not None and package == now.layout.top_package(f"{stem}/")
    is_relative = is_within and (not absolute or _is_relative(codebase, source))
    return relative_name(source.path, stem) if is_relative else absolute


def _is_relative(codebase: Codebase, source: Source) -> bool:
    """Whether the file, or else the files beside it, import their package's modules with dots."""
    now, folder = codebase.now, parent(source.path)
    siblings = (now.source(child(folder, name)) for name in sorted(now.layout.children(folder))[:MAX_SIBLINGS])
    for group in ([source], [codebase.earlier(source)], siblings, [now.source(folder)]):
        levels = [
            bool(statement.level)
            for other in filter(None, group)
            for statement in scopes_of(other).all(ast.ImportFrom)
            if now.locate(other.path, origin(statement)) is not None
        ]
        if levels:
            return sum(levels) * 2 > len(levels)
    return False


def at_top(codebase: Codebase, source: Source, imports: Iterable[Import], used_at: int | None) -> tuple[Edit, ...]:
    return add_imports(source, imports, used_at=used_at, own=codebase.now.layout.top_names)


def closes_cycle(codebase: Codebase, source: Source, imports: Iterable[Import], edits: Sequence[Edit]) -> bool:
    now = codebase.now
    stems = [stem for wanted in imports if (stem := now.locate(source.path, wanted.module)) is not None]
    entries = [*stems, stem_of(source.path)] if stems else []
    edited = source.edited(edits)
    return any(first_cycle(now, entry, edited) and not first_cycle(now, entry) for entry in entries)


def in_functions(source: Source, imports: Sequence[Import], uses: Iterable[ast.AST]) -> tuple[Edit, ...]:
    """An import at the head of each function that uses the name. Nothing if a use is outside any function."""
    scopes = scopes_of(source)
    functions = [scopes.functions_around(use)[-1:] for use in uses]
    if not all(functions):
        return ()
    edits = [at_head(source, function, imports) for function in dict.fromkeys(around[0] for around in functions)]
    return tuple(filter(None, edits)) if all(edits) else ()


def at_head(source: Source, function: Function, imports: Iterable[Import | str]) -> Edit | None:
    """None for a function that is written on one line."""
    has_docstring = ast.get_docstring(function, clean=False) is not None
    first = function.body[min(has_docstring, len(function.body) - 1)]
    indent = source.text[source.offset(first.lineno) : source.start(first)]
    if indent.strip():
        return None
    line, docstring_end = line_range(first).start, (function.body[0].end_lineno or 0) * has_docstring
    while source.line(line - 1).lstrip().startswith("#") and line - 1 > docstring_end:
        line -= 1
    gap = "" if isinstance(first, ast.Import | ast.ImportFrom) else "\n"
    return source.insert(source.offset(line), "".join(f"{indent}{wanted}\n" for wanted in imports) + gap)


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
    heads = [at_head(source, function, import_lines(wanted)) for function, wanted in in_functions.items()]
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
    source = source.edited(at_top(codebase, source, [Import("typing", "TYPE_CHECKING")], None))
    body = scopes_of(source).tree.body
    flag = scopes_of(source).parents[scopes_of(source).bindings()["TYPE_CHECKING"][0]]
    rest = body[body.index(flag) :] if isinstance(flag, ast.stmt) and flag in body else body
    last = list(takewhile(lambda node: isinstance(node, ImportStatement), rest))[-1]
    indent = "\t" if "\n\t" in source.text else "    "
    text = "\nif TYPE_CHECKING:\n" + "".join(f"{indent}{line}\n" for line in lines)
    return source.edited([source.insert(source.offset((last.end_lineno or 0) + 1), text)])
