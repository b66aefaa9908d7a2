"""Finishes the rename or the move of a function, class, constant, method or attribute."""

from collections.abc import Iterator

from heal_action.analysis.changes.removals import Removal
from heal_action.analysis.exports import Place
from heal_action.analysis.module_paths import stem_of
from heal_action.analysis.module_uses import module_uses
from heal_action.analysis.references import Form
from heal_action.analysis.syntax_tree import last_name
from heal_action.core.records import Confidence, Explanation, Finding, Repair
from heal_action.diagnose.context import Context
from heal_action.diagnose.references.faults import STALE_NAME, UNKNOWN_MODULE
from heal_action.repair import Tier, repairer
from heal_action.repair.names.misspelt_keyword import refused_in
from heal_action.repair.support.names import finishing
from heal_action.repair.support.names.evidence import remembered, states, symbols
from heal_action.repair.support.names.missing import causes, missing_in, removals, succession, unseen_renames
from heal_action.repair.support.names.renaming_globals import GlobalRename
from heal_action.repair.support.names.renaming_members import MemberRename


@repairer("names.renamed", tier=Tier.CHANGE, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    for removal in dict.fromkeys(_suspects(finding, context)):
        yield from _finish(context, removal)
    for removal in unseen_renames(finding, context):
        yield from (each for each in _finish(context, removal) if isinstance(each, Repair))


def _suspects(finding: Finding, context: Context) -> Iterator[Removal]:
    if missing := missing_in(finding, context):
        # A file that lost its own import has a missing import.
        is_bare = missing.reference.form is Form.GLOBAL
        yield from (each for each in causes(context, missing) if not (is_bare and each.is_import))
    elif (refused := refused_in(finding, context)) and refused.keyword.arg:
        fields = removals(context, refused.keyword.arg)
        yield from (each for each in fields if each.owner and each.owner.node.name == last_name(refused.call))
    elif finding.code == STALE_NAME or (finding.code == "AttributeError" and finding.name and not finding.path):
        # An override, or `patch` as a decorator, which fails outside the project.
        yield from removals(context, finding.name)
    elif finding.code in ("ModuleNotFoundError", UNKNOWN_MODULE) and (source := context.project.readable(finding.path)):
        # The module was deleted, and what it held may have gone to others.
        for use in (each for each in module_uses(source) if each.statement.lineno == finding.line):
            stem = symbols(context).locate(source.path, use.module)
            yield from (each for name in use.names for each in removals(context, name) if each.old_stem == stem)


@remembered
def _finish(context: Context, removal: Removal) -> list[Repair | Explanation]:
    old, heir = removal.name, succession(context).of(removal)
    if not heir:
        return list(_still_at_its_origin(context, removal)) if removal.is_import else []
    if finishing.is_garbled(context, removal, heir):
        return list(finishing.restored(removal, heir))
    if removal.owner:
        summary = f"Finish renaming `{removal.owner.node.name}.{old}` to `{heir.name}`"
        return list(finishing.finished(summary, heir, MemberRename(context, removal, removal.owner, heir.name).edits()))
    if not removal.is_global:
        return []
    home = heir.home.source.path
    rename = GlobalRename(context, Place(removal.stem, old), Place(stem_of(home), heir.name))
    summary = f"Finish renaming `{old}` to `{heir.name}`" if old != heir.name else f"Finish moving `{old}` to {home}"
    return list(finishing.finished(summary, heir, rename.edits()))


def _still_at_its_origin(context: Context, removal: Removal) -> Iterator[Repair]:
    """A module no longer passes on a name that it used to import."""
    now, trail = symbols(context), states(context).before.trail(removal.old_stem, removal.name)
    if len(trail) > 1 and trail[-1].name == removal.name and now.has(*trail[-1]):
        home = now.layout.file(trail[-1].stem)
        if edits := tuple(dict.fromkeys(GlobalRename(context, Place(removal.stem, removal.name), trail[-1]).edits())):
            reason = f"{removal.old.source.path} no longer imports it, and {home} defines it."
            # Dropping a package's export may itself be the mistake.
            sure = Confidence.GUESS if now.layout.is_package(removal.stem) else Confidence.SURE
            yield Repair(f"Take `{removal.name}` from {home}", reason, sure, edits)
