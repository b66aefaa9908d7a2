"""Corrects a mix-up of a module and its member of the same name, such as `datetime` and `datetime.datetime`."""

import ast
from collections.abc import Iterator

from heal_action.analysis.imports import Import, ImportedName
from heal_action.analysis.scopes import scopes_of
from heal_action.edits import project_imports
from heal_action.project.source import Source
from heal_action.repair import Basis, Context, Edit, Evidence, Finding, Kind, Repair, repairer
from heal_action.repair.support.names.queries import codebase, may_repair, nodes_at, parsed, symbols


@repairer("names.module-or-member", mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    is_called = finding.kind is Kind.NOT_CALLABLE and finding.facts.type == "module"
    is_lookup = finding.kind is Kind.MISSING_ATTRIBUTE and finding.failure
    source = parsed(context, finding.path) if is_called or is_lookup else None
    if not source or not may_repair(finding, context):
        return
    for use in nodes_at(source, finding.line, ast.Name):
        imported = _import_of(source, use)
        is_external = imported and symbols(context).locate(source.path, use.id) is None
        if imported and is_external and _operation(source, use) == ("()" if is_called else finding.name):
            yield from (_member_for_module if imported.name else _module_for_member)(context, source, use)


def _import_of(source: Source, use: ast.Name) -> Import | None:
    """`import name` or `from name import name`."""
    match scopes_of(source).lookup_imports(use, use.id):
        case [ImportedName(statement, ast.alias(asname=None) as alias)] if Import.of(statement, alias).module == use.id:
            return Import.of(statement, alias)
    return None


def _operation(source: Source, use: ast.Name) -> str:
    """The attribute that is taken of it, or "()" for a call."""
    parent = scopes_of(source).parents[use]
    return parent.attr if isinstance(parent, ast.Attribute) else "()" if getattr(parent, "func", None) is use else ""


def _same_uses(source: Source, use: ast.Name) -> list[ast.Name]:
    scopes = scopes_of(source)
    uses = scopes.reads(scopes.binder(use, use.id), use.id)
    return [other for other in uses if _operation(source, other) == _operation(source, use)]


def _exports(context: Context, module: str, name: str, attribute: str = "") -> bool:
    question = {"imports": [(module, name)], "uses": [((attribute,), None)] if attribute else []}
    return bool(context.session.interpreter.ask("exporters", question))


def _module_for_member(context: Context, source: Source, use: ast.Name) -> Iterator[Repair]:
    name, operation = use.id, _operation(source, use)
    if _exports(context, name, name, "__call__" if operation == "()" else operation):
        edits = tuple(source.replace(other, f"{name}.{name}") for other in _same_uses(source, use))
        reason = f"`{name}` is the module here, and its member `{name}` fits this use."
        yield Repair(f"Change `{name}` to `{name}.{name}`", reason, Evidence(Basis.ONLY_FIT), edits)


def _member_for_module(context: Context, source: Source, use: ast.Name) -> Iterator[Repair]:
    name, operation, scopes = use.id, _operation(source, use), scopes_of(source)
    uses = [parent for parent in map(scopes.parents.get, _same_uses(source, use)) if isinstance(parent, ast.Attribute)]
    is_taken = operation != name and any(scopes.binder(node, operation) for node in uses)
    if uses and not is_taken and _exports(context, name, operation):
        edits: list[Edit] = [source.replace(node, operation) for node in uses]
        if operation != name:
            edits += project_imports.at_top(codebase(context), source, [Import(name, operation)], use.lineno)
        reason = f"`{name}` is the module's member here, and it is the module that has `{operation}`."
        yield Repair(f"Change `{name}.{operation}` to `{operation}`", reason, Evidence(Basis.ONLY_FIT), tuple(edits))
