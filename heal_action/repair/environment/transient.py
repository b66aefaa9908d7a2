"""Waits and retries after a network error, a rate limit or a busy resource."""

import re
import time
from collections.abc import Iterator
from functools import partial

from heal_action.core.records import Action, Confidence, Explanation, Finding, Repair
from heal_action.diagnose.context import Context
from heal_action.repair import Stage, repairer
from heal_action.repair.support.environment import failure_types, retries

_KINDS = {
    "network": ("network error", "Check that the service is up and its address is right, then run it again."),
    "rate_limit": ("rate limit", "Run it again later, make fewer requests, or ask for a higher limit."),
    "busy_resource": ("busy resource", "Find the process that holds it, let it finish, and run it again."),
}


@repairer("environment.transient", Stage.ENVIRONMENT)
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    symptom = failure_types.classify(finding, context)
    if not symptom or symptom.kind not in _KINDS:
        return
    noun, advice = _KINDS[symptom.kind]
    yield Explanation("", error_type=symptom.kind)
    asked = re.search(r"retry.after\W{1,4}(\d{1,4})\b", failure_types.text(finding, context), re.IGNORECASE)
    for attempt in retries.attempts(finding, context, propose.name):
        seconds = max(retries.pause(attempt), min(int(asked[1]), retries.LONGEST_PAUSE) if asked else 0)
        if seconds >= context.session.budget.remaining:
            break
        yield Repair(
            f"Wait and retry after the {noun} (attempt {attempt})",
            f"A {noun} often passes: {symptom.line}",
            Confidence.SURE,
            action=Action(partial(time.sleep, seconds)),
        )
    final = failure_types.code_is_innocent(finding, context)
    yield from retries.give_up(Explanation(f"A {noun}: {symptom.line}", advice, final, symptom.kind), finding, context)
