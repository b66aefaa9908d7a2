"""Finishes the rename or the move of a function, class, constant, method or attribute."""

from collections.abc import Iterator, Sequence

from heal_action.analysis.changes.records import NameChange, Replaced
from heal_action.analysis.exports import GlobalName
from heal_action.analysis.inference import Class
from heal_action.analysis.module_paths import stem_of
from heal_action.analysis.references import Form, Reference, module_references
from heal_action.analysis.syntax_tree import last_name
from heal_action.core.memo import memoize
from heal_action.edits.rename_global import GlobalRename
from heal_action.edits.rename_member import MemberRename
from heal_action.repair import Basis, Context, Evidence, Explanation, Finding, Kind, Repair, Tier, repairer
from heal_action.repair.support.names import renames
from heal_action.repair.support.names.missing import causes, is_instance_of, missing_in, rejected_keyword
from heal_action.repair.support.names.queries import changes, codebase, symbols, vocabulary


@repairer("names.renamed", tier=Tier.CHANGE, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    for change in dict.fromkeys(_causes(finding, context)):
        yield from _finish(context, change)
    for change in renames.silent_renames(finding, context):
        yield from (result for result in _finish(context, change) if isinstance(result, Repair))


def _causes(finding: Finding, context: Context) -> Iterator[NameChange]:
    if missing := missing_in(finding, context):
        # A file that lost its own import has a missing import.
        is_bare = missing.reference.form is Form.GLOBAL
        yield from (change for change in causes(context, missing) if not (is_bare and change.is_import))
    elif rejected := rejected_keyword(finding, context):
        fields = changes(context).of_name(rejected.name)
        yield from (change for change in fields if change.owner and change.owner.node.name == last_name(rejected.call))
    elif finding.kind is Kind.STALE_REFERENCE or (finding.kind is Kind.MISSING_ATTRIBUTE and not finding.path):
        # An override, or `patch` as a decorator, which fails outside the project.
        yield from changes(context).of_name(finding.name)
    elif finding.kind is Kind.MISSING_MODULE and (source := context.project.readable(finding.path)):
        # The module was deleted, and what it held may have gone to others.
        for use in (use for use in module_references(source) if use.statement.lineno == finding.line):
            stem = symbols(context).locate(source.path, use.module)
            lost = (change for name in use.names for change in changes(context).of_name(name))
            yield from (change for change in lost if change.old_stem == stem)


@memoize
def _finish(context: Context, change: NameChange) -> Sequence[Repair | Explanation]:
    if not isinstance(change, Replaced):
        return list(_import_from_origin(context, change)) if change.is_import else []
    if renames.is_typo(context, change):
        return renames.restore(change)
    old, new, path = change.name, change.new_name, change.destination.source.path
    if owner := change.owner:
        confirmed = _failed_lookups(context, owner, old)
        member = MemberRename(codebase(context), vocabulary(context), change, owner, confirmed)
        summary, resolved, by_name = f"Finish renaming `{owner.node.name}.{old}` to `{new}`", *member.edits()
        wider = renames.finish(summary, change, [*resolved, *by_name], resolved=False) if by_name else []
        repairs = [*renames.finish(summary, change, resolved), *wider]
        return repairs[::-1] if change.evidence.shortfall else repairs
    if not change.is_global:
        return []
    edits = GlobalRename(codebase(context), GlobalName(change.stem, old), GlobalName(stem_of(path), new)).edits()
    summary = f"Finish renaming `{old}` to `{new}`" if old != new else f"Finish moving `{old}` to {path}"
    return renames.finish(summary, change, edits)


def _failed_lookups(context: Context, owner: Class, name: str) -> list[Reference]:
    """Those that a failing run showed to be made on an instance of the class."""
    found = (missing_in(finding, context) for finding in context.diagnosis.failures if finding.name == name)
    return [missing.reference for missing in found if missing and is_instance_of(context, missing, owner)]


def _import_from_origin(context: Context, change: NameChange) -> Iterator[Repair]:
    """A module no longer re-exports a name that it used to import."""
    now, chain = symbols(context), codebase(context).before.import_chain(change.old_stem, change.name)
    if len(chain) > 1 and chain[-1].name == change.name and now.has(*chain[-1]):
        home = now.layout.file(chain[-1].stem)
        rename = GlobalRename(codebase(context), GlobalName(change.stem, change.name), chain[-1])
        if edits := tuple(dict.fromkeys(rename.edits())):
            reason = f"{change.old.source.path} no longer imports it, and {home} defines it."
            doubt = "dropping the package's export may be the mistake" if now.layout.is_package(change.stem) else ""
            evidence = Evidence(Basis.SAME_DEFINITION, doubt=doubt)
            yield Repair(f"Import `{change.name}` from {home}", reason, evidence, edits)
