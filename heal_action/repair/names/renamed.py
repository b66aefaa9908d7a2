"""Finishes the rename or the move of a function, class, constant, method or attribute."""

from collections.abc import Iterator, Sequence

from heal_action.analysis.changes.records import NameChange, Replaced
from heal_action.analysis.exports import GlobalName
from heal_action.analysis.module_paths import stem_of
from heal_action.core.memo import memoize
from heal_action.edits.rebinding import in_stub
from heal_action.edits.rename_global import GlobalRename
from heal_action.edits.rename_member import member_edits
from heal_action.repair import Basis, Context, Evidence, Explanation, Finding, Repair, Tier, repairer
from heal_action.repair.support.names import renames
from heal_action.repair.support.names.missing import lost_names_behind, member_uses
from heal_action.repair.support.names.queries import codebase, symbols


@repairer("names.renamed", tier=Tier.CHANGE, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    for change in dict.fromkeys(lost_names_behind(finding, context)):
        yield from _finish(context, change)
    for change in renames.silent_renames(finding, context):
        yield from (result for result in _finish(context, change) if isinstance(result, Repair))


@memoize
def _finish(context: Context, change: NameChange) -> Sequence[Repair | Explanation]:
    if not isinstance(change, Replaced):
        return list(_import_from_origin(context, change)) if change.is_import else []
    if renames.is_typo(context, change):
        return renames.restore(change)
    old, new, path = change.name, change.new_name, change.destination.source.path
    if owner := change.owner:
        summary = f"Finish renaming `{owner.node.name}.{old}` to `{new}`"
        resolved, by_name = member_edits(codebase(context), member_uses(context, change, owner, new), change)
        wider = renames.finish(summary, change, [*resolved, *by_name], resolved=False) if by_name else []
        repairs = [*renames.finish(summary, change, resolved), *wider]
        return repairs[::-1] if change.evidence.shortfall else repairs
    if not change.is_global:
        return []
    rename = GlobalRename(codebase(context), GlobalName(change.stem, old), GlobalName(stem_of(path), new))
    edits = [*rename.edits(), *in_stub(codebase(context), change)]
    summary = f"Finish renaming `{old}` to `{new}`" if old != new else f"Finish moving `{old}` to {path}"
    return renames.finish(summary, change, edits)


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
