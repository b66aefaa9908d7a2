"""The one judge. It applies candidates, keeps those that it can prove, and takes the others back."""

from collections import Counter
from collections.abc import Collection, Sequence

from heal_action.core.errors import ToolError, UnreadableError
from heal_action.core.records import Command, Confidence
from heal_action.diagnose import failures
from heal_action.diagnose.diagnoser import Diagnoser
from heal_action.diagnose.diagnosis import Diagnosis
from heal_action.execute.runner import CannotRunError
from heal_action.execute.session import Session
from heal_action.verify import comparison, guards
from heal_action.verify.comparison import Objection
from heal_action.verify.line_coverage import Reach
from heal_action.verify.trial import Candidate, Tree, Trial, edits_by_path
from heal_action.verify.working_tree import WorkingTree

SLOW_SUITE_SECONDS = 4
"""Above this, trials run only the failing tests, and the whole suite waits for the review."""
REPEATED_STATE = "it returns to a state that this run has already left"


class Judge:
    def __init__(self, session: Session, diagnoser: Diagnoser, working_tree: WorkingTree, start: Diagnosis) -> None:
        self.session, self.diagnoser, self.working_tree = session, diagnoser, working_tree
        self.start = start
        self.steps: list[Trial] = []
        self.confirmed = 0
        """How many of the steps have passed review. The others are provisional."""
        self.reach = Reach()
        self.fragile: set[str] = set()
        """Tests that every trial runs, because a review found them lost."""
        self.thorough = False
        """Whether every trial runs the whole suite."""
        self.forbidden_lint: set[str] = set()
        """Keys of style findings that no trial may cause any more."""

    @property
    def diagnosis(self) -> Diagnosis:
        return self.steps[-1].after if self.steps else self.start

    @property
    def tree(self) -> Tree:
        return self.steps[-1].tree if self.steps else {}

    @property
    def firm_steps(self) -> int:
        """How many steps come before the first guess. Those after it stand on it, so they are guesses too."""
        guessed = (any(each.confidence is Confidence.GUESS for each in step.candidates) for step in self.steps)
        return next((at for at, is_guess in enumerate(guessed) if is_guess), len(self.steps))

    def verify_batch(self, candidates: Sequence[Candidate]) -> dict[Candidate, str]:
        """Adds a step with as many of the candidates as hold, and returns the objection to each of the others.

        They are tried together, and a group that fails is halved.
        """
        rejected = {each: text for each in candidates if (text := self._inadmissible(each))}
        accepted: Trial | None = None
        queue = [[each for each in candidates if each not in rejected]]
        while queue:
            if not (group := queue.pop()):
                continue
            trial, objections = self._try([*(accepted.candidates if accepted else ()), *group])
            suspects = [(text, [each for each in blamed if each in group] or group) for text, blamed in objections]
            if not objections:
                accepted = trial
            elif culprits := {blamed[0]: text for text, blamed in reversed(suspects) if len(blamed) == 1}:
                rejected |= culprits
                queue.append([each for each in group if each not in culprits])
            else:
                queue += [group[len(group) // 2 :], group[: len(group) // 2]]
        if accepted:
            self.steps.append(accepted)
        self.working_tree.write(self.tree)
        return rejected

    def rewind(self, steps: int) -> None:
        del self.steps[steps:]
        self.confirmed = min(self.confirmed, steps)
        self.working_tree.write(self.tree)

    def _inadmissible(self, candidate: Candidate) -> str | None:
        if candidate.repair.action and self.session.settings.dry_run:
            return "a dry run does nothing that cannot be taken back"
        if (
            candidate.repair.action
            and self.firm_steps < len(self.steps)
            and not self.session.settings.apply_suggestions
        ):
            return "it cannot be taken back, and stands on a suggestion"
        return guards.objection(self.session, candidate)

    def _try(self, candidates: Sequence[Candidate]) -> tuple[Trial, list[Objection]]:
        what = candidates[0].repair.summary if len(candidates) == 1 else f"{len(candidates)} repairs"
        self.session.log.doing("verify", "try", f"Trying: {what}")
        self.session.budget.check()
        before = self.diagnosis
        trial = Trial(tuple(candidates), self.tree, before, before)
        try:
            trial.tree = self._apply(candidates)
        except (ToolError, UnreadableError) as error:
            return trial, [Objection(str(error), candidates)]
        if self._repeats(trial):
            return trial, [Objection(REPEATED_STATE, candidates)]
        trial.after = Diagnosis(self.diagnoser.static(trial.tree), before.runs, before.dynamic, stale=True)
        forbidden_lint = self.forbidden_lint | self._recurring()
        objections = list(comparison.static_objections(trial, forbidden_lint))
        return trial, objections or self._run(trial, forbidden_lint)

    def _apply(self, candidates: Sequence[Candidate]) -> Tree:
        sources = {path: source for candidate in candidates for path, source in candidate.sources.items()}
        edited = {path: sources[path].edited(edits) for path, edits in edits_by_path(candidates).items()}
        self.working_tree.write({**self.tree, **edited})
        for candidate in candidates:
            if candidate.repair.action:
                self.working_tree.perform(candidate.repair.action)
        return dict(self.working_tree.tree)

    def _repeats(self, trial: Trial) -> bool:
        def contents(tree: Tree) -> set[tuple[str, bytes]]:
            original = self.session.project.original
            return {(path, source.data) for path, source in tree.items() if source.data != original(path).data}

        earlier: list[Tree] = [{}, *(step.tree for step in self.steps)]
        return not any(each.repair.action for each in trial.candidates) and contents(trial.tree) in map(
            contents, earlier
        )

    def _recurring(self) -> set[str]:
        """Two fixes that feed each other show as a finding that has been cleared twice already."""
        cleared = Counter(key for step in self.steps for key in {each.finding.key for each in step.candidates})
        return {key for key, times in cleared.items() if times > 1}

    def _run(self, trial: Trial, forbidden_lint: Collection[str]) -> list[Objection]:
        if all(each.repair.outside_proof for each in trial.candidates):
            return []
        risky = any(each.confidence is not Confidence.SURE for each in trial.candidates)
        try:
            watch = self.reach.watch([*self.steps, trial], trial.tree) if trial.before.runs else []
            runs = self.diagnoser.rerun(trial.before.runs, self._narrowed(), watch, trial=risky)
        except CannotRunError:
            return self._without_running(trial)
        self.reach.learn(runs)
        trial.after = self.diagnoser.diagnosis(trial.after.static, runs)
        return list(comparison.dynamic_objections(trial, forbidden_lint))

    def _narrowed(self) -> dict[Command, set[str]]:
        return {
            run.command: run.tests("failed") | (self.fragile & run.outcomes.keys())
            for run in self.diagnosis.runs
            if run.outcomes and run.command.repeatable and "" not in run.failures
            if run.seconds > SLOW_SUITE_SECONDS and not self.thorough
        }

    def _without_running(self, trial: Trial) -> list[Objection]:
        """Static proof will do for a repair that has evidence of its own. A guess has only the tests."""
        targets = {(each.finding.path, each.finding.line, each.finding.name) for each in trial.candidates}
        compiling = {each.finding.path for each in trial.candidates if each.family == "syntax"}
        remaining = [
            finding
            for finding in trial.before.dynamic
            if (finding.path, finding.line, finding.name) not in targets
            and not (finding.family == "syntax" and finding.path in compiling)
        ]
        trial.after = Diagnosis(trial.after.static, trial.before.runs, remaining, stale=True)
        return [
            Objection("only running the commands could prove it", [each])
            for each in trial.candidates
            if each.confidence is Confidence.GUESS and each.finding.source == failures.SOURCE
        ]
