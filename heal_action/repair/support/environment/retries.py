"""How often, and how soon, a command may be tried again."""

import random
from collections.abc import Iterator

from heal_action.core.errors import StopError
from heal_action.core.records import Command
from heal_action.repair import Context, Explanation, Finding

FIRST_PAUSE = 1.0
MAX_PAUSE = 60


def attempts(finding: Finding, context: Context, repairer: str) -> Iterator[int]:
    """Counts from 1. The failures of one run share the count, since each retry reruns them all."""
    distinct = {other.key: other for other in context.diagnosis.findings}.values()
    made = sum(attempt.repairer == repairer for other in distinct for attempt in context.tried(other))
    for attempt in range(made + 1, context.policy.max_retries + 1):
        if may_rerun(finding, context):
            yield attempt


def may_rerun(finding: Finding, context: Context) -> bool:
    """An action cannot be undone, so none is proposed unless a run can verify it."""
    command = finding.command
    if command is None or context.diagnosis.stale:
        return False
    return command.repeatable or context.runner.reruns < context.settings.max_attempts


def is_safe_to_repeat(command: Command, context: Context) -> bool:
    script = context.settings.scripts.get(command.script)
    return command.repeatable or bool(script and script.idempotent)


def pause(attempt: int) -> float:
    """It doubles each time. The jitter keeps jobs that failed together from coming back together."""
    return min(FIRST_PAUSE * 2.0 ** min(attempt - 1, 10), MAX_PAUSE) * random.uniform(1, 1.5)


def give_up(explanation: Explanation, finding: Finding, context: Context) -> Iterator[Explanation]:
    """Explains, and ends the run as `failed_max_attempts` if it is a script's reruns that ran out."""
    reruns = context.runner.reruns
    if reruns and not may_rerun(finding, context):
        yield Explanation(explanation.cause, explanation.advice, False, explanation.error_type, explanation.evidence)
        raise StopError("max attempts", f"The command was rerun {reruns} times. Raise --max-attempts.")
    yield explanation
