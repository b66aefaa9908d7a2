"""Replaces what a deprecation warning names, in a project that makes warnings errors."""

from collections.abc import Iterator

from heal_action.diagnose.hints import read_hint
from heal_action.repair import Context, Finding, Kind, Repair, Tier, repairer
from heal_action.repair.drift import deprecation
from heal_action.repair.support.drift.use_edits import combine


@repairer("drift.fatal-warning", tier=Tier.MESSAGE, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    is_raised_warning = finding.failure and finding.kind in (Kind.DEPRECATION, Kind.WARNING)
    if is_raised_warning and (uses := deprecation.edits_at(finding, context)):
        quote = read_hint(finding.message).quote
        yield combine(context, uses, f"Warnings are errors here, and this one says “{quote}”.")
