"""Ranks all interpretations of an undefined name together, so that the three repairers that offer them agree."""

import ast
from collections.abc import Iterator
from enum import IntEnum

from heal_action.analysis.changes.records import Renamed
from heal_action.analysis.spelling import nearest
from heal_action.analysis.undefined_names import Undefined, find_undefined, former_bindings
from heal_action.core.memo import memoize
from heal_action.edits import project_imports
from heal_action.repair import Context, Finding, Kind, Repair
from heal_action.repair.support.names import names_in_scope, typos
from heal_action.repair.support.names.import_sources import offers
from heal_action.repair.support.names.library_imports import Offer
from heal_action.repair.support.names.missing import MissingName, causes
from heal_action.repair.support.names.queries import (
    codebase,
    failure_at,
    may_repair,
    parsed,
    quoted,
    symbols,
    tests_can_refute,
)
from heal_action.repair.support.names.typos import Interpretation, ranked


class Mistake(IntEnum):
    """What may be wrong, in the order in which the three repairers are asked."""

    SELF = 0
    IMPORT = 1
    SPELLING = 2


def undefined_in(finding: Finding, context: Context) -> Undefined | None:
    if finding.kind is not Kind.UNDEFINED_NAME or not finding.name or not may_repair(finding, context):
        return None
    return _undefined(context, finding.path, finding.line, finding.name)


@memoize
def _undefined(context: Context, path: str, line: int, name: str) -> Undefined | None:
    source = parsed(context, path)
    return find_undefined(symbols(context), source, line, name) if source else None


def repairs(finding: Finding, context: Context, mistake: Mistake) -> list[Repair]:
    undefined = undefined_in(finding, context)
    options = interpretations(context, undefined) if undefined else []
    return [option.repair for option in options if option.order == mistake]


@memoize
def interpretations(context: Context, undefined: Undefined) -> list[Interpretation]:
    if _was_renamed(context, undefined):
        return []
    members = names_in_scope.members(context, undefined, failure_at(context, undefined))
    found = [option._replace(order=Mistake.SELF) for option in members]
    if _has_misspelt_import(context, undefined):
        return ranked(found, tested=tests_can_refute(context))
    former = former_bindings(codebase(context), undefined)
    was_imported = former is not None and all(isinstance(node, ast.alias) for node in former[1])
    # What the change removed is not a typo, and something else of the same name cannot replace it.
    if former is None:
        spellings = list(names_in_scope.other_words(context, undefined))
        spellings = spellings or list(names_in_scope.respellings(context, undefined))
        found += [option._replace(order=Mistake.SPELLING) for option in spellings]
    if former is None or was_imported:
        found += [option for offer in offers(context, undefined) for option in _import(context, undefined, offer)]
    return ranked(found, tested=tests_can_refute(context))


def _was_renamed(context: Context, undefined: Undefined) -> bool:
    """Then the rename is the cause, even if it is only a guess, and another thing of the old name is no repair."""
    found = causes(context, MissingName(undefined.here))
    return any(isinstance(change, Renamed) and not change.is_import for change in found)


def _has_misspelt_import(context: Context, undefined: Undefined) -> bool:
    """Then the import is what needs correcting: the uses are right, and a second import would be left over."""
    scopes, written = undefined.scopes, context.project.changed_lines(undefined.source.path)
    imported = {alias.name for alias in scopes.all(ast.alias) if alias.lineno in written and not alias.asname}
    unread = (near.name for near in nearest(undefined.name, imported) if not scopes.reads(scopes.tree, near.name))
    return any(
        not typos.is_plausible_name(context, name, undefined.name)
        and (typos.is_plausible_name(context, undefined.name, name) or offers(context, undefined))
        for name in unread
    )


def _import(context: Context, undefined: Undefined, offer: Offer) -> Iterator[Interpretation]:
    source, scopes, reason, evidence = undefined.source, undefined.scopes, offer.reason, offer.evidence
    edits = project_imports.at_top(codebase(context), source, offer.imports, undefined.everywhere[0].line)
    local = project_imports.in_functions(source, offer.imports, [use.node for use in undefined.everywhere])
    if project_imports.closes_cycle(codebase(context), source, offer.imports, edits):
        if local:
            edits, reason = local, f"{reason} At the top of the file it would close an import cycle."
        else:
            evidence = evidence.with_doubt("it closes an import cycle")
    elif local and any((alias.asname or alias.name) == undefined.name for alias in scopes.all(ast.alias)):
        edits = local  # The author may have a reason to import it late.
    what = quoted(dict.fromkeys(wanted.name or wanted.module for wanted in offer.imports))
    home = f" from `{offer.imports[0].module}`" if offer.imports[0].name else ""
    alias = f" as `{offer.imports[0].alias}`" if offer.imports[0].alias else ""
    if edits:
        repair = Repair(f"Import {what}{home}{alias}", reason, evidence, edits)
        yield Interpretation(offer.cost, repair, Mistake.IMPORT)
