"""The judge's second look at its provisional steps. It gives the last word to the whole commands."""

from collections.abc import Iterator

from heal_action.core.records import Confidence
from heal_action.diagnose import test_plan
from heal_action.diagnose.diagnosis import Diagnosis
from heal_action.execute.runner import CannotRunError
from heal_action.verify import comparison, speed
from heal_action.verify.judge import Judge
from heal_action.verify.trial import Candidate


class Review:
    def __init__(self, judge: Judge) -> None:
        self._judge = judge
        self.doubted: dict[str, str] = {}
        """By candidate id: why it can be no more than a suggestion."""

    def changes_anything(self) -> bool:
        """Confirms the steps, or takes some back and makes sure that they go differently next time.

        True means that the diagnosis is new, so the loop has work again.
        """
        judge = self._judge
        if judge.confirmed == len(judge.steps):
            return False
        if self._widens() or self._whole_suite_disagrees() or self._style_left_behind() or self._doubts():
            return True
        if judge.session.settings.refactor and speed.demotes(judge, self.doubted):
            return True
        judge.confirmed = len(judge.steps)
        return False

    def standing(self) -> int:
        """How many steps may stay when there is no time for a review: those that it could not object to."""
        judge = self._judge
        for at, step in enumerate(judge.steps[judge.confirmed :], judge.confirmed):
            sure = all(candidate.confidence is Confidence.SURE for candidate in step.candidates)
            if step.after.partial or step.tolerated or not (sure or step.after.green):
                return at
        return len(judge.steps)

    def _widens(self) -> bool:
        """A repair outside the scope answers to the tests of the files that it edited, which need a baseline too."""
        judge = self._judge
        session, runner = judge.session, judge.diagnoser.runner
        if not any(command.discovered for command in runner.commands) or judge.diagnosis.stale:
            return False
        if set(judge.tree) <= set(session.project.touched):
            return False
        wider = test_plan.plan(session, {*session.project.touched, *runner.answers_for, *judge.tree})
        runner.answers_for.update(judge.tree)
        if wider == runner.commands:
            return False
        judge.rewind(0)
        runner.commands = wider
        judge.start = judge.diagnoser.first()
        return True

    def _whole_suite_disagrees(self) -> bool:
        judge = self._judge
        narrow, step = judge.diagnosis, judge.steps[-1]
        if not narrow.partial:
            return False
        try:
            watch = judge.reach.watch(judge.steps, judge.tree)
            risky = any(each.confidence is not Confidence.SURE for step in judge.steps for each in step.candidates)
            runs = judge.diagnoser.rerun(narrow.runs, {}, watch, trial=risky)
        except CannotRunError:
            step.after = Diagnosis(narrow.static, narrow.runs, narrow.dynamic, stale=True)
            return False
        judge.reach.learn(runs)
        step.after = judge.diagnoser.diagnosis(narrow.static, runs)
        lost = {test for old, new in zip(narrow.runs, runs, strict=True) for test in comparison.lost_tests(old, new)}
        if lost:
            # If running them in every trial was not enough, they depend on the tests before them.
            judge.thorough = bool(judge.fragile)
            judge.fragile |= lost
            judge.rewind(judge.confirmed)
        return bool(lost or comparison.uncovered(narrow.failures, step.after.failures))

    def _style_left_behind(self) -> bool:
        judge = self._judge
        remaining = {finding.key for finding in judge.diagnosis.blocking}
        for at, step in enumerate(judge.steps):
            blamed = [
                (finding, candidate)
                for finding in step.tolerated
                if finding.key in remaining
                for candidate in step.suspects(finding)
                if not candidate.demoted
            ]
            for finding, candidate in blamed:
                if candidate.family in ("lint", "refactor") or candidate.confidence is Confidence.GUESS:
                    judge.forbidden_lint.add(finding.key)
                else:
                    self.doubted[candidate.id] = f"it leaves {finding.code}: {finding.message}"
            if blamed:
                judge.rewind(at)
                return True
        return False

    def _doubts(self) -> bool:
        """A likely reading stands only if it uncovers no failure that stays."""
        judge = self._judge
        for at, step in enumerate(judge.steps):
            if doubted := dict(self._doubted_in(step.candidates, step.before)):
                self.doubted |= doubted
                judge.rewind(at)
                return True
        return False

    def _doubted_in(self, candidates: tuple[Candidate, ...], before: Diagnosis) -> Iterator[tuple[str, str]]:
        for failure in comparison.uncovered(before.failures, self._judge.diagnosis.failures):
            for candidate in candidates:
                if candidate.confidence is Confidence.LIKELY and comparison.casts_doubt(failure, candidate):
                    yield candidate.id, f"another reading is possible, and {failure.code} remains after this one"
