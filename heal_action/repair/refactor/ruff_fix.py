"""Refactors with ruff's fixes, those that it calls unsafe included, where they keep the code's meaning."""

from collections.abc import Iterator

from heal_action.diagnose.refactorings.rules import RULES
from heal_action.repair import Context, Finding, Repair, Stage, repairer
from heal_action.repair.support.refactor import hazards
from heal_action.repair.support.refactor.acceptance import checked_repair, is_within_limit


@repairer("refactor.ruff-fix", Stage.IMPROVE)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    rule = RULES.get(finding.code) if finding.family == "refactor" else None
    if not rule or (rule.only_if_safe and not finding.fix_is_safe):
        return
    if not is_within_limit(finding, context) or hazards.rules_out(finding, context):
        return
    caveat = rule.caveat or hazards.caveat(finding, context)
    yield from checked_repair(finding, context, f"{rule.summary} ({finding.code})", rule.benefit, caveat)
