"""Proves that an upgrade is the cause of a failure, before anything looks for a slip in the code."""

from collections.abc import Iterator

from heal_action.repair import Context, Explanation, Finding, Tier, repairer
from heal_action.repair.support.environment import release_causes


@repairer("environment.release-cause", tier=Tier.PRECONDITION)
def propose(finding: Finding, context: Context) -> Iterator[Explanation]:
    # A run with the earlier release also gives its warnings, which the repair of any other finding may need.
    for each in (*context.diagnosis.failures[:1], finding):
        # A script's reruns are few, and are kept for repairs.
        search = release_causes.search_for(each, context) if each.command and each.command.repeatable else None
    if search:
        advice = "Adapt the code to this release, or go back to the earlier one."
        yield Explanation(search.cause, advice, error_type=release_causes.ERROR_TYPE, rules_out=("names", "logic"))
