"""Edits that point an import, and the code, doctests and entry points that use it, at a new name or module."""

import ast
import builtins
import re
from collections.abc import Iterator

from heal_action.analysis.changes.records import Replaced
from heal_action.analysis.codebase import Codebase
from heal_action.analysis.entry_points import entry_points
from heal_action.analysis.guarded import is_compared
from heal_action.analysis.imports import Import, origin
from heal_action.analysis.references import Form, Reference, uses_of_import
from heal_action.analysis.scopes import scopes_of
from heal_action.core.records import Edit
from heal_action.edits.definitions import rename_nodes
from heal_action.edits.imports import remove_import
from heal_action.edits.project_imports import at_top
from heal_action.project.diffs import edits_between
from heal_action.project.project import Project
from heal_action.project.source import Source


def needs_alias(codebase: Codebase, source: Source, alias: ast.alias, new: str) -> bool:
    """Whether the file must keep its local name, with `as`, when the imported name becomes `new`."""
    scopes = scopes_of(source)
    if alias.asname not in (None, alias.name):
        return True
    own = scopes.bindings(scopes.binder(alias, alias.name)).get(alias.name, ())
    places = [alias, *(use.node for use in uses_of_import(codebase.now, source, alias))]
    others = [node for place in places if (at := scopes.binder(place, new)) for node in scopes.bindings(at)[new]]
    is_taken = new != alias.name and not all(_is_from_same_module(source, node, alias) for node in others)
    hides_builtin = new != alias.name and hasattr(builtins, new) and bool(scopes.reads(None, new))
    return is_taken or hides_builtin or not all(isinstance(node, ast.alias) for node in own)


def _is_from_same_module(source: Source, node: ast.AST, alias: ast.alias) -> bool:
    first, second = (scopes_of(source).parents[binding] for binding in (node, alias))
    return isinstance(first, ast.ImportFrom) and isinstance(second, ast.ImportFrom) and origin(first) == origin(second)


def rebind(codebase: Codebase, source: Source, alias: ast.alias, new: str, module: str | None = None) -> Iterator[Edit]:
    """`from m import old` becomes `from module import new`."""
    scopes = scopes_of(source)
    statement = scopes.parents[alias]
    assert isinstance(statement, ast.ImportFrom)
    local = alias.asname or alias.name
    if not needs_alias(codebase, source, alias, new):
        yield from (use.renamed(new) for use in uses_of_import(codebase.now, source, alias) if new != local)
        local = new
    wanted = Import(module or origin(statement), new, local if local != new or alias.asname == alias.name else None)
    if wanted.module != origin(statement):
        yield from _change_module(codebase, source, statement, alias, wanted)
    elif local == new and new in scopes.bindings(scopes.home(alias)):
        yield from remove_import(source, statement, alias)
    else:
        yield source.replace(alias, wanted.clause)


def _change_module(
    codebase: Codebase, source: Source, statement: ast.ImportFrom, alias: ast.alias, wanted: Import
) -> Iterator[Edit]:
    scopes = scopes_of(source)
    is_at_top = scopes.parents[statement] is scopes.tree
    can_join = is_at_top and any(origin(other) == wanted.module for other in scopes.all(ast.ImportFrom))
    if len(statement.names) == 1 and not can_join:
        yield source.replace(statement, str(wanted))
        return
    without = source.edited(remove_import(source, statement, alias))
    used_at = None if can_join else (statement.end_lineno or 0) + 2
    if is_at_top and (added := at_top(codebase, without, [wanted], used_at)):
        yield from edits_between(source, without.edited(added).text)
        return
    yield from remove_import(source, statement, alias)
    lead = source.text[source.offset(statement.lineno) : source.start(statement)]
    if not is_at_top:
        yield source.insert(source.start(statement), f"{wanted}; " if lead.strip() else f"{wanted}\n{lead}")


def is_meant_as_written(project: Project, reference: Reference) -> bool:
    """Whether a rename must skip it: a check that the old name is gone, a fallback, or a value that a test expects."""
    source = reference.source
    if reference.form is Form.TARGET and not reference.is_needed and is_compared(source, reference.node):
        return True
    is_store = isinstance(getattr(reference.node, "ctx", None), ast.Store)
    is_optional = not reference.is_needed and not is_store and reference.form is not Form.TARGET
    return is_optional and reference.line in project.changed_lines(source.path)


def in_doctests(source: Source, old: str, new: str) -> Iterator[Edit]:
    for line in re.finditer(r"^[ \t]*(?:>>>|\.\.\.) .*", source.text, re.MULTILINE):
        for word in re.finditer(rf"""(?<![\w"']){re.escape(old)}(?![\w"'])""", line[0]):
            yield Edit(source.path, line.start() + word.start(), line.start() + word.end(), new)


def in_entry_points(project: Project, old: str, new: str) -> Iterator[Edit]:
    return (Edit(source.path, start, start + len(old), new) for source, start in entry_points(project, old))


def in_stub(codebase: Codebase, change: Replaced) -> list[Edit]:
    """Renames the definition in the module's `.pyi` file."""
    path = change.destination.source.path
    stub = codebase.project.readable(f"{path}i") if codebase.now.layout.has_stub(path) else None
    if not stub or change.destination != change.new:
        return []
    scopes = scopes_of(stub)
    homes = (home for home in (scopes.tree, *scopes.all(ast.ClassDef)) if change.new_name not in scopes.bindings(home))
    own = (home for home in homes if scopes.qualified(home) == change.destination.qualified)
    nodes = [node for home in own for node in scopes.bindings(home).get(change.name, ())]
    return rename_nodes(stub, nodes, change.name, change.new_name)
