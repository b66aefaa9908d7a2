"""Removes code that can never run, and writes once what every branch ends with."""

from collections.abc import Iterator

from heal_action.diagnose.refactorings.structure import REPEATED_ENDING, UNREACHABLE
from heal_action.repair import Context, Finding, Repair, Stage, repairer
from heal_action.repair.support.refactor.acceptance import checked_repair, is_within_limit


@repairer("refactor.structure", Stage.IMPROVE)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    if finding.code not in (UNREACHABLE, REPEATED_ENDING) or not is_within_limit(finding, context):
        return
    if finding.code == UNREACHABLE:
        caveat = "it may have been meant to run"
        yield from checked_repair(finding, context, "Remove unreachable code", finding.message, caveat)
    else:
        yield from checked_repair(finding, context, "Move a repeated statement out of its branches", finding.message)
