"""Takes each project of a run through diagnosis and repair. The edits of all are kept or taken back together."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from heal_action.core.errors import HealError, StopError
from heal_action.core.policy import Policy
from heal_action.core.records import Command
from heal_action.core.report import Report
from heal_action.core.settings import Settings
from heal_action.core.threads import Background
from heal_action.diagnose import test_plan
from heal_action.diagnose.diagnoser import Diagnoser
from heal_action.diagnose.diagnosis import Diagnosis
from heal_action.engine.part import MIN_HOOK_SECONDS, Part
from heal_action.engine.preload import preload
from heal_action.engine.reporting import assemble
from heal_action.engine.result import Result
from heal_action.execute import process
from heal_action.execute.runner import Runner
from heal_action.execute.session import Budget, Session
from heal_action.execute.standby import Standby
from heal_action.project import globs
from heal_action.project.checks import plan_of
from heal_action.project.project import Project, is_test
from heal_action.state import healing_log
from heal_action.state.folder import State

if TYPE_CHECKING:
    from heal_action.repair import Repairer
    from heal_action.state.journal import Journal


class Projects:
    def __init__(
        self,
        project: Project,
        settings: Settings,
        state: State,
        plan: Callable[[Session], Sequence[Command]] | None,
        progress: Callable[[str], None] | None,
        standby: Standby | None,
    ) -> None:
        self._whole, self._state, self._plan, self._progress = Part(project, settings), state, plan, progress
        self._parts = parts = (not plan and _divide(project, settings)) or [self._whole]
        self._folder, self._is_divided = state.new_run(), len(parts) > 1 or bool(parts[0].folder)
        self._budget = Budget(settings.max_time)
        self._standby = None if self._is_divided else standby
        self._journals: list[Journal] = []
        self._results: list[Result] = []
        self._cleanup = ExitStack()

    def heal(self, repairers: "Sequence[Repairer] | None", notes: Sequence[str]) -> Result:
        results, settings = self._results, self._parts[0].settings
        is_dry_run = settings.dry_run
        try:
            ahead = self._side_by_side()
            for at in range(len(self._parts)):
                # What was found ahead holds only while nothing has been repaired.
                is_current = at in ahead and not any(result.report.fixes_applied for result in results)
                diagnoser, start = ahead[at] if is_current else (self._diagnoser(at), None)
                for note in () if at else notes:
                    diagnoser.session.log.note("scope", note)
                results.append(_settle(diagnoser, start or diagnoser.first(), self._journals, repairers))
            if not (Policy.of(settings).keeps_partial_repairs or results[0].report.green):
                is_dry_run, results[0] = True, results[0]._replace(report=replace(results[0].report, dry_run=True))
            for journal in () if is_dry_run else self._journals:
                journal.keep()
        except BaseException as error:
            process.kill_all()
            problems = _take_back(self._journals)
            if isinstance(error, StopError):
                raise HealError(" ".join([str(error), *(problems or ["All of heal's edits were undone."])])) from None
            raise
        finally:
            self._cleanup.close()
        if is_dry_run and (problems := _take_back(self._journals)):
            raise HealError(" ".join(problems))
        if self._is_divided:
            return _join(self._whole, self._state, self._folder, self._parts, results)
        healing_log.record_run(self._state, results[0].report)
        return results[0]

    def _diagnoser(self, at: int) -> Diagnoser:
        part, state = self._parts[at], self._state
        folder = state.part_folder(self._folder, at + 1) if self._is_divided else self._folder
        part.project.cache = state.cache_for(part.project.root)
        settings = _share(part, self._folder, self._results)
        session = Session(part.project, settings, state, folder, self._progress, self._budget, self._standby)
        self._cleanup.callback(session.standby.close)
        _log_scope(session)
        runner = Runner(session, self._plan(session) if self._plan else _commands(session, part))
        if runner.commands and settings.jobs != 1:
            runner.on_failure = Background(partial(preload, session, runner)).begin
        return Diagnoser(session, runner)

    def _side_by_side(self) -> dict[int, tuple[Diagnoser, Diagnosis]]:
        """The first diagnoses, by the part's position. There are none for a single project."""
        own = [at for at, part in enumerate(self._parts) if not part.only_new_problems]
        if len(own) < 2 or self._whole.settings.jobs == 1:
            return {}
        from heal_action.engine import members

        diagnosers = list(map(self._diagnoser, own))
        found = zip(own, diagnosers, members.diagnose(diagnosers, diagnosers[0].session.jobs), strict=True)
        return {at: (diagnoser, diagnosis) for at, diagnoser, diagnosis in found if diagnosis}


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


def _take_back(journals: "Sequence[Journal]") -> list[str]:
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


def _settle(
    diagnoser: Diagnoser, start: Diagnosis, journals: "list[Journal]", repairers: "Sequence[Repairer] | None"
) -> Result:
    session = diagnoser.session
    outcome = assemble.Outcome(start, start)
    if start.findings or not start.green or session.settings.resume:
        from heal_action.engine import repairing
        from heal_action.state.journal import Journal

        journals.append(Journal(session.state, session.folder, session.project.root))
        outcome = repairing.repair(session, diagnoser, start, journals[-1], repairers)
    report = assemble.report(session, diagnoser.runner, outcome)
    session.results.save()
    return Result(report, session.project.root, session.folder, outcome.patch, outcome.suggestions_patch)
