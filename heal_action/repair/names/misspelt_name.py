"""Respells an undefined name as one that is in scope."""

from collections.abc import Iterator

from heal_action.records import Explanation, Finding, Repair
from heal_action.repair.base import Context, repairer
from heal_action.repair.names.slips import outside_tests
from heal_action.repair.names.undefined_readings import Kind, repairs


@repairer("names.misspelt-name", order=Kind.SPELLING)
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    return outside_tests(repairs(finding, context, Kind.SPELLING))
