"""Respells an undefined name as one that is in scope."""

from heal_action.records import Finding, Repair
from heal_action.repair.base import Context, repairer
from heal_action.repair.names.undefined_readings import Kind, repairs


@repairer(order=Kind.SPELLING)
def propose(finding: Finding, context: Context) -> list[Repair]:
    return repairs(finding, context, Kind.SPELLING)
