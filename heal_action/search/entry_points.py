"""What repairers ask of the search. The rest of it is imported only when a command has failed."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from heal_action.core.memo import memoize
from heal_action.core.records import Command, CommandRun, Finding, Repair
from heal_action.diagnose.context import Context

if TYPE_CHECKING:
    from heal_action.search.fault_search import FaultSearch


@memoize
def _searches(context: Context) -> "dict[Command, FaultSearch]":
    return {}


def search_for(run: CommandRun, context: Context) -> "FaultSearch":
    """One bug usually shows as several findings, so they share this."""
    from heal_action.search.fault_search import FaultSearch

    known = _searches(context)
    if run.command not in known:
        known[run.command] = FaultSearch(context, run)
    return known[run.command]


def failed_run(finding: Finding, context: Context) -> CommandRun | None:
    """The run in which a finding's exception was raised, or which failed without one."""
    run = context.diagnosis.run_of(finding.command)
    is_failure = finding.failure is not None or finding.source == "run"
    return run if run and not run.ok and is_failure and finding.family != "syntax" else None


def suggestions(finding: Finding, context: Context, *, reverts_only: bool = False) -> Iterator[Repair]:
    """Each is offered once, for whichever finding asks first. With `reverts_only` it stops at any other."""
    run = failed_run(finding, context)
    if not run or not context.policy.may_search or context.diagnosis.stale:
        return
    if context.policy.runs_script or run.command.script or not run.command.repeatable:
        return
    from heal_action.search import explanation

    search = search_for(run, context)
    while (patch := search.peek()) and (patch.mutant.kind == "revert" or not reverts_only):
        search.take()
        yield explanation.repair(search, patch)


def suspicious_lines(context: Context) -> list[tuple[str, int]]:
    """Paths and lines, most suspicious first. It runs nothing: with no search, the diff and the tracebacks decide."""
    failed = [run for run in context.diagnosis.runs if not run.ok]
    scores: dict[tuple[str, int], float] = {}
    for path, line, score in (suspect for run in failed for suspect in search_for(run, context).suspects()):
        scores[path, line] = max(score, scores.get((path, line), 0))
    return sorted(scores, key=lambda place: -scores[place])
