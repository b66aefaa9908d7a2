"""One run from start to end: take the lock, diagnose, go round the loop, settle the tree, and record it."""

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from heal_action.diagnose.examiner import Examiner
from heal_action.errors import HealError, StopError
from heal_action.execute import commands, process
from heal_action.execute.runner import Runner
from heal_action.execute.session import Session
from heal_action.loop import Loop
from heal_action.memory import log
from heal_action.memory.lessons import Lessons
from heal_action.records import Command
from heal_action.repair.base import Repairer
from heal_action.repair.docket import Docket
from heal_action.report import Report
from heal_action.reporting import assemble
from heal_action.settings import Scope, Settings, Use
from heal_action.verify.judge import Judge
from heal_action.verify.review import Review
from heal_action.verify.workbench import Workbench
from heal_action.workspace.journal import Journal, recover
from heal_action.workspace.project import Project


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
    with project.state.turn(settings.max_time, lambda: print("heal: waiting for another run", file=sys.stderr)):
        recovered = recover(project.state)
        session = Session(project, settings, project.state.new_run(), progress)
        for note in recovered:
            session.log.note("scope", note)
        journal = Journal(project.state, session.folder, root)
        try:
            session.log.write("scope", "files", ", ".join(project.checked[:200]) or "none")
            runner = Runner(session, plan(session) if plan else commands.plan(session, project.touched))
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
        log.record_run(project.state, result.report)
        return result


def _mend(session: Session, runner: Runner, journal: Journal, repairers: Sequence[Repairer] | None) -> Result:
    project, settings = session.project, session.settings
    examiner = Examiner(session, runner)
    judge = Judge(session, examiner, Workbench(session, journal), examiner.first())
    review = Review(judge)
    lessons = Lessons(project.state, project.history.prefix if project.history else "")
    docket = Docket(session, runner, lessons, review.doubted, repairers)
    loop = Loop(judge, review, docket)
    stop_reason = "diagnosis only" if settings.no_healing else loop.run()

    kept = len(judge.steps) if settings.apply_suggestions else judge.firm_steps
    tree = judge.steps[kept - 1].tree if kept else {}
    judge.workbench.show(tree)
    if kept < len(judge.steps):
        _store_suggestions(judge, kept)
    if tree:
        from heal_action.reporting import metrics

        metrics.measure(session, runner, tree, sum(run.seconds for run in judge.diagnosis.runs))
    report = assemble.report(judge, docket, kept, stop_reason, loop.rounds)
    patches = assemble.patch(project, {}, tree), assemble.patch(project, tree, judge.tree)
    return Result(report, project.root, session.folder, *patches)


def _store_suggestions(judge: Judge, kept: int) -> None:
    from heal_action.repair import stored

    session, project = judge.session, judge.session.project
    base = project.history.base if project.history and project.scope.since else ""
    scope = replace(project.scope, paths=tuple(map(os.path.abspath, project.scope.paths)), since=base)
    flags = {name: getattr(session.settings, name) for name in stored.FLAGS}
    scripts = judge.examiner.runner.commands if session.settings.use is Use.SCRIPT else ()
    candidates = [candidate for step in judge.steps[kept:] for candidate in step.candidates]
    suggestions = tuple(map(stored.suggestion, candidates))
    directory = project.history.prefix if project.history else ""
    record = stored.Stored(directory=directory, scope=scope, flags=flags, commands=scripts, suggestions=suggestions)
    stored.save(session.folder, record)
