"""Reruns what failed before anything is guessed. A failure that comes and goes would make any edit look right."""

from collections.abc import Iterator, Sequence

from heal_action.core.memo import memoize
from heal_action.core.records import Command, CommandRun, Severity
from heal_action.project.project import is_test
from heal_action.repair import Context, Explanation, Finding, Kind, Stage, Tier, repairer

MAX_FULL_RERUN_SECONDS = 30
"""For a command that cannot be narrowed to its failing tests."""
MAX_BISECTIONS = 12
MAX_FLAKY_FAILURES = 2
"""More than these, after a change to the code, are the change's doing."""

_SELDOM_FLAKY = ("TypeError", "AttributeError", "UnboundLocalError")
_FLAKY_ADVICE = (
    "Look for a dependence on time, randomness, the order of a set, threads or files left by an earlier run."
)


@repairer("environment.flaky", Stage.RERUN, tier=Tier.FALLBACK)
def propose(finding: Finding, context: Context) -> Iterator[Explanation]:
    first = context.diagnosis.run_of(finding.command)
    if not first or not _is_worth_a_rerun(finding, first, context):
        return
    alone = _rerun(context, first.command, _tests_to_rerun(context, first))
    # Beside a real fault in changed code, a test that passes alone most likely fails because of that fault.
    if not _passes(finding, alone) or (alone.failures and _code_has_changed(context)):
        return
    if alone.partial and len(alone.outcomes) < len(first.outcomes) and _is_order_dependent(finding, first, context):
        polluter = _polluter(finding, first, context)
        yield Explanation(
            f"{finding.tests[0]} passes alone, and fails after {polluter or 'other tests'}.",
            "They share state, such as a global, a default argument or a file. Reset it between the tests.",
            final=not _code_has_changed(context),  # The change may have lost a reset.
            error_type="order_dependent",
        )
    else:
        cause = f"{finding.tests[0] if finding.tests else 'The command'} failed, then passed with nothing changed."
        yield Explanation(cause, _FLAKY_ADVICE, final=True, error_type="flaky")


def _is_worth_a_rerun(finding: Finding, run: CommandRun, context: Context) -> bool:
    if not run.command.repeatable or run.killed or context.diagnosis.stale or not _may_be_flaky(finding):
        return False
    is_deterministic = finding.code in _SELDOM_FLAKY and not is_test(finding.path)
    if _code_has_changed(context) and (is_deterministic or len(run.failures) > MAX_FLAKY_FAILURES):
        return False
    return any("pytest" in word for word in run.command.argv) or run.seconds < MAX_FULL_RERUN_SECONDS


def _code_has_changed(context: Context) -> bool:
    paths = (path for change in context.project.changes for path in change.paths)
    return any(path.endswith(".py") and not is_test(path) for path in paths)


def _may_be_flaky(finding: Finding) -> bool:
    return finding.source == "run" and finding.severity is Severity.HIGH and finding.kind is not Kind.UNDEFINED_NAME


def _tests_to_rerun(context: Context, run: CommandRun) -> frozenset[str] | None:
    """One rerun serves all the findings of a command."""
    findings = filter(_may_be_flaky, context.diagnosis.failures)
    return frozenset(test for finding in findings if finding.command == run.command for test in finding.tests) or None


@memoize
def _rerun(context: Context, command: Command, tests: frozenset[str] | None) -> CommandRun:
    return context.runner.run(command, tests)


def _passes(finding: Finding, run: CommandRun) -> bool:
    return set(finding.tests) <= run.tests("passed") if finding.tests else run.ok


def _is_order_dependent(finding: Finding, first: CommandRun, context: Context) -> bool:
    """Both results must repeat, or the test is merely flaky."""
    fails_again = not _passes(finding, _rerun(context, first.command, None))
    return fails_again and _passes(finding, context.runner.run(first.command, finding.tests))


def _polluter(finding: Finding, first: CommandRun, context: Context) -> str:
    """The one earlier test after which it fails, if bisection finds it within `search-time`."""
    victim, order, budget = finding.tests[0], list(first.outcomes), context.session.budget
    deadline = budget.elapsed + (context.settings.search_time if context.policy.may_search else 0)

    def fails_after(tests: Sequence[str]) -> bool:
        return budget.elapsed < deadline and victim in context.runner.run(first.command, {*tests, victim}).failures

    earlier, is_proved = order[: order.index(victim)], False
    for _ in range(MAX_BISECTIONS):
        if len(earlier) > 1:
            half = len(earlier) // 2
            is_proved = fails_after(earlier[:half])
            earlier = earlier[:half] if is_proved else earlier[half:]
    return earlier[0] if len(earlier) == 1 and (is_proved or fails_after(earlier)) else ""
