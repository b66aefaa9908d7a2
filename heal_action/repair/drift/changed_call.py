"""Rewrites a method that was removed, or a call whose arguments changed."""

import ast
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from heal_action.core.records import Finding, Repair
from heal_action.diagnose.context import Context
from heal_action.diagnose.removals import live
from heal_action.diagnose.removals.rules import Rule
from heal_action.diagnose.removals.usage import Usage, usage_of
from heal_action.repair import Tier, repairer
from heal_action.repair.support.drift import calls, hints, locations, templates
from heal_action.repair.support.drift.importing import Speller
from heal_action.repair.support.drift.use_edits import Mend, editable, repair, supported


@repairer("drift.changed-call", tier=Tier.KNOWN, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    if not finding.failure or not (usage := locations.usage_at(finding, context)):
        return
    if not (own := mends_at(finding, context, usage)):
        return
    evidence = f"The run says “{hints.headline(finding.message)}”, which is a known removal."
    rule = next(each for each in calls.RULES if each.old == own[0].rules[0].old and _shows(finding, each))
    if rule.spreads:
        spread = _everywhere(context, calls.UNITTEST if rule in calls.UNITTEST else _kin(rule))
        if any(mend.node is own[0].node for mend in spread):
            yield repair(context, spread, evidence)
            if any(mend.reshapes_a_test for mend in spread) and not own[0].reshapes_a_test:
                yield repair(context, [mend for mend in spread if not mend.reshapes_a_test], evidence)
    yield repair(context, own, evidence)


def mends_at(finding: Finding, context: Context, usage: Usage) -> list[Mend]:
    owner = finding.failure.owner if finding.failure else None
    rules = [rule for rule in calls.RULES if _shows(finding, rule)]
    if owner and owner.attributes:
        rules = [rule for rule in rules if _new_member(rule) in (None, *owner.attributes)]
    nodes = list(locations.nodes_at(finding, usage)) if rules else []
    mends = [mend for rule in rules for node in nodes if (mend := mend_by(context, usage, node, rule))]
    # Only one receiver on the line is known to be of the failing type.
    return mends if len(mends) < 2 or mends[0].rules[0].spreads else _confirmed(finding, mends)


def _shows(finding: Finding, rule: Rule) -> bool:
    return bool(re.search(rule.symptom, f"{finding.code}: {finding.message}"))


def _new_member(rule: Rule) -> str | None:
    found = re.match(r"self\.([a-z]\w*)", rule.new)
    return found[1] if found else None


def _confirmed(finding: Finding, mends: list[Mend]) -> list[Mend]:
    place = finding.failure.place if finding.failure else None
    values = place.values if place else {}
    receivers = [values.get(ast.unparse(getattr(mend.node, "value", mend.node))) for mend in mends]
    return [mend for mend, value in zip(mends, receivers, strict=True) if value and value.type in finding.message]


def _kin(rule: Rule) -> tuple[Rule, ...]:
    return tuple(each for each in calls.RULES if each.symptom == rule.symptom and each.spreads)


@lru_cache(maxsize=8)
def _everywhere(context: Context, rules: Sequence[Rule]) -> list[Mend]:
    by_word: dict[str, list[Rule]] = {}
    for rule in rules:
        by_word.setdefault(rule.name.rpartition(".")[2], []).append(rule)
    usages = [usage_of(source) for source in editable(context, by_word)]
    ours = {word for usage in usages for word in _defined(usage)}
    found = []
    for usage in usages:
        for node in usage.nodes:
            if isinstance(node, ast.Attribute | ast.Name):
                word = node.attr if isinstance(node, ast.Attribute) else node.id
                usable = [
                    rule for rule in by_word.get(word, ()) if word not in ours or not rule.old.startswith("self.")
                ]
                mends = (
                    mend_by(context, usage, node, rule) for rule in usable if locations.may_run(context, usage, node)
                )
                found += [mend for mend in mends if mend][:1]
    return found


def _defined(usage: Usage) -> Iterator[str]:
    """Members that the project has itself, so that a use of the word says nothing about its receiver."""
    for node in usage.nodes:
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
            yield node.attr
        elif isinstance(node, ast.FunctionDef) and isinstance(usage.scope(node), ast.ClassDef):
            yield node.name
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            yield from [node.id] * isinstance(usage.scope(node), ast.ClassDef)


def mend_by(context: Context, usage: Usage, node: ast.expr, rule: Rule) -> Mend | None:
    if rule.old.startswith("self."):
        if not isinstance(node, ast.Attribute) or f"self.{node.attr}" != rule.name or _is_module(usage, node.value):
            return None
    elif usage.names.get(node) != rule.name:
        return None
    if not (matched := templates.match(usage, rule.old, node)):
        return None
    if not all(live.exists(context.session, need) for need in templates.needs(rule.old, rule.new)):
        return None
    use = next((use for use in usage.uses if (rule.name, node) in use.links), None)
    speller = Speller(context.session, usage, node, use.binding if use else None)
    edits = templates.rewrite(usage, *matched, rule.new, speller)
    replaced = (use,) if use else ()
    return Mend(usage, node, (supported(context, rule),), edits, tuple(speller.needs), replaced) if edits else None


def _is_module(usage: Usage, node: ast.expr) -> bool:
    return any(use.root is node and use.binding and not use.binding.is_from for use in usage.uses)
