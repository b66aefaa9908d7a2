"""Suggests a small edit that makes the failing tests pass, or else shows the suspicious lines."""

from collections.abc import Iterator

from heal_action.core.records import Explanation, Finding, Repair
from heal_action.diagnose.context import Context
from heal_action.repair import Stage, repairer
from heal_action.search.suspects import failed_run, inquiry_into, survivors


@repairer("logic.search", Stage.SEARCH)
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    if not (run := failed_run(finding, context)):
        return
    from heal_action.search import explanation

    yield from survivors(finding, context)
    inquiry = inquiry_into(run, context)
    # The same words under each of forty findings would bury them.
    if not inquiry.is_explained or inquiry.sieve.is_settled:
        inquiry.is_explained = True
        yield explanation.explanation(inquiry, context.project)
