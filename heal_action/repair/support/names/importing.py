"""Writes an import of one of the project's modules as a given file would, and where it closes no cycle."""

import ast
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from heal_action.analysis.import_cycles import first_cycle
from heal_action.analysis.imports import Import, origin
from heal_action.analysis.inference import Symbols
from heal_action.analysis.module_paths import child, parent, relative_name, stem_of
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import Function
from heal_action.core.records import Edit
from heal_action.diagnose.context import Context
from heal_action.edits.imports import add_imports
from heal_action.project.source import Source
from heal_action.repair.support.names.evidence import states, symbols

SIBLINGS_ASKED = 8


class Target(NamedTuple):
    """An import, apart from the file that makes it."""

    spelt: Import
    """For a `from` import of the project's own, the module is left empty."""
    stem: str | None = None


def target_of(now: Symbols, importer: str, found: Import) -> Target:
    stem = now.locate(importer, found.module)
    return Target(found._replace(module="") if stem is not None and found.name else found, stem)


def as_written_in(context: Context, source: Source, target: Target) -> Import | None:
    """None if the file cannot reach the module."""
    if target.stem is None:
        return target.spelt
    if not target.spelt.name:
        return target.spelt if symbols(context).locate(source.path, target.spelt.module) == target.stem else None
    module = module_name(context, source, target.stem)
    return target.spelt._replace(module=module) if module else None


def module_name(context: Context, source: Source, stem: str) -> str | None:
    now = symbols(context)
    for statement in scopes_of(source).all(ast.ImportFrom):
        if now.locate(source.path, origin(statement)) == stem:
            return origin(statement)
    absolute, package = now.layout.name(source.path, stem), now.layout.top_package(source.path)
    is_within = package is not None and package == now.layout.top_package(f"{stem}/")
    return (
        relative_name(source.path, stem) if is_within and (not absolute or _is_relative(context, source)) else absolute
    )


def _is_relative(context: Context, source: Source) -> bool:
    """Whether the file, or else the files beside it, import their package's modules with dots."""
    now, folder = symbols(context), parent(source.path)
    siblings = (now.source(child(folder, name)) for name in sorted(now.layout.children(folder))[:SIBLINGS_ASKED])
    for group in ([source], [states(context).earlier(source)], siblings, [now.source(folder)]):
        levels = [
            bool(statement.level)
            for each in filter(None, group)
            for statement in scopes_of(each).all(ast.ImportFrom)
            if now.locate(each.path, origin(statement)) is not None
        ]
        if levels:
            return sum(levels) * 2 > len(levels)
    return False


def at_top(context: Context, source: Source, imports: Iterable[Import], used_at: int | None) -> tuple[Edit, ...]:
    return add_imports(source, imports, used_at=used_at, own=symbols(context).layout.top_names)


def closes_cycle(context: Context, source: Source, imports: Iterable[Import], edits: Sequence[Edit]) -> bool:
    now = symbols(context)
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
    edits = [at_head(source, function, imports) for function in dict.fromkeys(each[0] for each in functions)]
    return tuple(filter(None, edits)) if all(edits) else ()


def at_head(source: Source, function: Function, imports: Iterable[object]) -> Edit | None:
    """None for a function that is written on one line."""
    has_docstring = ast.get_docstring(function, clean=False) is not None
    first = function.body[min(has_docstring, len(function.body) - 1)]
    indent = source.text[source.offset(first.lineno) : source.start(first)]
    if indent.strip():
        return None
    line = min(node.lineno for node in (first, *getattr(first, "decorator_list", ())))
    while (
        source.line(line - 1).lstrip().startswith("#") and line - 1 > (function.body[0].end_lineno or 0) * has_docstring
    ):
        line -= 1
    gap = "" if isinstance(first, ast.Import | ast.ImportFrom) else "\n"
    return source.insert(source.offset(line), "".join(f"{indent}{each}\n" for each in imports) + gap)
