"""Static checks and advice, as the result cache keeps them: only that they found nothing."""

from collections.abc import Callable

from heal_action.core.memo import memoize
from heal_action.core.records import Finding
from heal_action.core.report import CheckRecord
from heal_action.execute.cache.results import Passed
from heal_action.execute.session import Session


def findings(session: Session, name: str, scope: object, work: Callable[[], list[Finding]]) -> list[Finding]:
    """What `work` finds, unless it has found nothing before. `scope` describes the files that it is given."""
    results, policy, merged = session.results, session.policy, session.project.scope.merged
    # A hook leaves some checks to other hooks, so a result from outside one does for it, but not the reverse.
    own, fullest = (name, scope, merged, policy.in_hook, policy.advice), (name, scope, merged, False, "all")
    if passed := results.find(own) or results.find(fullest):
        for record in passed.checks:
            session.ran(record.name, record.detail, cached=True)
        return []
    records, notes = _records(session, name), len(session.log.notes)
    with session.recording(records):
        found = work()
    if not found and all(record.ran for record in records) and len(session.log.notes) == notes:
        results.add(own, Passed(tuple(records)))
    return found


@memoize
def _records(session: Session, name: str) -> set[CheckRecord]:
    """Over the whole run, since a check that has seen a file's text once does not look at it, or speak, again."""
    return set()
