"""Imports a name that is used but not bound, or a submodule that its package does not load."""

import ast
from collections.abc import Iterator

from heal_action.analysis.imports import Import
from heal_action.analysis.module_paths import leaf, parent
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.undefined_names import Undefined
from heal_action.core.memo import memoize
from heal_action.edits import project_imports
from heal_action.repair import Basis, Confidence, Context, Evidence, Finding, Kind, Repair, repairer
from heal_action.repair.support.names.import_sources import offers
from heal_action.repair.support.names.queries import codebase, may_repair, nodes_at, parsed, quoted, symbols
from heal_action.repair.support.names.undefined import Mistake, interpretations, repairs, undefined_in


@repairer("names.missing-import", mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    if finding.kind is Kind.MISSING_ATTRIBUTE and may_repair(finding, context):
        yield from _submodule(finding, context)
    elif found := repairs(finding, context, Mistake.IMPORT):
        names, together = _all_at_once(context, finding.path)
        if together and finding.name in names:
            yield together
        yield from found


@memoize
def _all_at_once(context: Context, path: str) -> tuple[set[str], Repair | None]:
    """Imports that are placed one by one, each unaware of the others, would not come out sorted."""
    certain: dict[str, tuple[Undefined, tuple[Import, ...], str]] = {}
    for finding in context.diagnosis.blocking:
        undefined = undefined_in(finding, context) if finding.path == path else None
        best = interpretations(context, undefined)[:1] if undefined else []
        if undefined and best and best[0].order == Mistake.IMPORT and best[0].repair.confidence is Confidence.SURE:
            offered = offers(context, undefined)
            offer = min(offered, key=lambda offer: (offer.is_guess, offer.cost))
            line = undefined.everywhere[0].line
            if best[0].repair.edits == project_imports.at_top(codebase(context), undefined.source, offer.imports, line):
                certain[undefined.name] = undefined, offer.imports, offer.reason
    if len(certain) < 2:
        return set(), None
    first_use = min(undefined.everywhere[0].line for undefined, _, _ in certain.values())
    wanted = [needed for _, imports, _ in certain.values() for needed in imports]
    edits = project_imports.at_top(codebase(context), context.project.source(path), wanted, first_use)
    reason = " ".join(f"`{name}`: {why}" for name, (_, _, why) in certain.items())
    return set(certain), Repair(f"Import {quoted(certain)}", reason, Evidence(Basis.ONLY_FIT), edits)


def _submodule(finding: Finding, context: Context) -> Iterator[Repair]:
    """`import urllib` does not give `urllib.parse`."""
    owner = finding.failure.owner if finding.failure else None
    source = parsed(context, finding.path)
    if not owner or owner.type != "module" or not source:
        return
    dotted, scopes = f"{owner.text}.{finding.name}", scopes_of(source)
    is_written_out = dotted in map(source.segment, nodes_at(source, finding.line, ast.Attribute))
    if is_written_out and dotted.partition(".")[0] in scopes.bindings() and _exists(context, source.path, dotted):
        edits = project_imports.at_top(codebase(context), source, [Import(dotted)], finding.line)
        yield Repair(
            f"Import `{dotted}`", f"Importing `{owner.text}` does not load it.", Evidence(Basis.ONLY_FIT), edits
        )


def _exists(context: Context, importer: str, dotted: str) -> bool:
    if (stem := symbols(context).locate(importer, dotted)) is not None:
        # If the package tries to load it, the cause is in the module that failed to load.
        return (
            symbols(context).layout.exists(stem) and symbols(context).binding_module(parent(stem), leaf(stem)) is None
        )
    return context.session.interpreter.has_module(dotted.replace(".", "/"))
