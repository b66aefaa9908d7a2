"""Shows where a command hung, and gives it twice the time once, if it is safe to run again."""

from collections.abc import Iterator
from functools import partial

from heal_action.core.records import Action
from heal_action.repair import Basis, Context, Evidence, Explanation, Finding, Kind, Repair, Stage, repairer
from heal_action.repair.support.environment import retries


@repairer("environment.timeout", Stage.RERUN)
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    command, run = finding.command, context.diagnosis.run_of(finding.command)
    if finding.kind is not Kind.TIMEOUT or not command or not run or run.killed != "time":
        return
    limits, is_safe = context.runner.limits, retries.is_safe_to_repeat(command, context)
    limit = command.timeout or context.settings.timeout
    yield Explanation("", error_type="timeout")
    if limit and is_safe and 2 * limit < context.session.budget.remaining:
        for attempt in retries.attempts(finding, context, propose.name):
            if attempt == 1 and command not in limits:
                yield Repair(
                    f"Retry with a limit of {2 * limit:g} s",
                    f"It was stopped at {limit:g} s{_location(finding)}. If this is usual, raise `timeout`.",
                    Evidence(Basis.ENVIRONMENT),
                    action=Action(partial(limits.update, {command: 2 * limit})),
                )
                limits.pop(command, None)
    advice = "If it is only slow, raise `timeout`; otherwise see what it waits for, or why its loop never ends."
    if not is_safe:
        advice += " It may have done half its work, so it is retried only if its settings say `idempotent = true`."
    # In a test, the change may have made a loop endless.
    yield Explanation(f"It hung{_location(finding)}.", advice, not finding.tests, "timeout")


def _location(finding: Finding) -> str:
    failure = finding.failure
    if not failure or not (place := failure.place):
        return ""
    last = failure.frames[-1]
    return f" at {place.path}:{place.line}" + ("" if last is place else f", inside `{last.function}` of {last.path}")
