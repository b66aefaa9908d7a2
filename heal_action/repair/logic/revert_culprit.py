"""Suggests taking back the one part of a change that turned the tests red."""

from collections.abc import Iterator

from heal_action.core.records import Finding, Repair
from heal_action.diagnose.context import Context
from heal_action.repair import Stage, Tier, repairer
from heal_action.search.suspects import survivors


@repairer("logic.culprit", Stage.SEARCH, tier=Tier.CHANGE)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    return survivors(finding, context, reversals_only=True)
