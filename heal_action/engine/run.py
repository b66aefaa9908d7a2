"""One run from start to end: take the lock, diagnose, go round the loop, leave the proved edits, and record it."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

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
from heal_action.verify.judge import Judge
from heal_action.verify.steps import Steps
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
    project = Project(root, scope, settings.exclude, settings.checks)
    state = State.of(root, project.git)
    with state.lock(settings.max_time, lambda: print("heal: waiting for another run", file=sys.stderr)):
        recovered = recover(state)
        project.cache = state.cache_for(root)
        session = Session(project, settings, state, state.new_run(), progress)
        for note in recovered:
            session.log.note("scope", note)
        journal = Journal(state, session.folder, root)
        try:
            session.log.write("scope", "files", ", ".join(project.checked[:200]) or "none")
            runner = Runner(session, plan(session) if plan else test_plan.plan(session, project.touched))
            result = _repair(session, runner, journal, repairers)
            if not settings.dry_run:
                journal.keep()
        except BaseException as error:
            process.kill_all()
            problems = journal.take_back()
            if isinstance(error, StopError):
                raise HealError(" ".join([str(error), *(problems or ["All of heal's edits were undone."])])) from None
            raise
        if settings.dry_run and (problems := journal.take_back()):
            raise HealError(" ".join(problems))
        healing_log.record_run(state, result.report)
        return result


def _repair(session: Session, runner: Runner, journal: Journal, repairers: Sequence[Repairer] | None) -> Result:
    project = session.project
    diagnoser, working_tree = Diagnoser(session, runner), WorkingTree(session, journal)
    steps = Steps(working_tree, diagnoser.first())
    judge = Judge(session, diagnoser, steps)
    queue = ProposalQueue(judge, repairers)
    loop = Loop(judge, queue)
    stop_reason = "diagnosis only" if session.settings.no_healing else loop.run()

    kept = len(steps) if session.policy.keeps_guesses else steps.before_first_guess
    tree = steps.tree_after(kept)
    working_tree.write(tree)
    if kept < len(steps):
        from heal_action.engine import suggestions

        suggestions.save(session, runner.commands if session.policy.runs_script else (), steps.candidates(kept))
    if tree:
        from heal_action.engine.reporting import metrics

        metrics.measure(session, runner, tree, sum(run.seconds for run in steps.diagnosis.runs))
    report = assemble.report(judge, queue, kept, stop_reason, loop.rounds)
    patches = assemble.patch(project, {}, tree), assemble.patch(project, tree, steps.tree)
    return Result(report, project.root, session.folder, *patches)
