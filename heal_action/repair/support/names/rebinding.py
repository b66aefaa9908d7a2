"""Edits that point an import, and the code that uses it, at a new name or a new module."""

import ast
import re
from collections.abc import Iterator

from heal_action.analysis.imports import Import, origin
from heal_action.analysis.inference import Module
from heal_action.analysis.module_paths import stem_of
from heal_action.analysis.references import Form, Reference, references
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import last_name
from heal_action.core.records import Edit
from heal_action.diagnose.context import Context
from heal_action.edits.imports import remove_import
from heal_action.project.diffs import edits_between
from heal_action.project.source import Source
from heal_action.repair.support.names.evidence import states, symbols
from heal_action.repair.support.names.importing import at_top

_PACKAGING = ("pyproject.toml", "setup.cfg")


def uses_of(context: Context, source: Source, alias: ast.alias) -> list[Reference]:
    """The reads of the name that an import binds, and its entry in `__all__`."""
    scopes, name = scopes_of(source), alias.asname or alias.name.partition(".")[0]
    if (scope := scopes.binder(alias, name)) is not scopes.tree:
        reads = scopes.reads(scope, name)
        return [Reference(source, node, Form.GLOBAL, name, source.start(node), None) for node in reads]
    found = references(symbols(context), source, lambda word, _: word == name)
    return [each for each in found if each.form in (Form.GLOBAL, Form.EXPORT)]


def is_passed_on(context: Context, source: Source, name: str) -> bool:
    """Whether another file gets a name from this one."""
    others = (each for each in states(context).mentioning([name]) if each is not source)
    found = (each for other in others for each in references(symbols(context), other, lambda word, _: word == name))
    return any(each.owner == Module(stem_of(source.path)) for each in found)


def keeps_its_name(context: Context, source: Source, alias: ast.alias, new: str) -> bool:
    """Whether the file must go on calling the thing as it did, by means of `as`."""
    scopes = scopes_of(source)
    if alias.asname not in (None, alias.name):
        return True
    own = scopes.bindings(scopes.binder(alias, alias.name)).get(alias.name, ())
    places = [alias, *(use.node for use in uses_of(context, source, alias))]
    rivals = [node for place in places if (at := scopes.binder(place, new)) for node in scopes.bindings(at)[new]]
    is_taken = new != alias.name and not all(_is_twin(source, node, alias) for node in rivals)
    return is_taken or not all(isinstance(node, ast.alias) for node in own)


def _is_twin(source: Source, node: ast.AST, alias: ast.alias) -> bool:
    """An import from the same module."""
    first, second = (scopes_of(source).parents[each] for each in (node, alias))
    return isinstance(first, ast.ImportFrom) and isinstance(second, ast.ImportFrom) and origin(first) == origin(second)


def rebind(context: Context, source: Source, alias: ast.alias, new: str, module: str | None = None) -> Iterator[Edit]:
    """`from m import old` becomes `from module import new`."""
    scopes = scopes_of(source)
    statement = scopes.parents[alias]
    assert isinstance(statement, ast.ImportFrom)
    local = alias.asname or alias.name
    if not keeps_its_name(context, source, alias, new):
        yield from (use.renamed(new) for use in uses_of(context, source, alias) if new != local)
        local = new
    wanted = Import(module or origin(statement), new, local if local != new or alias.asname == alias.name else None)
    if wanted.module != origin(statement):
        yield from _rehome(context, source, statement, alias, wanted)
    elif local == new and new in scopes.bindings(scopes.home(alias)):
        yield from remove_import(source, statement, alias)
    else:
        yield source.replace(alias, wanted.clause)


def _rehome(
    context: Context, source: Source, statement: ast.ImportFrom, alias: ast.alias, wanted: Import
) -> Iterator[Edit]:
    scopes = scopes_of(source)
    is_at_top = scopes.parents[statement] is scopes.tree
    can_join = is_at_top and any(origin(each) == wanted.module for each in scopes.all(ast.ImportFrom))
    if len(statement.names) == 1 and not can_join:
        yield source.replace(statement, str(wanted))
        return
    without = source.edited(remove_import(source, statement, alias))
    if is_at_top and (
        added := at_top(context, without, [wanted], (statement.end_lineno or 0) + 2 if not can_join else None)
    ):
        yield from edits_between(source, without.edited(added).text)
        return
    yield from remove_import(source, statement, alias)
    lead = source.text[source.offset(statement.lineno) : source.start(statement)]
    if not is_at_top:
        yield source.insert(source.start(statement), f"{wanted}; " if lead.strip() else f"{wanted}\n{lead}")


def in_doctests(source: Source, old: str, new: str) -> Iterator[Edit]:
    for line in re.finditer(r"^[ \t]*(?:>>>|\.\.\.) .*", source.text, re.MULTILINE):
        for word in re.finditer(rf"""(?<![\w"']){re.escape(old)}(?![\w"'])""", line[0]):
            yield Edit(source.path, line.start() + word.start(), line.start() + word.end(), new)


def in_entry_points(context: Context, old: str, new: str) -> Iterator[Edit]:
    """`old` is a module and ends with a colon, or is a whole `module:name`."""
    for path in _PACKAGING:
        source = context.project.readable(path) if path in context.project.files else None
        ending = "" if old.endswith(":") else r"(?!\w)"
        for found in re.finditer(rf"""= *["']?({re.escape(old)}){ending}""", source.text) if source else ():
            yield Edit(path, *found.span(1), new)


def is_compared(source: Source, text: ast.AST) -> bool:
    """Such a string is an expected value, or recognises an old name in stored data, as often as it is a reference."""
    scopes = scopes_of(source)
    is_key = text in getattr(scopes.parents[text], "keys", ())
    around = scopes.ancestors(text)
    return is_key or any(isinstance(n, ast.Assert | ast.Compare) or last_name(n).startswith("assert") for n in around)


def is_meant_as_written(context: Context, reference: Reference) -> bool:
    """A check that the old name is gone, a fallback for it, or a value that a test expects."""
    source = reference.source
    if reference.form is Form.TARGET and not reference.is_needed and is_compared(source, reference.node):
        return True
    is_store = isinstance(getattr(reference.node, "ctx", None), ast.Store)
    is_optional = not reference.is_needed and not is_store and reference.form is not Form.TARGET
    return is_optional and reference.line in context.project.changed_lines(source.path)
