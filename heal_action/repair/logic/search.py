"""Suggests a small edit that makes the failing tests pass, or else shows the suspicious lines."""

from collections.abc import Iterator

from heal_action.records import Explanation, Finding, Repair
from heal_action.repair.base import Context, Stage, repairer
from heal_action.repair.logic.suspects import failed_run, inquiry_into, survivors


@repairer("logic.search", Stage.SEARCH, order=20)
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    if not (run := failed_run(finding, context)):
        return
    from heal_action.repair.logic import account

    yield from survivors(finding, context)
    inquiry = inquiry_into(run, context)
    # The same words under each of forty findings would bury them.
    if not inquiry.is_explained or inquiry.sieve.is_settled:
        inquiry.is_explained = True
        yield account.explanation(inquiry, context.project)
