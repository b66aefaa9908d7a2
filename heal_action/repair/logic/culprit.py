"""Suggests taking back the one part of a change that turned the tests red."""

from collections.abc import Iterator

from heal_action.records import Finding, Repair
from heal_action.repair.base import Context, Stage, repairer
from heal_action.repair.logic.suspects import survivors


@repairer("logic.culprit", Stage.SEARCH, order=10)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    return survivors(finding, context, reversals_only=True)
