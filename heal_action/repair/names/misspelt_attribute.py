"""Respells an attribute as one that the object has."""

import ast
import re
from collections.abc import Iterator

from heal_action.analysis.definitions import providers
from heal_action.analysis.inference import Module, Routine, class_of
from heal_action.analysis.references import Form, Reference, references
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.spelling import LOOSE, Near, nearest
from heal_action.core.records import Confidence, Explanation, Finding, Repair
from heal_action.diagnose.context import Context
from heal_action.repair import repairer
from heal_action.repair.support.names import misfits, typos
from heal_action.repair.support.names.evidence import is_being_tested, states, symbols, vocabulary
from heal_action.repair.support.names.missing import Missing, causes, missing_in
from heal_action.repair.support.names.readings import Reading, ranked


@repairer("names.misspelt-attribute")
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    missing = missing_in(finding, context)
    if not missing or missing.reference.form in (Form.GLOBAL, Form.IMPORT) or causes(context, missing):
        return
    names = known_names(context, missing)
    # A member that is not set yet, and a value that is None, are faults of another kind.
    if missing.name in names or (missing.live and missing.live.type == "NoneType"):
        return
    readings = [_reading(context, missing, near) for near in nearest(missing.name, names)]
    yield from typos.outside_tests(each.repair for each in ranked(readings, tested=is_being_tested(context)))


def known_names(context: Context, missing: Missing) -> set[str]:
    now, owner = symbols(context), missing.reference.owner
    known = class_of(owner)
    written = now.names(owner.stem) if isinstance(owner, Module) else now.member_names(known) if known else set()
    live = missing.live.attributes if missing.live else ()
    private = {name[name.index("__", 1) :] for name in live if "__" in name[1:-2] and missing.name.startswith("__")}
    return {*written, *live, *private, *missing.hinted}


def _reading(context: Context, missing: Missing, near: Near) -> Reading:
    typed, source, reference = missing.name, missing.source, missing.reference
    if repair := in_definition(context, typed, near.name):
        return Reading(near.distance - 0.6, repair)
    sure = typos.confidence(context, typed, near)
    is_old = reference.line not in context.project.changed_lines(source.path)
    if is_old and (near.distance >= LOOSE or typos.is_a_real_name(context, typed, near.name)):
        sure = Confidence.GUESS  # It may have worked once, with another version of something.
    if near.name in missing.hinted and typos.is_a_real_name(context, typed, near.name):
        sure = Confidence.GUESS  # A checker does not see what is set at run time.
    receiver = _receiver(reference)
    cost = near.distance - 0.1 * (f"{receiver}.{near.name}" in source.text)
    is_called = getattr(reference.parent, "func", None) is reference.node
    if not is_called and isinstance(symbols(context).member(reference.owner, near.name), Routine):
        cost += 0.15
        sure = Confidence.GUESS if misfits.is_a_condition(scopes_of(source), reference.node) else sure
    is_many = misfits.differs_in_number(scopes_of(source), reference.node, typed, near.name, None)
    if is_many and not _holds_many(source.text, near.name):
        sure = Confidence.GUESS
    alike = references(symbols(context), source, lambda word, _: word == typed)
    edits = [each.renamed(near.name) for each in alike if _is_alike(context, each, reference, near)]
    reason = f"`{receiver or 'The module'}` has no `{typed}`, and has `{near.name}`, a slip away."
    return Reading(cost, typos.respelt(typed, near.name, reason, sure, edits))


def _holds_many(text: str, name: str) -> bool:
    """Whether the file loops over it, or puts something into it, elsewhere."""
    return bool(re.search(rf"\bin [\w.]*\.{name}\b|\.{name}(?:\[|\.(?:append|add|extend|update|items)\()", text))


def _receiver(reference: Reference) -> str:
    return reference.source.segment(reference.node.value)[:60] if isinstance(reference.node, ast.Attribute) else ""


def _is_alike(context: Context, other: Reference, failing: Reference, near: Near) -> bool:
    """The same slip again, which no test may reach."""
    if other.start == failing.start:
        return True
    if other.form is not failing.form or not other.is_needed:
        return False
    if other.owner is not None or failing.owner is not None:
        return other.owner == failing.owner
    return _receiver(other) == _receiver(failing) and vocabulary(context).looks_misspelt(other.name, near.name)


def in_definition(context: Context, typed: str, defined: str) -> Repair | None:
    if vocabulary(context).identifiers[defined] not in (1, 2):
        return None
    found = list(providers(states(context), defined))
    nodes = [each.node for each in found if each.node and each.source is found[0].source]
    return typos.in_definition(context, typed, defined, found[0].source, nodes) if nodes else None
