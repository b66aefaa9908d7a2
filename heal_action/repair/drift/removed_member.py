"""Replaces a method, a property or an argument that an upgrade removed, as the library's releases show."""

import ast
from collections.abc import Iterator, Sequence

from heal_action.diagnose.removals.rules import Rule
from heal_action.diagnose.upgrades.removals import Use
from heal_action.repair import Context, Finding, Repair, Tier, repairer
from heal_action.repair.support.drift import locations, upgrade_evidence
from heal_action.repair.support.drift.call_edits import keyword_edit, rule_edit
from heal_action.repair.support.drift.use_edits import UseEdit, combine


@repairer("drift.removed-member", tier=Tier.KNOWN, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    for removal, use in upgrade_evidence.removals_at(finding, context):
        if not (removal.keyword or removal.is_member):
            continue
        uses, doubtful = upgrade_evidence.uses_like(context, removal, use)
        rules = upgrade_evidence.migration(context, removal, tuple(uses)).rules
        editable = set(locations.editable_sources(context, [removal.word]))
        wanted = (each for each in uses if each.source in editable and locations.may_run(context, *each))
        edited = {each: edit for each in wanted if (edit := _edit(context, each, rules))}
        if use in edited:
            change = f"{removal.upgrade.new} does not have {removal}"
            upgrade_evidence.mention(context, doubtful, change)
            kind, is_guess = _is_dictionary(use, removal.keyword), edited[use].evidence.doubt
            alike = [edited[each] for each in edited if not is_guess or _is_dictionary(each, removal.keyword) == kind]
            for group in dict.fromkeys([tuple(alike), (edited[use],)]):
                yield combine(context, group, f"{change}.")


def _edit(context: Context, use: Use, rules: Sequence[Rule]) -> UseEdit | None:
    assert isinstance(use.node, ast.expr)
    for rule in rules:
        is_about_one_keyword = rule.new.startswith(f"{rule.name}(") and "*rest" not in rule.old and "=" in rule.old
        if edit := (keyword_edit if is_about_one_keyword else rule_edit)(context, use.source, use.node, rule):
            return edit
    return None


def _is_dictionary(use: Use, keyword: str) -> bool:
    """Where the tests chose between replacements, a use with another kind of value may need the other."""
    given = (each.value for each in (use.call.keywords if use.call else ()) if each.arg == keyword)
    return any(isinstance(value, ast.Dict | ast.DictComp) for value in given)
