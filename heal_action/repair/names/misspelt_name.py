"""Corrects a misspelt name to one that is in scope."""

from collections.abc import Iterator

from heal_action.repair import Context, Explanation, Finding, Repair, repairer
from heal_action.repair.support.names.typos import outside_tests
from heal_action.repair.support.names.undefined import Mistake, repairs


@repairer("names.misspelt-name")
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    return outside_tests(repairs(finding, context, Mistake.SPELLING))
