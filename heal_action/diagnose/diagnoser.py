"""Diagnoses the tree as it stands: the static checks and the commands, side by side."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial

from msgspec.structs import replace

from heal_action.core.kinds import Kind
from heal_action.core.records import Command, CommandRun, Finding, Span
from heal_action.core.threads import Background
from heal_action.diagnose import advice, failures, upgrades
from heal_action.diagnose.attribution import forgotten_files
from heal_action.diagnose.diagnosis import Diagnosis
from heal_action.diagnose.static import StaticAnalysis
from heal_action.execute.runner import CannotRunError, Runner
from heal_action.execute.session import Session
from heal_action.execute.suitability import why_syntax_is_unknown

_IN_ANY_VERSION = (Kind.MERGE_CONFLICT, Kind.UNDECODABLE_FILE)


class Diagnoser:
    def __init__(self, session: Session, runner: Runner) -> None:
        self.session = session
        self.runner = runner
        runner.importing = self._importing
        self._analysis = StaticAnalysis(session)
        self._beside = Background(self._checked_beside_the_commands)
        self._forgotten: list[Finding] = []
        """Files that the commit leaves out. No edit changes that."""
        self._has_upgrades = False

    def _importing(self) -> set[str]:
        from heal_action.analysis.import_graph import import_graph

        touched = self.session.project.touched
        return import_graph(self.session).reaching(path for path in touched if path.endswith(".py"))

    def first(self) -> Diagnosis:
        session = self.session
        session.log.doing("diagnose", "check", f"Checking {len(session.project.checked)} files")
        if session.policy.runs_script:
            runs = self._first_runs()
            self._has_upgrades = not all(run.ok for run in runs) and upgrades.identify(session, runs)
            return self.diagnosis([] if all(run.ok for run in runs) else self.static(), runs)
        with self.runner.starting(self.begin_checks), self._beside:
            runs = self._first_runs()
        static, self._beside = self._beside.result(), Background(self._checked_beside_the_commands)
        if self._needs_tracked_files:
            self._forgotten = forgotten_files.findings(session, self.runner, runs)
        self._has_upgrades = upgrades.identify(session, runs)
        return self.diagnosis([*static, *self._project_wide()], runs)

    def begin_checks(self) -> None:
        """Starts the static part of `first`, unless only one thing may run at a time."""
        if self.session.settings.jobs != 1:
            self._beside.begin()

    @property
    def _needs_tracked_files(self) -> bool:
        return self.session.policy.needs_tracked_files and self.session.settings.wants("environment")

    def _checked_beside_the_commands(self) -> list[Finding]:
        session = self.session
        if session.settings.jobs:
            return self._checked(jobs=max(session.settings.jobs - 1, 1))
        later = [advice.prepare, *[forgotten_files.left_out] * self._needs_tracked_files]
        preparations = [Background(partial(prepare, session)).begin() for prepare in later]
        found = self._checked()
        if any(finding.blocking for finding in found):
            self.runner.on_failure()
        elif self.runner.commands:
            session.results.prepare()
        for preparation in preparations:
            preparation.result()
        return found

    def _first_runs(self) -> list[CommandRun]:
        runs = []
        watch = advice.watch(self.session) if self.runner.commands else []
        for command in self.runner.commands:
            try:
                known = self._given(command) or self.runner.earlier_run(command, watch)
                runs.append(known or self._without_excused(self.runner.run(command, watch=watch)))
            except CannotRunError:
                break
            if runs[-1].cut:
                break
        return runs

    def _without_excused(self, run: CommandRun) -> CommandRun:
        if run.ok:
            return run
        from heal_action.diagnose.attribution import excuses

        return excuses.without_excused(self.session, self.runner, run)

    def _given(self, command: Command) -> CommandRun | None:
        if not self.session.settings.junit:
            return None
        from heal_action.execute.junit import first_run

        return first_run(self.session, self.runner, command)

    def static(self, edited: Collection[str] = ()) -> list[Finding]:
        return [*self._checked(edited), *self._project_wide()]

    def _project_wide(self) -> list[Finding]:
        return [*self._forgotten, *(upgrades.findings(self.session) if self._has_upgrades else ())]

    def _checked(self, edited: Collection[str] = (), jobs: int = 0) -> list[Finding]:
        found = self._analysis.findings(edited, jobs)
        unknown = [finding for finding in found if finding.is_syntax_error and finding.kind not in _IN_ANY_VERSION]
        if unknown and (cause := why_syntax_is_unknown(self.session)):
            self.session.not_checked("syntax", cause, "Activate the project's environment, or pass --python.")
            return [finding for finding in found if finding not in unknown]
        return found

    def rerun(
        self,
        earlier: Sequence[CommandRun],
        only: Mapping[Command, Collection[str]],
        watch: Sequence[Span],
        *,
        trial: bool = False,
        watch_from: Collection[str] = (),
    ) -> list[CommandRun]:
        """Runs the commands again, those in `only` for just the tests that it lists. Raises `CannotRunError`."""
        runs = []
        for before in earlier:
            tests = only.get(before.command)
            if tests is not None and not tests:
                runs.append(replace(before, partial=True, reached=None))
                continue
            try:
                run = self.runner.run(before.command, tests, watch, trial=trial, watch_from=watch_from)
                run = _with_unseen_failures(run, before)
            except CannotRunError:
                if not (runs and before.ok and self.session.policy.time_limit):
                    raise
                run = CommandRun(before.command, 0, True, cut=True)  # What the commands before it showed still holds.
            runs.append(_completed(run, before, tests or ()) if run.partial else run)
        return runs

    def diagnosis(self, static: Sequence[Finding], runs: Sequence[CommandRun]) -> Diagnosis:
        if self.session.policy.runs_script and all(run.ok for run in runs):
            static = []  # The script has done its work, and another repair would run it again.
        return Diagnosis(static, runs, [finding for run in runs for finding in failures.findings(self.session, run)])


def _completed(run: CommandRun, before: CommandRun, asked: Collection[str]) -> CommandRun:
    """A narrowed run, with the earlier results of the tests that it left out."""
    kept = {test: outcome for test, outcome in before.outcomes.items() if test not in asked}
    unaffected, cut = before.unaffected.difference(asked), before.cut or run.cut
    return replace(run, outcomes=kept | run.outcomes, seconds=before.seconds, unaffected=unaffected, cut=cut)


def _with_unseen_failures(run: CommandRun, before: CommandRun) -> CommandRun:
    """A failure stands until its test has run again. Raises `CannotRunError` if that leaves nothing new to show."""
    unseen = {test: failure for test, failure in before.failures.items() if test in run.left}
    if not unseen:
        return run
    if run.failures.keys() <= before.failures.keys():
        raise CannotRunError
    return replace(run, failures=unseen | run.failures, outcomes=dict.fromkeys(unseen, "failed") | run.outcomes)
