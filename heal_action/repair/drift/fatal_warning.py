"""Replaces what a deprecation warning names, in a project that makes warnings errors."""

from collections.abc import Iterator

from heal_action.core.records import Finding, Repair
from heal_action.diagnose.context import Context
from heal_action.repair import Tier, repairer
from heal_action.repair.drift import deprecation
from heal_action.repair.support.drift import hints
from heal_action.repair.support.drift.use_edits import repair


@repairer("drift.fatal-warning", tier=Tier.MESSAGE, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    if finding.failure and finding.code.endswith("Warning") and (mends := deprecation.mends_at(finding, context)):
        yield repair(
            context, mends, f"Warnings are errors here, and this one says “{hints.headline(finding.message)}”."
        )
