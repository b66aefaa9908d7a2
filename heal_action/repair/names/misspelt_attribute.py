"""Corrects a misspelt attribute to one that the object has."""

import ast
import re
from collections.abc import Iterator

from heal_action.analysis import lookalikes
from heal_action.analysis.inference import Routine
from heal_action.analysis.references import Form, Reference, references_to
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.spelling import LOOSE, Match, nearest
from heal_action.repair import Context, Explanation, Finding, Repair, repairer
from heal_action.repair.support.names import typos
from heal_action.repair.support.names.missing import MissingName, causes, known_names, missing_in
from heal_action.repair.support.names.queries import symbols, vocabulary
from heal_action.repair.support.names.typos import Interpretation


@repairer("names.misspelt-attribute")
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    missing = missing_in(finding, context)
    if not missing or missing.reference.form in (Form.GLOBAL, Form.IMPORT) or causes(context, missing):
        return
    names = known_names(context, missing)
    # A member that is not set yet, and a value that is None, are faults of another kind.
    if missing.name in names or (missing.live and missing.live.type == "NoneType"):
        return
    interpretations = [_interpretation(context, missing, near) for near in nearest(missing.name, names)]
    yield from typos.outside_tests(typos.best_first(context, interpretations))


def _interpretation(context: Context, missing: MissingName, near: Match) -> Interpretation:
    typed, source, reference = missing.name, missing.source, missing.reference
    if repair := typos.in_member_definition(context, typed, near.name):
        return Interpretation(near.distance - 0.6, repair)
    evidence = typos.evidence_of(context, typed, near)
    is_old = reference.line not in context.project.changed_lines(source.path)
    if is_old and (near.distance >= LOOSE or typos.is_plausible_name(context, typed, near.name)):
        evidence = evidence.with_doubt(typos.MAY_HAVE_WORKED)
    if near.name in missing.suggested and typos.is_plausible_name(context, typed, near.name):
        evidence = evidence.with_doubt("a checker does not see what is set at run time")
    receiver = _receiver(reference)
    cost = near.distance - 0.1 * (f"{receiver}.{near.name}" in source.text)
    if not reference.is_called and isinstance(symbols(context).member(reference.owner, near.name), Routine):
        cost += 0.15
        is_condition = lookalikes.is_condition(scopes_of(source), reference.node)
        evidence = evidence.with_doubt("a method that is not called is always true", when=is_condition)
    is_many = lookalikes.differs_in_number(scopes_of(source), reference.node, typed, near.name, None)
    if is_many and not _is_collection(source.text, near.name):
        evidence = evidence.with_doubt(typos.ONE_OR_MANY)
    uses = references_to(symbols(context), source, typed)
    edits = [other.renamed(near.name) for other in uses if _is_same_typo(context, other, reference, near)]
    reason = f"`{receiver or 'The module'}` has no `{typed}`, and has `{near.name}`, a near match."
    return Interpretation(cost, typos.respelled(typed, near.name, reason, evidence, edits))


def _is_collection(text: str, name: str) -> bool:
    """Whether the file loops over it, or puts something into it, elsewhere."""
    return bool(re.search(rf"\bin [\w.]*\.{name}\b|\.{name}(?:\[|\.(?:append|add|extend|update|items)\()", text))


def _receiver(reference: Reference) -> str:
    return reference.source.segment(reference.node.value)[:60] if isinstance(reference.node, ast.Attribute) else ""


def _is_same_typo(context: Context, other: Reference, failing: Reference, near: Match) -> bool:
    """The same typo again, which no test may reach."""
    if other.start == failing.start:
        return True
    if other.form is not failing.form or not other.is_needed:
        return False
    if other.owner is not None or failing.owner is not None:
        return other.owner == failing.owner
    return _receiver(other) == _receiver(failing) and vocabulary(context).looks_misspelt(other.name, near.name)
