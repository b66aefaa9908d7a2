"""Puts the report together, and takes the secrets out of it."""

import time
from collections.abc import Callable
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from heal_action import __version__
from heal_action.core.records import CommandRun, Finding
from heal_action.core.report import CommandRecord, ErrorRecord, FinalStatus, RepairRecord, Report, RunRecord
from heal_action.diagnose import advice as analysis
from heal_action.diagnose import engines
from heal_action.diagnose.diagnosis import Diagnosis
from heal_action.engine.reporting import checks
from heal_action.execute.runner import Runner, display
from heal_action.execute.session import Session

if TYPE_CHECKING:
    from heal_action.engine.queue import ProposalQueue

MAX_ADVICE = 2000
_IDENTIFIERS = frozenset(
    {"run_id", "started_at", "use", "head", "final_status", "stop_reason", "packages", "id", "error_id", "level"}
    | {"directory", "repairer", "family", "confidence", "severity", "source", "heal_version", "verdict"}
)


class Outcome(NamedTuple):
    """What the loop made of the first diagnosis."""

    start: Diagnosis
    final: Diagnosis
    stop_reason: str = "green"
    rounds: int = 0
    errors: tuple[ErrorRecord, ...] = ()
    fixes: tuple[RepairRecord, ...] = ()
    suggestions: tuple[RepairRecord, ...] = ()
    suggestions_heal: bool = False
    recommendations: tuple[str, ...] = ()
    edited: tuple[str, ...] = ()
    """By the repairs or the suggestions."""
    patch: bytes = b""
    suggestions_patch: bytes = b""
    queue: "ProposalQueue | None" = None


def report(session: Session, runner: Runner, outcome: Outcome) -> Report:
    """The tree must be the one that stays."""
    project, settings = session.project, session.settings
    start, final, stop_reason = outcome.start, outcome.final, outcome.stop_reason
    green, advice = final.green, _advice(session, outcome)
    paths = {*(error.path for error in outcome.errors), *outcome.edited}
    for source in filter(None, map(project.readable, filter(None, paths))):
        session.redact.learn(source.text)
    at_limit = stop_reason.startswith("max ")
    status: FinalStatus = "success" if green else "failed_max_attempts" if at_limit else "failed_unfixable"
    records = checks.records(session, runner.commands, start, final)
    whole = Report(
        run_id=session.folder.name,
        correlation_id=settings.correlation_id or session.folder.name,
        started_at=time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - session.budget.elapsed)),
        seconds=round(session.budget.elapsed, 3),
        heal_version=__version__,
        use=settings.mode.value,
        directory=project.prefix,
        head=project.git_changes.head if project.git_changes else "",
        dry_run=settings.dry_run,
        checks=records,
        healed=green and not start.green,
        attempts=runner.reruns if session.policy.runs_script else outcome.rounds,
        final_status=status,
        stop_reason="green" if green else "no progress" if stop_reason == "green" else stop_reason,
        files_checked=sum(project.readable(path) is not None for path in project.checked),
        errors_classified=outcome.errors,
        fixes_applied=outcome.fixes,
        suggestions=outcome.suggestions,
        suggestions_heal=outcome.suggestions_heal,
        recommendations=outcome.recommendations,
        advice=advice,
        notes=(*(check.explanation for check in records if not check.ran), *session.log.notes),
        commands=tuple(_command(run, final if outcome.fixes and not final.stale else None) for run in start.runs),
        metrics=tuple(session.metrics),
        model_usage=session.model_usage,
        packages=session.interpreter.packages()
        if final.runs and not (session.policy.in_hook or session.interpreter.overlay)
        else {},
    )
    return msgspec.convert(_redacted(msgspec.to_builtins(whole), cache(session.redact)), Report)


def _advice(session: Session, outcome: Outcome) -> tuple[ErrorRecord, ...]:
    if not (hints := [*_weakenings(session), *analysis.findings(session, outcome.start, outcome.final)]):
        return ()
    from heal_action.engine.reporting import errors

    if len(hints) > MAX_ADVICE:
        session.log.note("diagnose", f"Only the first {MAX_ADVICE} of {len(hints)} pieces of advice are listed.")
    return tuple(errors.remaining(session.project, each, outcome.final, outcome.queue) for each in hints[:MAX_ADVICE])


def _weakenings(session: Session) -> list[Finding]:
    # The change under review does not get to turn its review off.
    edits_settings = any(change.new in ("heal.toml", "pyproject.toml") for change in session.project.changes)
    if not session.policy.reviews_change or not (edits_settings or session.settings.uses("weakening")):
        return []
    from heal_action.verify import weakening

    return engines.contained(session, weakening.SOURCE, partial(weakening.findings, session))


def _command(before: CommandRun, final: Diagnosis | None) -> CommandRecord:
    after = final.run_of(before.command) if final else None
    return CommandRecord(
        display(before.command), _run(before), _run(after) if after else None, (after or before).cached
    )


def _run(run: CommandRun) -> RunRecord:
    counts = len(run.tests("passed")), len(run.tests("failed")), len(run.tests("skipped"))
    return RunRecord(run.ok, 0 if run.cached else round(run.seconds, 3), run.peak_memory, *counts)


def _redacted(value: Any, redact: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {key: inner if key in _IDENTIFIERS else _redacted(inner, redact) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_redacted(inner, redact) for inner in value]
    return redact(value) if isinstance(value, str) and value else value
