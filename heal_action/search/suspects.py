"""The inquiries into one state of the tree, and the lines that they suspect."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from heal_action.core.records import Command, CommandRun, Finding, Repair
from heal_action.diagnose.context import Context

if TYPE_CHECKING:
    from heal_action.search.fault_search import FaultSearch

_inquiries: "WeakKeyDictionary[Context, dict[Command, FaultSearch]]" = WeakKeyDictionary()


def inquiry_into(run: CommandRun, context: Context) -> "FaultSearch":
    """One bug usually shows as several findings, so they share this."""
    from heal_action.search.fault_search import FaultSearch

    known = _inquiries.setdefault(context, {})
    if run.command not in known:
        known[run.command] = FaultSearch(replace(context), run)  # A copy, or the value would keep its key alive.
    return known[run.command]


def failed_run(finding: Finding, context: Context) -> CommandRun | None:
    """The run in which a finding's exception was raised, or which failed without one."""
    run = context.diagnosis.run_of(finding.command)
    is_failure = finding.failure is not None or finding.source == "run"
    return run if run and not run.ok and is_failure and finding.family != "syntax" else None


def survivors(finding: Finding, context: Context, *, reversals_only: bool = False) -> Iterator[Repair]:
    """Each is offered once, for whichever finding asks first. With `reversals_only` it stops at any other."""
    run = failed_run(finding, context)
    if not run or not _may_search(run, context):
        return
    from heal_action.search import explanation

    inquiry = inquiry_into(run, context)
    while (survivor := inquiry.peek()) and (survivor.guess.kind == "reversal" or not reversals_only):
        inquiry.take()
        yield explanation.repair(inquiry, survivor)


def _may_search(run: CommandRun, context: Context) -> bool:
    command = run.command
    is_script = context.policy.runs_script or command.script or not command.repeatable
    return context.policy.may_search and not is_script and not context.diagnosis.stale


def suspicious_lines(context: Context) -> list[tuple[str, int, float]]:
    """Each path, line and score, from 1 down. It runs nothing: with no search, the diff and the tracebacks decide."""
    failed = [run for run in context.diagnosis.runs if not run.ok]
    scores: dict[tuple[str, int], float] = {}
    for path, line, score in (each for run in failed for each in inquiry_into(run, context).suspects()):
        scores[path, line] = max(score, scores.get((path, line), 0))
    return sorted(((*place, score) for place, score in scores.items()), key=lambda each: -each[2])
