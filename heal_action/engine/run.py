"""One run from start to end: take the lock, diagnose, go round the loop, settle the tree, and record it."""

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from heal_action.core.errors import HealError, StopError
from heal_action.core.records import Command
from heal_action.core.report import Report
from heal_action.core.settings import Scope, Settings
from heal_action.diagnose import test_plan
from heal_action.diagnose.diagnoser import Diagnoser
from heal_action.engine.loop import Loop
from heal_action.engine.queue import ProposalQueue
from heal_action.engine.reporting import assemble
from heal_action.execute import process
from heal_action.execute.runner import Runner
from heal_action.execute.session import Session
from heal_action.project.project import Project
from heal_action.repair import Repairer
from heal_action.state import healing_log
from heal_action.state.folder import State
from heal_action.state.journal import Journal, recover
from heal_action.state.repair_history import RepairHistory
from heal_action.verify.judge import Judge
from heal_action.verify.review import Review
from heal_action.verify.working_tree import WorkingTree


class Result(NamedTuple):
    report: Report
    root: Path
    folder: Path
    """The run's own folder."""
    patch: bytes
    """Exactly what was verified and applied."""
    suggestions_patch: bytes
    """Applies on top of `patch`."""


def heal(
    scope: Scope,
    settings: Settings,
    root: Path,
    *,
    plan: Callable[[Session], Sequence[Command]] | None = None,
    repairers: Sequence[Repairer] | None = None,
    progress: Callable[[str], None] | None = None,
) -> Result:
    """`plan` gives the commands that must pass, and `repairers` those to ask, in place of the usual ones."""
    project = Project(root, scope, settings.exclude)
    state = State.of(root, project.git)
    with state.lock(settings.max_time, lambda: print("heal: waiting for another run", file=sys.stderr)):
        recovered = recover(state)
        session = Session(project, settings, state, state.new_run(), progress)
        for note in recovered:
            session.log.note("scope", note)
        journal = Journal(state, session.folder, root)
        try:
            session.log.write("scope", "files", ", ".join(project.checked[:200]) or "none")
            runner = Runner(session, plan(session) if plan else test_plan.plan(session, project.touched))
            result = _mend(session, runner, journal, repairers)
            if not settings.dry_run:
                journal.keep()
        except BaseException as error:
            process.kill_all()
            problems = journal.take_back()
            if isinstance(error, StopError):
                raise HealError(" ".join([str(error), *(problems or ["No edit of heal's remains."])])) from None
            raise
        if settings.dry_run and (problems := journal.take_back()):
            raise HealError(" ".join(problems))
        healing_log.record_run(state, result.report)
        return result


def _mend(session: Session, runner: Runner, journal: Journal, repairers: Sequence[Repairer] | None) -> Result:
    project, settings = session.project, session.settings
    diagnoser = Diagnoser(session, runner)
    judge = Judge(session, diagnoser, WorkingTree(session, journal), diagnoser.first())
    review = Review(judge)
    history = RepairHistory(session.state, project.git_changes.prefix if project.git_changes else "")
    queue = ProposalQueue(session, runner, history, review.doubted, repairers)
    loop = Loop(judge, review, queue)
    stop_reason = "diagnosis only" if settings.no_healing else loop.run()

    kept = len(judge.steps) if settings.apply_suggestions else judge.firm_steps
    tree = judge.steps[kept - 1].tree if kept else {}
    judge.working_tree.write(tree)
    if kept < len(judge.steps):
        _store_suggestions(judge, kept)
    if tree:
        from heal_action.engine.reporting import metrics

        metrics.measure(session, runner, tree, sum(run.seconds for run in judge.diagnosis.runs))
    report = assemble.report(judge, queue, kept, stop_reason, loop.rounds)
    patches = assemble.patch(project, {}, tree), assemble.patch(project, tree, judge.tree)
    return Result(report, project.root, session.folder, *patches)


def _store_suggestions(judge: Judge, kept: int) -> None:
    from heal_action.engine import suggestions as stored

    session, project = judge.session, judge.session.project
    base = project.git_changes.base if project.git_changes and project.scope.since else ""
    scope = replace(project.scope, paths=tuple(map(os.path.abspath, project.scope.paths)), since=base)
    flags = {name: getattr(session.settings, name) for name in stored.FLAGS}
    scripts = judge.diagnoser.runner.commands if session.policy.runs_script else ()
    candidates = [candidate for step in judge.steps[kept:] for candidate in step.candidates]
    suggestions = tuple(map(stored.suggestion, candidates))
    directory = project.git_changes.prefix if project.git_changes else ""
    record = stored.Stored(directory=directory, scope=scope, flags=flags, commands=scripts, suggestions=suggestions)
    stored.save(session.folder, record)
