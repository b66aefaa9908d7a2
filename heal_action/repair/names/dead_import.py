"""Drops the import of a name or module that the change removed, where nothing uses it."""

import ast
from collections.abc import Iterator

from heal_action.analysis.imports import ImportStatement
from heal_action.analysis.inference import Module
from heal_action.analysis.module_paths import child
from heal_action.analysis.module_uses import module_uses
from heal_action.analysis.references import Form
from heal_action.analysis.scopes import scopes_of
from heal_action.core.records import Confidence, Edit, Finding, Repair
from heal_action.diagnose.context import Context
from heal_action.diagnose.references.faults import UNKNOWN_MODULE
from heal_action.edits.imports import remove_import
from heal_action.project.source import Source
from heal_action.repair import Tier, repairer
from heal_action.repair.support.names import rebinding
from heal_action.repair.support.names.evidence import may_repair, parsed, quoted, states, symbols
from heal_action.repair.support.names.missing import causes, missing_in, succession


@repairer("names.dead-import", tier=Tier.CHANGE, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    source = parsed(context, finding.path) if may_repair(finding, context) else None
    statement, aliases = _dead(finding, context, source) if source else (None, [])
    if not source or not statement or not all(_is_unused(context, source, alias) for alias in aliases):
        return
    uses = [use for alias in aliases for use in rebinding.uses_of(context, source, alias)]
    edits = (*remove_import(source, statement, *aliases), *(_without_entry(source, use.node) for use in uses))
    reason = "The change removed it, and nothing here uses it."
    # A module that is imported and never named may be there for what loading it does.
    is_whole = isinstance(statement, ast.Import) or not missing_in(finding, context)
    sure = Confidence.LIKELY if is_whole else Confidence.SURE
    yield Repair(f"Drop the import of {quoted(alias.name for alias in aliases)}", reason, sure, edits)


def _dead(finding: Finding, context: Context, source: Source) -> tuple[ImportStatement | None, list[ast.alias]]:
    before, now = states(context).before, symbols(context)
    missing = missing_in(finding, context)
    if missing and isinstance(missing.reference.parent, ast.ImportFrom) and missing.source is source:
        owner, statement = missing.reference.owner, missing.reference.parent
        heirs = [succession(context).of(each) for each in causes(context, missing)]
        was_a_module = isinstance(owner, Module) and before.layout.exists(child(owner.stem, missing.name))
        is_exported = source.path.endswith("__init__.py")
        if was_a_module or (
            heirs and not any(h and (is_exported or h.confidence is not Confidence.GUESS) for h in heirs)
        ):
            return statement, [alias for alias in statement.names if alias is missing.reference.node]
    elif finding.code in (UNKNOWN_MODULE, "ModuleNotFoundError"):
        for use in module_uses(source):
            stem = now.locate(source.path, use.module) if use.statement.lineno == finding.line else None
            if stem and before.layout.exists(stem) and not now.layout.exists(stem) and (use.names or use.alias):
                return use.statement, [use.alias] if use.alias else use.statement.names
    return None, []


def _is_unused(context: Context, source: Source, alias: ast.alias) -> bool:
    """An entry in `__all__` is no use; it goes too."""
    scopes, name = scopes_of(source), alias.asname or alias.name.partition(".")[0]
    if scopes.reads(scopes.binder(alias, name), name) or any(each.arg == name for each in scopes.all(ast.arg)):
        return False
    if any(use.form is not Form.EXPORT for use in rebinding.uses_of(context, source, alias)):
        return False
    return not rebinding.is_passed_on(context, source, name)


def _without_entry(source: Source, entry: ast.expr | ast.alias) -> Edit:
    if source.line(entry.lineno).strip().rstrip(",") == source.segment(entry):
        return source.replace_lines(entry.lineno, entry.lineno, "")
    entries = getattr(scopes_of(source).parents[entry], "elts", [entry])
    at = entries.index(entry)
    if at + 1 < len(entries):
        return Edit(source.path, source.start(entry), source.start(entries[at + 1]), "")
    # A tuple of one keeps its comma.
    is_pair = at == 1 and isinstance(scopes_of(source).parents[entry], ast.Tuple)
    end = source.end(entry) + source.text.startswith(",", source.end(entry))
    return Edit(source.path, source.end(entries[at - 1]) if at else source.start(entry), end, "," * is_pair)
