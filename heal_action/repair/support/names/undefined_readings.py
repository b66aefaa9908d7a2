"""Weighs all readings of an undefined name against each other, so that three repairers speak with one voice."""

import ast
from collections.abc import Iterator
from enum import IntEnum

from heal_action.analysis.spelling import nearest
from heal_action.core.records import Confidence, Finding, Repair
from heal_action.diagnose.context import Context
from heal_action.repair.support.names import import_sources, importing, scope_readings, typos
from heal_action.repair.support.names.evidence import is_being_tested, quoted, remembered
from heal_action.repair.support.names.import_offers import Offer
from heal_action.repair.support.names.readings import Reading, ranked
from heal_action.repair.support.names.undefined import Undefined, failure_at, former_bindings, undefined_in


class Kind(IntEnum):
    SELF = 40
    IMPORT = 42
    SPELLING = 44


def repairs(finding: Finding, context: Context, kind: Kind) -> list[Repair]:
    undefined = undefined_in(finding, context)
    return [each.repair for each in readings(context, undefined) if each.kind == kind] if undefined else []


@remembered
def offers(context: Context, undefined: Undefined) -> list[Offer]:
    return import_sources.offers(context, undefined)


@remembered
def readings(context: Context, undefined: Undefined) -> list[Reading]:
    members = scope_readings.members(context, undefined, failure_at(context, undefined))
    found = [each._replace(kind=Kind.SELF) for each in members]
    if _has_misspelt_import(context, undefined):
        return ranked(found, tested=is_being_tested(context))
    former = former_bindings(context, undefined)
    was_imported = former is not None and all(isinstance(node, ast.alias) for node in former[1])
    # What the change removed is no slip, and a stranger of the same name cannot stand in for it.
    if former is None:
        spellings = list(scope_readings.borrowed(context, undefined)) or scope_readings.respellings(context, undefined)
        found += [each._replace(kind=Kind.SPELLING) for each in spellings]
    if former is None or was_imported:
        found += [reading for offer in offers(context, undefined) for reading in _import(context, undefined, offer)]
    return ranked(found, tested=is_being_tested(context))


def _has_misspelt_import(context: Context, undefined: Undefined) -> bool:
    """Then the import is what needs correcting: the uses are right, and a second import would be left over."""
    scopes, written = undefined.scopes, context.project.changed_lines(undefined.source.path)
    imported = {alias.name for alias in scopes.all(ast.alias) if alias.lineno in written and not alias.asname}
    unread = (near.name for near in nearest(undefined.name, imported) if not scopes.reads(scopes.tree, near.name))
    return any(
        not typos.is_a_real_name(context, name, undefined.name)
        and (typos.is_a_real_name(context, undefined.name, name) or offers(context, undefined))
        for name in unread
    )


def _import(context: Context, undefined: Undefined, offer: Offer) -> Iterator[Reading]:
    source, scopes, reason, sure = undefined.source, undefined.scopes, offer.reason, offer.confidence
    edits = importing.at_top(context, source, offer.imports, undefined.everywhere[0].line)
    local = importing.in_functions(source, offer.imports, [use.node for use in undefined.everywhere])
    if importing.closes_cycle(context, source, offer.imports, edits):
        if local:
            edits, reason = local, f"{reason} At the top of the file it would close an import cycle."
        else:
            sure = Confidence.GUESS
    elif local and any((alias.asname or alias.name) == undefined.name for alias in scopes.all(ast.alias)):
        edits = local  # The author may have a reason to import it late.
    what = quoted(dict.fromkeys(each.name or each.module for each in offer.imports))
    home = f" from `{offer.imports[0].module}`" if offer.imports[0].name else ""
    alias = f" as `{offer.imports[0].alias}`" if offer.imports[0].alias else ""
    if edits:
        yield Reading(offer.cost, Repair(f"Import {what}{home}{alias}", reason, sure, edits), Kind.IMPORT)
