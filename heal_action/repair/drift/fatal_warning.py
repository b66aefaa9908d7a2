"""Replaces what a deprecation warning names, in a project that makes warnings errors."""

from collections.abc import Iterator

from heal_action.records import Finding, Repair
from heal_action.repair.base import Context, repairer
from heal_action.repair.drift import deprecation, hints
from heal_action.repair.drift.mends import repair


@repairer("drift.fatal-warning", order=25, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    if finding.failure and finding.code.endswith("Warning") and (mends := deprecation.mends_at(finding, context)):
        yield repair(
            context, mends, f"Warnings are errors here, and this one says “{hints.headline(finding.message)}”."
        )
