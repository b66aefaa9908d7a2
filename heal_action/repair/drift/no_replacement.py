"""Explains the changes in Python and its libraries that need a person's decision."""

from collections.abc import Iterator

from heal_action.diagnose.removals.explanations import explanations
from heal_action.repair import Context, Explanation, Finding, Tier, repairer


@repairer("drift.no-replacement", tier=Tier.MESSAGE)
def propose(finding: Finding, context: Context) -> Iterator[Explanation]:
    if finding.command:
        yield from explanations(finding)
