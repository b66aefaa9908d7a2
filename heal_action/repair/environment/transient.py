"""Waits and retries after a network error, a rate limit or a busy resource."""

import time
from collections.abc import Iterator
from functools import partial

from heal_action.core.records import Action
from heal_action.diagnose import environment_faults
from heal_action.repair import Basis, Context, Evidence, Explanation, Finding, Repair, Stage, repairer
from heal_action.repair.support.environment import retries

_NAME_AND_ADVICE = {
    "network": ("network error", "Check that the service is up and its address is right, then run it again."),
    "rate_limit": ("rate limit", "Run it again later, make fewer requests, or ask for a higher limit."),
    "busy_resource": ("busy resource", "Find the process that holds it, let it finish, and run it again."),
}


@repairer("environment.transient", Stage.ENVIRONMENT)
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    fault = environment_faults.read(finding, context)
    if fault.category not in _NAME_AND_ADVICE:
        return
    noun, advice = _NAME_AND_ADVICE[fault.category]
    yield Explanation("", error_type=fault.category)
    for attempt in retries.attempts(finding, context, propose.name):
        seconds = max(retries.pause(attempt), min(fault.retry_after, retries.MAX_PAUSE))
        if seconds >= context.session.budget.remaining:
            break
        yield Repair(
            f"Wait and retry after the {noun} (attempt {attempt})",
            f"A {noun} is often temporary: {fault.category_line}",
            Evidence(Basis.ENVIRONMENT),
            action=Action(partial(time.sleep, seconds)),
        )
    final = not environment_faults.change_may_be_at_fault(finding, context)
    explanation = Explanation(f"A {noun}: {fault.category_line}", advice, final, fault.category)
    yield from retries.give_up(explanation, finding, context)
