"""Takes a diagnosis round the loop, and leaves the proved edits. A healthy run never imports this."""

from collections.abc import Sequence
from functools import partial

from heal_action.diagnose.diagnoser import Diagnoser
from heal_action.diagnose.diagnosis import Diagnosis
from heal_action.engine import resume, suggestions
from heal_action.engine.loop import Loop
from heal_action.engine.queue import ProposalQueue
from heal_action.engine.reporting import causes, errors, metrics, prevention, repairs
from heal_action.engine.reporting.assemble import Outcome
from heal_action.execute.session import Session
from heal_action.repair import Repairer
from heal_action.state.journal import Journal
from heal_action.verify.judge import Judge
from heal_action.verify.steps import Steps
from heal_action.verify.working_tree import WorkingTree


def repair(
    session: Session, diagnoser: Diagnoser, start: Diagnosis, journal: Journal, repairers: Sequence[Repairer] | None
) -> Outcome:
    runner, working_tree = diagnoser.runner, WorkingTree(session, journal)
    steps = Steps(working_tree, start)
    judge = Judge(session, diagnoser, steps)
    is_resumable = session.policy.is_resumable and (session.settings.resume or not start.green)
    if is_resumable:
        resume.begin(session, runner.commands)
        steps.on_add = partial(resume.store, session)
    queue = ProposalQueue(judge, repairers, resume.repairers(session) if is_resumable else ())
    loop = Loop(judge, queue)
    stop_reason = "diagnosis only" if session.settings.no_healing else loop.run()

    kept = len(steps) if session.policy.keeps_guesses else steps.before_first_guess
    tree = steps.tree_after(kept)
    working_tree.write(tree)
    if kept < len(steps):
        suggestions.save(session, runner.commands if session.policy.runs_script else (), steps.candidates(kept))
    if tree:
        metrics.measure(session, runner, tree, sum(run.seconds for run in steps.diagnosis.runs))
    working_tree.confirm()
    if is_resumable:
        resume.finish(session, stop_reason)
    return _outcome(judge, queue, kept, stop_reason, loop.rounds)


def _outcome(judge: Judge, queue: ProposalQueue, kept: int, stop_reason: str, rounds: int) -> Outcome:
    """The first `kept` steps stay; the others are suggestions. The tree must show the last step that stays."""
    session, steps = judge.session, judge.steps
    project, final, tree = session.project, steps.diagnosis_after(kept), steps.tree_after(kept)
    fixes = repairs.records(judge, 0, kept)
    problems = [(finding, errors.remaining(project, finding, final, queue)) for finding in final.blocking]
    classified = [*causes.by_cause(judge, kept, problems), *errors.repaired(steps.between(0, kept), final, queue)]
    suggested = repairs.records(judge, kept, len(steps))
    return Outcome(
        steps.start,
        final,
        stop_reason,
        rounds,
        errors=tuple(classified),
        fixes=tuple(fixes),
        suggestions=tuple(suggested),
        suggestions_heal=bool(suggested) and steps.diagnosis.green,
        recommendations=tuple(prevention.recommendations(session, fixes, classified)) if fixes else (),
        edited=tuple(steps.tree),
        patch=repairs.patch(project, {}, tree),
        suggestions_patch=repairs.patch(project, tree, steps.tree),
        queue=queue,
    )
