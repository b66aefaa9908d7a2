"""One run from start to end: take the lock, diagnose, go round the loop, leave the proved edits, and record it."""

import sys
from collections.abc import Callable, Sequence
from functools import partial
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
from heal_action.engine.part import Part
from heal_action.engine.queue import ProposalQueue
from heal_action.engine.reporting import assemble
from heal_action.execute import process
from heal_action.execute.runner import Runner
from heal_action.execute.session import Budget, Session
from heal_action.project import globs
from heal_action.project.checks import plan_of
from heal_action.project.project import Project, is_test
from heal_action.repair import Repairer
from heal_action.state import healing_log
from heal_action.state.folder import State
from heal_action.state.journal import Journal, recover
from heal_action.verify.judge import Judge
from heal_action.verify.steps import Steps
from heal_action.verify.working_tree import WorkingTree

MIN_HOOK_SECONDS = 1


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
    """`plan` gives the commands that must pass, and `repairers` those to ask, in place of the usual ones.

    In a monorepo each project goes round the loop by itself, and the edits of all are kept or taken back together.
    """
    project = Project(root, scope, settings.exclude, settings.checks)
    state = State.of(root, project.git)
    with state.lock(settings.max_time, lambda: print("heal: waiting for another run", file=sys.stderr)):
        recovered = recover(state)
        project.cache = state.cache_for(root)
        parts = (not plan and _divide(project, settings)) or [Part(project, settings)]
        folder, is_divided = state.new_run(), len(parts) > 1 or bool(parts[0].folder)
        budget, is_dry_run = Budget(settings.max_time), parts[0].settings.dry_run
        journals: list[Journal] = []
        results: list[Result] = []
        try:
            for part in parts:
                own_folder = state.new_part(folder, len(results) + 1) if is_divided else folder
                part.project.cache = state.cache_for(part.project.root)
                session = Session(part.project, _share(part, folder, results), state, own_folder, progress, budget)
                for note in () if results else recovered:
                    session.log.note("scope", note)
                journals.append(Journal(state, own_folder, part.project.root))
                _log_scope(session)
                runner = Runner(session, plan(session) if plan else _commands(session, part))
                results.append(_repair(session, runner, journals[-1], repairers))
            if not (session.policy.keeps_partial_repairs or results[0].report.green):
                is_dry_run, results[0] = True, results[0]._replace(report=replace(results[0].report, dry_run=True))
            for journal in () if is_dry_run else journals:
                journal.keep()
        except BaseException as error:
            process.kill_all()
            problems = _take_back(journals)
            if isinstance(error, StopError):
                raise HealError(" ".join([str(error), *(problems or ["All of heal's edits were undone."])])) from None
            raise
        if is_dry_run and (problems := _take_back(journals)):
            raise HealError(" ".join(problems))
        if is_divided:
            return _join(Part(project, settings), state, folder, parts, results)
        healing_log.record_run(state, results[0].report)
        return results[0]


def _divide(project: Project, settings: Settings) -> list[Part]:
    if not project.inner_folders:
        return []
    from heal_action.engine import monorepo

    return monorepo.divide(project, settings)


def _share(part: Part, folder: Path, earlier: Sequence[Result]) -> Settings:
    """The parts have one name, and one allowance for the hook's tests."""
    settings = part.settings
    spent = sum(command.before.seconds for result in earlier for command in result.report.commands)
    hook_time = max(settings.hook_time - spent, MIN_HOOK_SECONDS) if spent else settings.hook_time
    return replace(settings, correlation_id=settings.correlation_id or folder.name, hook_time=hook_time)


def _commands(session: Session, part: Part) -> Sequence[Command]:
    project = session.project
    # A changed dependency can reach any test, as a change to the file that declares it can.
    commands = test_plan.plan(session, [*project.touched, *["pyproject.toml"] * part.dependency_changed])
    if not project.other_projects:
        return commands
    if not (any(map(is_test, project.python_files)) or plan_of(project).of("tests")):  # They are all the members'.
        return [command for command in commands if not command.discovered]
    ignored = tuple(f"--ignore={project.root / folder}" for folder in project.other_projects)
    return [
        replace(command, argv=(*command.argv, *ignored)) if command.discovered and "pytest" in command.argv else command
        for command in commands
    ]


def _take_back(journals: Sequence[Journal]) -> list[str]:
    return [problem for journal in reversed(journals) for problem in journal.take_back()]


def _join(whole: Part, state: State, folder: Path, parts: Sequence[Part], results: Sequence[Result]) -> Result:
    """Each project has its own line in the log, since what heal learns is about one project."""
    from heal_action.engine import suggestions
    from heal_action.engine.reporting import combine

    reports: list[tuple[str, Report]] = []
    for part, result in zip(parts, results, strict=True):
        earlier = [report for _, report in reports]
        report = combine.new_problems(result.report, earlier) if part.only_new_problems else result.report
        reports.append((part.folder, report))
        if not (part.only_new_problems and report.green):
            healing_log.record_run(state, report)
    suggestions.join(whole, folder, [result.folder for result in results])
    patches = b"".join(each.patch for each in results), b"".join(each.suggestions_patch for each in results)
    return Result(combine.combined(folder.name, whole.project.prefix, reports), whole.project.root, folder, *patches)


def _log_scope(session: Session) -> None:
    project = session.project
    session.redact.learn_names(project.touched)
    session.log.write("scope", "files", ", ".join(project.checked[:200]) or "none")
    if project.changes and project.git_changes and project.git_changes.lacks_contents and not project.scope.everything:
        cause = "This partial clone could not download the files as they were, so new findings cannot be told from old."
        session.not_checked("the change", cause, "Give git its credentials, or clone without `--filter`.")
    python = [path for path in project.touched if path.endswith(".py") and (project.root / path).is_file()]
    left_out = [path for path in python if project.excludes(path) and not globs.matches(path, session.settings.exclude)]
    if left_out and not project.scope.everything:
        others = f", like {len(left_out) - 1} more" if left_out[1:] else ""
        session.log.note(
            "scope",
            f"{left_out[0]} was left to the project's own checks{others}: it {project.why_excluded(left_out[0])}.",
        )


def _repair(session: Session, runner: Runner, journal: Journal, repairers: Sequence[Repairer] | None) -> Result:
    project = session.project
    diagnoser, working_tree = Diagnoser(session, runner), WorkingTree(session, journal)
    steps = Steps(working_tree, diagnoser.first())
    judge = Judge(session, diagnoser, steps)
    is_resumable = session.policy.is_resumable and (session.settings.resume or not steps.diagnosis.green)
    if is_resumable:
        from heal_action.engine import resume

        resume.begin(session, runner.commands)
        steps.on_add = partial(resume.store, session)
    queue = ProposalQueue(judge, repairers, resume.repairers(session) if is_resumable else ())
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
    working_tree.confirm()
    if is_resumable:
        resume.finish(session, stop_reason)
    report = assemble.report(judge, queue, kept, stop_reason, loop.rounds)
    patches = assemble.patch(project, {}, tree), assemble.patch(project, tree, steps.tree)
    return Result(report, project.root, session.folder, *patches)
