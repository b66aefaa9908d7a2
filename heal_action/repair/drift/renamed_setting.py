"""Renames an option in the inner class that configures a library's class, when the library warns of its new name."""

import ast
import re
from collections.abc import Iterator

from heal_action.analysis.references import qualified_names
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import identifier
from heal_action.diagnose.removals.rules import Rule
from heal_action.diagnose.upgrades import receivers
from heal_action.diagnose.upgrades.suspects import involved, upgrades
from heal_action.execute.releases import Release
from heal_action.project.source import Source
from heal_action.repair import Basis, Context, Finding, Repair, Tier, repairer
from heal_action.repair.support.drift import locations
from heal_action.repair.support.drift.use_edits import UseEdit, combine

MAX_DEPTH = 8
_RENAMED = re.compile(r"""[`'"](\w+)[`'"] (?:has been|was|is) renamed to [`'"](\w+)[`'"]""")


@repairer("drift.renamed-setting", tier=Tier.MESSAGE, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    run, session = context.diagnosis.run_of(finding.command), context.session
    said = [finding.message, *(warning.message for warning in run.warnings)] if run else []
    renames = {found[0]: found for text in said for found in _RENAMED.finditer(text)}
    if not (finding.failure and renames):
        return
    for library in dict.fromkeys(
        [*involved(session, finding.failure), *(each.new for each in upgrades(session).values())]
    ):
        needs = library.name if library.name in upgrades(session) else ""
        uses = [
            UseEdit(source, target, (_rule(found[1], found[2], needs),), (source.replace(target, found[2]),))
            for found in renames.values()
            for source in locations.editable_sources(context, [found[1]])
            for target in _settings(context, source, library, found[1], found[2])
        ]
        if uses:
            yield combine(context, uses, f"{library} warns that {' and '.join(renames)}.")


def _rule(old: str, new: str, needs: str) -> Rule:
    caveat = "the replacement is read from the message"
    return Rule(f"self.{old}", f"self.{new}", caveat=caveat, likely=True, basis=Basis.LIBRARY_MESSAGE, needs=needs)


def _settings(context: Context, source: Source, library: Release, old: str, new: str) -> Iterator[ast.Name]:
    scopes = scopes_of(source)
    for inner in scopes.all(ast.ClassDef):
        outer, options = scopes.home(inner), scopes.bindings(inner)
        if isinstance(outer, ast.ClassDef) and new not in options and _derives(context, source, outer, library):
            yield from (target for target in options.get(old, ()) if isinstance(target, ast.Name))


def _derives(context: Context, source: Source, owner: ast.ClassDef, library: Release, depth: int = 0) -> bool:
    """From a class of the library, also by way of the project's own."""
    if any(qualified_names(source).get(base, "").partition(".")[0] in library.modules for base in owner.bases):
        return True
    names = set(map(identifier, owner.bases)) if depth < MAX_DEPTH else set()
    return any(
        _derives(context, other, base, library, depth + 1)
        for other in (receivers.sources(context.session) if names else ())
        for base in scopes_of(other).all(ast.ClassDef)
        if base.name in names and base is not owner
    )
