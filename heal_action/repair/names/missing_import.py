"""Imports a name that is used but not bound, or a submodule that its package does not load."""

import ast
from collections.abc import Iterator

from heal_action.analysis.imports import Import
from heal_action.analysis.scopes import scopes_of
from heal_action.core.records import Confidence, Finding, Repair
from heal_action.diagnose.context import Context
from heal_action.repair import repairer
from heal_action.repair.support.names import importing
from heal_action.repair.support.names.evidence import may_repair, nodes_at, parsed, quoted, remembered, symbols
from heal_action.repair.support.names.undefined import Undefined, undefined_in
from heal_action.repair.support.names.undefined_readings import Kind, offers, readings, repairs


@repairer("names.missing-import", mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    if finding.code == "AttributeError" and may_repair(finding, context):
        yield from _submodule(finding, context)
    elif found := repairs(finding, context, Kind.IMPORT):
        names, together = _all_at_once(context, finding.path)
        if together and finding.name in names:
            yield together
        yield from found


@remembered
def _all_at_once(context: Context, path: str) -> tuple[set[str], Repair | None]:
    """Imports that are placed one by one, each unaware of the others, would not come out sorted."""
    sure: dict[str, tuple[Undefined, tuple[Import, ...], str]] = {}
    for finding in context.diagnosis.blocking:
        undefined = undefined_in(finding, context) if finding.path == path else None
        best = readings(context, undefined)[:1] if undefined else []
        if undefined and best and best[0].kind == Kind.IMPORT and best[0].repair.confidence is Confidence.SURE:
            offer = min(offers(context, undefined), key=lambda each: (each.confidence is Confidence.GUESS, each.cost))
            line = undefined.everywhere[0].line
            if best[0].repair.edits == importing.at_top(context, undefined.source, offer.imports, line):
                sure[undefined.name] = undefined, offer.imports, offer.reason
    if len(sure) < 2:
        return set(), None
    first_use = min(undefined.everywhere[0].line for undefined, _, _ in sure.values())
    wanted = [each for _, imports, _ in sure.values() for each in imports]
    edits = importing.at_top(context, context.project.source(path), wanted, first_use)
    reason = " ".join(f"`{name}`: {why}" for name, (_, _, why) in sure.items())
    return set(sure), Repair(f"Import {quoted(sure)}", reason, Confidence.SURE, edits)


def _submodule(finding: Finding, context: Context) -> Iterator[Repair]:
    """`import urllib` does not give `urllib.parse`."""
    owner = finding.failure.owner if finding.failure else None
    source = parsed(context, finding.path)
    if not owner or owner.type != "module" or not source or "partially initialized" in finding.message:
        return
    dotted, scopes = f"{owner.text}.{finding.name}", scopes_of(source)
    is_spelt_out = dotted in map(source.segment, nodes_at(source, finding.line, ast.Attribute))
    if is_spelt_out and dotted.partition(".")[0] in scopes.bindings() and _exists(context, source.path, dotted):
        edits = importing.at_top(context, source, [Import(dotted)], finding.line)
        yield Repair(f"Import `{dotted}`", f"Importing `{owner.text}` does not load it.", Confidence.SURE, edits)


def _exists(context: Context, importer: str, dotted: str) -> bool:
    if (stem := symbols(context).locate(importer, dotted)) is not None:
        return symbols(context).layout.exists(stem)
    return context.session.interpreter.has_module(dotted.replace(".", "/"))
