"""Suggests reverting the one part of a change that broke the tests."""

from collections.abc import Iterator

from heal_action.repair import Context, Finding, Repair, Stage, Tier, repairer
from heal_action.search.entry_points import suggestions


@repairer("logic.culprit", Stage.SEARCH, tier=Tier.CHANGE)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    return suggestions(finding, context, reverts_only=True)
