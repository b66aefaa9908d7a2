"""Drops the import of a name or module that the change removed, where nothing uses it."""

import ast
import posixpath
from collections.abc import Iterator

from heal_action.analysis.changes.records import ModuleMoved, Replaced
from heal_action.analysis.imports import ImportStatement
from heal_action.analysis.inference import Module
from heal_action.analysis.module_paths import child
from heal_action.analysis.references import Form, is_used_by_others, module_references, uses_of_import
from heal_action.analysis.scopes import scopes_of
from heal_action.edits.definitions import remove_export
from heal_action.edits.imports import remove_import
from heal_action.project.source import Source
from heal_action.repair import Basis, Confidence, Context, Evidence, Finding, Kind, Repair, Tier, repairer
from heal_action.repair.support.names.missing import causes, missing_in
from heal_action.repair.support.names.queries import changes, codebase, may_repair, parsed, quoted, symbols
from heal_action.repair.support.needed_imports import is_in_comment_or_doctest

_STALE = (Kind.STALE_REFERENCE, Kind.MISSING_MODULE, Kind.UNDEFINED_NAME)


@repairer("names.dead-import", tier=Tier.CHANGE, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    if not (dead := _unused(finding, context)):
        return
    source, statement, aliases = dead
    uses = [use for alias in aliases for use in uses_of_import(symbols(context), source, alias)]
    edits = (*remove_import(source, statement, *aliases), *(remove_export(source, use.node) for use in uses))
    reason = "The change removed it, and nothing here uses it."
    # A module that is imported and never named may be there for what loading it does.
    is_whole = isinstance(statement, ast.Import) or not missing_in(finding, context)
    evidence = Evidence(Basis.REMOVAL).with_caveat("loading the module may have mattered", when=is_whole)
    evidence = evidence.with_doubt("what was removed may be needed yet", when=_is_unsettled(finding, context))
    is_marked = any(_is_marked(source, statement, alias) for alias in aliases) and not _is_package(source)
    evidence = evidence.with_doubt("the import is marked as needed", when=is_marked)
    yield Repair(f"Drop the import of {quoted(alias.name for alias in aliases)}", reason, evidence, edits)


def _unused(finding: Finding, context: Context) -> tuple[Source, ImportStatement, list[ast.alias]] | None:
    source = parsed(context, finding.path) if may_repair(finding, context) else None
    statement, aliases = _dead(finding, context, source) if source else (None, [])
    if source and statement and all(alias.name != "*" and _is_unused(context, source, alias) for alias in aliases):
        return source, statement, aliases
    return None


def _is_unsettled(finding: Finding, context: Context) -> bool:
    """While other code needs it, the author may put it back or name a successor, and an export must outlast that."""
    name = _leaf(finding)
    moves = (change for change in changes(context).modules if isinstance(change, ModuleMoved))
    if any(posixpath.basename(move.old) == name for move in moves):
        return True
    others = (other for other in context.diagnosis.static if _leaf(other) == name and other.kind in _STALE)
    return any(not _unused(other, context) for other in others)


def _leaf(finding: Finding) -> str:
    return finding.name.rpartition(".")[2]


def _dead(finding: Finding, context: Context, source: Source) -> tuple[ImportStatement | None, list[ast.alias]]:
    before, now = codebase(context).before, symbols(context)
    missing = missing_in(finding, context)
    if missing and isinstance(missing.reference.parent, ast.ImportFrom) and missing.source is source:
        owner, statement = missing.reference.owner, missing.reference.parent
        found = causes(context, missing)
        was_a_module = isinstance(owner, Module) and before.layout.exists(child(owner.stem, missing.name))
        aliases = [alias for alias in statement.names if alias is missing.reference.node]
        is_exported = _is_package(source) or any(uses_of_import(now, source, alias) for alias in aliases)
        is_replaced = any(
            isinstance(change, Replaced) and (is_exported or change.confidence is not Confidence.GUESS)
            for change in found
        )
        if was_a_module or (found and not is_replaced):
            return statement, aliases
    elif finding.kind is Kind.MISSING_MODULE:
        for use in module_references(source):
            stem = now.locate(source.path, use.module) if use.statement.lineno == finding.line else None
            if stem and before.layout.exists(stem) and not now.layout.exists(stem) and (use.names or use.alias):
                return use.statement, [use.alias] if use.alias else use.statement.names
    return None, []


def _is_package(source: Source) -> bool:
    return source.path.endswith("__init__.py")


def _is_marked(source: Source, statement: ImportStatement, alias: ast.alias) -> bool:
    """In one of the ways that tell a linter that it is needed."""
    return alias.asname == alias.name or any("noqa" in source.line(node.lineno) for node in (statement, alias))


def _is_unused(context: Context, source: Source, alias: ast.alias) -> bool:
    """An entry in `__all__` does not count as a use, and is removed too."""
    scopes, name = scopes_of(source), alias.asname or alias.name.partition(".")[0]
    is_read = scopes.reads(scopes.binder(alias, name), name)
    is_fixture = any(parameter.arg == name for parameter in scopes.all(ast.arg))
    is_quoted = any(use.form is not Form.EXPORT for use in uses_of_import(symbols(context), source, alias))
    is_quoted = is_quoted or is_in_comment_or_doctest(source, name)
    return not (is_read or is_fixture or is_quoted or is_used_by_others(codebase(context), source, name))
