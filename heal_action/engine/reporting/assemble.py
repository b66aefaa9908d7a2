"""Puts the report together, and takes the secrets out of it."""

import time
from functools import partial
from typing import Any

import msgspec

from heal_action import __version__
from heal_action.core.records import CommandRun, Finding
from heal_action.core.redaction import Redactor
from heal_action.core.report import CommandRecord, FinalStatus, Report, RunRecord
from heal_action.diagnose import advice as analysis
from heal_action.diagnose import engines
from heal_action.diagnose.diagnosis import Diagnosis
from heal_action.engine.queue import ProposalQueue
from heal_action.engine.reporting import causes, checks, errors, prevention, repairs
from heal_action.execute.runner import display
from heal_action.execute.session import Session
from heal_action.project import diffs
from heal_action.project.project import Project
from heal_action.verify.judge import Judge
from heal_action.verify.trial import Tree

MAX_ADVICE = 2000
_IDENTIFIERS = frozenset(
    {"run_id", "started_at", "use", "head", "final_status", "stop_reason", "packages", "id", "error_id", "level"}
    | {"directory", "repairer", "family", "confidence", "severity", "source", "heal_version", "verdict"}
)


def report(judge: Judge, queue: ProposalQueue, kept: int, stop_reason: str, rounds: int) -> Report:
    """The first `kept` steps stay; the others are suggestions. The tree must show the last step that stays."""
    session, project, settings = judge.session, judge.session.project, judge.session.settings
    steps = judge.steps
    final = steps.diagnosis_after(kept)
    green = final.green
    fixes = repairs.records(judge, 0, kept)
    problems = [(finding, errors.remaining(project, finding, final, queue)) for finding in final.blocking]
    classified = [*causes.by_cause(judge, kept, problems), *errors.repaired(steps.between(0, kept), final, queue)]
    hints = [*_weakenings(session), *analysis.findings(session, steps.start, final)]
    advice = [errors.remaining(project, finding, final, queue) for finding in hints]
    if len(advice) > MAX_ADVICE:
        session.log.note("diagnose", f"Only the first {MAX_ADVICE} of {len(advice)} pieces of advice are listed.")
    suggestions = repairs.records(judge, kept, len(steps))
    paths = {error.path for error in classified} | set(steps.tree)
    for source in filter(None, map(project.readable, filter(None, paths))):
        session.redact.learn(source.text)
    at_limit = stop_reason.startswith("max ")
    status: FinalStatus = "success" if green else "failed_max_attempts" if at_limit else "failed_unfixable"
    records = checks.records(session, judge.diagnoser.runner.commands, steps.start, final)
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
        healed=green and not steps.start.green,
        attempts=judge.diagnoser.runner.reruns if session.policy.runs_script else rounds,
        final_status=status,
        stop_reason="green" if green else "no progress" if stop_reason == "green" else stop_reason,
        files_checked=sum(project.readable(path) is not None for path in project.checked),
        errors_classified=tuple(classified),
        fixes_applied=tuple(fixes),
        suggestions=tuple(suggestions),
        suggestions_heal=bool(suggestions) and steps.diagnosis.green,
        recommendations=tuple(prevention.recommendations(session, fixes, classified)) if fixes else (),
        advice=tuple(advice[:MAX_ADVICE]),
        notes=(*(check.explanation for check in records if not check.ran), *session.log.notes),
        commands=tuple(_command(run, final if kept and not final.stale else None) for run in steps.start.runs),
        metrics=tuple(session.metrics),
        model_usage=session.model_usage,
        packages=session.interpreter.packages()
        if final.runs and not (session.policy.in_hook or session.interpreter.overlay)
        else {},
    )
    return msgspec.convert(_redacted(msgspec.to_builtins(whole), session.redact), Report)


def _weakenings(session: Session) -> list[Finding]:
    # The change under review does not get to turn its review off.
    edits_settings = any(change.new in ("heal.toml", "pyproject.toml") for change in session.project.changes)
    if not session.policy.reviews_change or not (edits_settings or session.settings.uses("weakening")):
        return []
    from heal_action.verify import weakening

    return engines.contained(session, weakening.SOURCE, partial(weakening.findings, session))


def _command(before: CommandRun, final: Diagnosis | None) -> CommandRecord:
    after = final.run_of(before.command) if final else None
    return CommandRecord(display(before.command), _run(before), _run(after) if after else None)


def _run(run: CommandRun) -> RunRecord:
    counts = len(run.tests("passed")), len(run.tests("failed")), len(run.tests("skipped"))
    return RunRecord(run.ok, round(run.seconds, 3), run.peak_memory, *counts)


def _redacted(value: Any, redact: Redactor) -> Any:
    if isinstance(value, dict):
        return {key: inner if key in _IDENTIFIERS else _redacted(inner, redact) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_redacted(inner, redact) for inner in value]
    return redact(value) if isinstance(value, str) and value else value


def patch(project: Project, before: Tree, after: Tree) -> bytes:
    """Exact, and so not redacted. Its paths start at the top of the repository, as `git apply` expects.

    Files that git ignores are left out: they belong in no commit.
    """
    ignored = project.git_changes.ignored(after) if project.git_changes else set()
    patches = []
    for path in sorted(after.keys() - ignored):
        old, new = before.get(path) or project.original(path), after[path]
        real_path = project.prefix + (project.relative((project.root / path).resolve()) or path)
        patches.append(diffs.patch(real_path, old.content, new.content, mode=new.mode or old.mode))
    return b"".join(patches)
