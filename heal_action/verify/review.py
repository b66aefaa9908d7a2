"""A second look at the judge's provisional steps, in which the whole commands decide."""

from heal_action.core.evidence import Confidence
from heal_action.core.records import Trait
from heal_action.diagnose import test_plan
from heal_action.diagnose.diagnosis import Diagnosis
from heal_action.execute.runner import CannotRunError
from heal_action.verify import comparison, consequences, speed
from heal_action.verify.judge import Judge


class Review:
    def __init__(self, judge: Judge) -> None:
        self._session, self._diagnoser, self._steps = judge.session, judge.diagnoser, judge.steps
        self._coverage, self._constraints = judge.coverage, judge.constraints

    def changes_anything(self) -> bool:
        """Confirms the steps, or rolls some back and adds a constraint, so that they go differently next time.

        True means that the diagnosis is new, so the loop has work again.
        """
        if self._steps.confirmed == len(self._steps):
            return False
        checks = (self._needs_more_tests, self._whole_suite_disagrees, self._leaves_lint, self._doubts, self._slows)
        if any(check() for check in checks):
            return True
        self._steps.confirmed = len(self._steps)
        return False

    def roll_back_unreviewed(self) -> None:
        """When there is no time for a review, only the steps that it could not object to stay."""
        steps = self._steps
        for index, step in enumerate(steps.between(steps.confirmed), steps.confirmed):
            sure = all(candidate.confidence is Confidence.SURE for candidate in step.candidates)
            if step.after.partial or step.tolerated or not (sure or step.after.green) or self._doubts_about(index):
                return steps.roll_back(index)
        return steps.restore_tree()

    def _needs_more_tests(self) -> bool:
        """A repair outside the scope must pass the scripts that reach its files, which need a baseline too."""
        steps, runner, touched = self._steps, self._diagnoser.runner, self._session.project.touched
        if not any(command.discovered for command in runner.commands) or steps.diagnosis.stale:
            return False
        if set(steps.tree) <= set(touched):
            return False
        wider = test_plan.plan(self._session, {*touched, *runner.extra_paths, *steps.tree})
        runner.extra_paths.update(steps.tree)
        if wider == runner.commands:
            return False
        steps.roll_back(0)
        runner.commands = wider
        steps.rediagnose(self._diagnoser.first())
        return True

    def _whole_suite_disagrees(self) -> bool:
        steps, constraints = self._steps, self._constraints
        narrow = steps.diagnosis
        if not narrow.partial:
            return False
        try:
            watch = self._coverage.watch(list(steps), steps.tree)
            risky = any(candidate.confidence is not Confidence.SURE for candidate in steps.candidates())
            runs = self._diagnoser.rerun(narrow.runs, {}, watch, trial=risky)
        except CannotRunError:
            steps.rediagnose(Diagnosis(narrow.static, narrow.runs, narrow.dynamic, stale=True))
            return False
        self._coverage.record(runs)
        whole = self._diagnoser.diagnosis(narrow.static, runs)
        steps.rediagnose(whole)
        lost = {test for old, new in zip(narrow.runs, runs, strict=True) for test in comparison.lost_tests(old, new)}
        if lost:
            # If running them in every trial was not enough, they depend on the tests before them.
            constraints.whole_suite = bool(constraints.required_tests)
            constraints.required_tests |= lost
            steps.roll_back(steps.confirmed)
        return bool(lost or comparison.uncovered(narrow.failures, whole.failures))

    def _leaves_lint(self) -> bool:
        remaining = {finding.key for finding in self._steps.diagnosis.blocking}
        for index, step in enumerate(self._steps):
            blamed = [
                (finding, candidate)
                for finding in step.tolerated
                if finding.key in remaining
                for candidate in step.suspects(finding)
                if not candidate.demoted
            ]
            for finding, candidate in blamed:
                if Trait.CLEANUP in candidate.traits or candidate.confidence is Confidence.GUESS:
                    self._constraints.forbidden_lint.add(finding.key)
                else:
                    self._constraints.doubts[candidate.id] = f"it leaves {finding.code}: {finding.message}"
            if blamed:
                self._steps.roll_back(index)
                return True
        return False

    def _doubts(self) -> bool:
        """A repair stays only if no failure that it uncovered, and that remains, can come from it."""
        for index in range(len(self._steps)):
            if doubts := self._doubts_about(index):
                self._constraints.doubts |= doubts
                self._steps.roll_back(index)
                return True
        return False

    def _doubts_about(self, index: int) -> dict[str, str]:
        steps = self._steps.between(index)
        return {
            candidate.id: f"{failure.code} remains after it, and may come from it"
            for failure in comparison.uncovered(steps[0].before.failures, self._steps.diagnosis.failures)
            for candidate in steps[0].candidates
            if (candidate.confidence is Confidence.LIKELY and comparison.casts_doubt(failure, candidate))
            or (candidate.confidence is Confidence.SURE and consequences.may_cause(candidate, steps, failure))
        }

    def _slows(self) -> bool:
        """Refactorings that make the tests measurably slower are only suggested."""
        steps = self._steps
        first = next((at for at, step in enumerate(steps) if Trait.REFACTORING in step.candidates[0].traits), None)
        if first is None or not (reason := speed.slowdown(self._session, self._diagnoser.runner, steps, first)):
            return False
        refactorings = (candidate for candidate in steps.candidates(first) if Trait.REFACTORING in candidate.traits)
        self._constraints.doubts |= {candidate.id: reason for candidate in refactorings}
        steps.roll_back(first)
        return True
