"""Sorts out a module and its member of the same name, such as `datetime` and `datetime.datetime`."""

import ast
from collections.abc import Iterator

from heal_action.analysis.imports import Import
from heal_action.analysis.scopes import scopes_of
from heal_action.core.records import Confidence, Edit, Finding, Repair
from heal_action.diagnose.context import Context
from heal_action.project.source import Source
from heal_action.repair import repairer
from heal_action.repair.support.names import importing
from heal_action.repair.support.names.evidence import may_repair, nodes_at, parsed, symbols


@repairer("names.module-or-member", mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    is_called = finding.code == "TypeError" and "'module' object is not callable" in finding.message
    source = parsed(context, finding.path) if is_called or finding.code == "AttributeError" else None
    if not source or not may_repair(finding, context):
        return
    for use in nodes_at(source, finding.line, ast.Name):
        imported = _import_of(source, use)
        is_foreign = imported and symbols(context).locate(source.path, use.id) is None
        if imported and is_foreign and _asked(source, use) == ("()" if is_called else finding.name):
            yield from (_member_for_module if imported.name else _module_for_member)(context, source, use)


def _import_of(source: Source, use: ast.Name) -> Import | None:
    """`import name` or `from name import name`."""
    scopes = scopes_of(source)
    match scopes.bindings(scopes.binder(use, use.id)).get(use.id):
        case [ast.alias(asname=None) as alias] if isinstance(
            line := scopes.parents[alias], ast.Import | ast.ImportFrom
        ):
            found = Import.of(line, alias)
            return found if found.module == use.id else None
    return None


def _asked(source: Source, use: ast.Name) -> str:
    parent = scopes_of(source).parents[use]
    return parent.attr if isinstance(parent, ast.Attribute) else "()" if getattr(parent, "func", None) is use else ""


def _alike(source: Source, use: ast.Name) -> list[ast.Name]:
    scopes = scopes_of(source)
    uses = scopes.reads(scopes.binder(use, use.id), use.id)
    return [each for each in uses if _asked(source, each) == _asked(source, use)]


def _offers(context: Context, module: str, name: str, attribute: str = "") -> bool:
    question = {"imports": [(module, name)], "uses": [((attribute,), None)] if attribute else []}
    return bool(context.session.interpreter.ask("exporters", question))


def _module_for_member(context: Context, source: Source, use: ast.Name) -> Iterator[Repair]:
    name, asked = use.id, _asked(source, use)
    if _offers(context, name, name, "__call__" if asked == "()" else asked):
        edits = tuple(source.replace(each, f"{name}.{name}") for each in _alike(source, use))
        reason = f"`{name}` is the module here, and its member `{name}` has what is asked for."
        yield Repair(f"Change `{name}` to `{name}.{name}`", reason, Confidence.SURE, edits)


def _member_for_module(context: Context, source: Source, use: ast.Name) -> Iterator[Repair]:
    name, asked, scopes = use.id, _asked(source, use), scopes_of(source)
    uses = [each for each in map(scopes.parents.get, _alike(source, use)) if isinstance(each, ast.Attribute)]
    is_taken = asked != name and any(scopes.binder(each, asked) for each in uses)
    if uses and not is_taken and _offers(context, name, asked):
        edits: list[Edit] = [source.replace(each, asked) for each in uses]
        edits += importing.at_top(context, source, [Import(name, asked)], use.lineno) if asked != name else ()
        reason = f"`{name}` is the module's member here, and it is the module that has `{asked}`."
        yield Repair(f"Change `{name}.{asked}` to `{asked}`", reason, Confidence.SURE, tuple(edits))
