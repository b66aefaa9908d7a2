"""The one judge. It applies candidates, keeps those that it can prove, and rolls back the others."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, partial

from heal_action.core.errors import ToolError, UnreadableError
from heal_action.core.evidence import Confidence
from heal_action.core.records import Command, CommandRun, Trait
from heal_action.core.threads import Background
from heal_action.diagnose import failures, fixers
from heal_action.diagnose.diagnoser import Diagnoser
from heal_action.diagnose.diagnosis import Diagnosis
from heal_action.execute.runner import CannotRunError
from heal_action.execute.session import Session
from heal_action.project.source import Source, apply_edits
from heal_action.verify import comparison
from heal_action.verify.comparison import Objection
from heal_action.verify.line_coverage import LineCoverage
from heal_action.verify.steps import Steps
from heal_action.verify.trial import Candidate, Tree, Trial

SLOW_SUITE_SECONDS = 4
"""Above this, trials run only the failing tests, and the whole suite waits for the review."""
MAX_RESULTS_KEPT = 200
REPEATED_STATE = "it returns to a state that this run has already left"


@dataclass
class Constraints:
    """What the review has learned from the steps that it rolled back. The judge and the queue obey it."""

    required_tests: set[str] = field(default_factory=set)
    """Every trial runs these, because an accepted step once broke them."""
    whole_suite: bool = False
    """Every trial runs all tests."""
    forbidden_lint: set[str] = field(default_factory=set)
    """Keys of style findings that no trial may cause."""
    doubts: dict[str, str] = field(default_factory=dict)
    """By candidate id: why it can be no more than a suggestion."""


class Judge:
    def __init__(self, session: Session, diagnoser: Diagnoser, steps: Steps) -> None:
        self.session, self.diagnoser, self.steps = session, diagnoser, steps
        self.constraints = Constraints()
        self.coverage = LineCoverage()
        self._parsed: dict[str, Source] = {}
        """Edited files that the guards have parsed already."""

    def verify_batch(self, candidates: Sequence[Candidate]) -> dict[Candidate, str]:
        """Adds a step with as many of the candidates as hold, and returns the objection to each of the others.

        They are tried together, and a group that fails is halved.
        """
        rejected, editors = {}, Counter(path for candidate in candidates for path in candidate.sources)
        self._parsed = {}
        for candidate in candidates:
            if text := self._objection_before_trial(candidate):
                rejected[candidate] = text
            elif len(candidates) <= MAX_RESULTS_KEPT and all(editors[path] == 1 for path in candidate.sources):
                self._parsed |= candidate.result
        accepted: Trial | None = None
        groups = [[candidate for candidate in candidates if candidate not in rejected]]
        while groups:
            if not (group := groups.pop()):
                continue
            trial, objections = self._try([*(accepted.candidates if accepted else ()), *group])
            blame = [(text, [one for one in suspects if one in group] or group) for text, suspects in objections]
            if not objections:
                accepted = trial
            elif culprits := {suspects[0]: text for text, suspects in reversed(blame) if len(suspects) == 1}:
                rejected |= culprits
                groups.append([candidate for candidate in group if candidate not in culprits])
            else:
                groups += [group[len(group) // 2 :], group[: len(group) // 2]]
        if accepted:
            self.steps.add(accepted)
        self.steps.restore_tree()
        return rejected

    def _objection_before_trial(self, candidate: Candidate) -> str | None:
        from heal_action.verify import guards  # Late, since a healthy commit has no candidates.

        self.session.budget.check()
        policy = self.session.policy
        if candidate.repair.action and not policy.may_act:
            return "a dry run does nothing that cannot be undone"
        if candidate.repair.action and self.steps.before_first_guess < len(self.steps) and not policy.keeps_guesses:
            return "it cannot be undone, and it depends on a suggestion"
        return guards.objection(self.session, candidate)

    def _try(self, candidates: Sequence[Candidate]) -> tuple[Trial, list[Objection]]:
        what = candidates[0].repair.summary if len(candidates) == 1 else f"{len(candidates)} repairs"
        self.session.log.doing("verify", "try", f"Trying: {what}")
        self.session.budget.check()
        before = self.steps.diagnosis
        trial = Trial(tuple(candidates), self.steps.tree, before, before)
        try:
            trial.tree = self._apply(candidates)
        except (ToolError, UnreadableError) as error:
            return trial, [Objection(str(error), candidates)]
        if self._repeats(trial):
            return trial, [Objection(REPEATED_STATE, candidates)]
        edited = [path for path, source in trial.tree.items() if source.exists]
        checks = Background(lambda: fixers.refreshed(self.session, self.diagnoser.static(edited)))
        rerun = cache(partial(self._rerun, trial))
        if self._runs_beside_the_checks(trial):
            with self.diagnoser.runner.starting(checks.begin), checks:
                rerun()
        trial.after = Diagnosis(checks.result(), before.runs, before.dynamic, stale=True)
        forbidden_lint = self.constraints.forbidden_lint | self._recurring()
        objections = list(comparison.static_objections(trial, forbidden_lint))
        if objections or all(candidate.repair.outside_proof for candidate in candidates):
            return trial, objections
        if (runs := rerun()) is None:
            return trial, self._without_running(trial)
        self.coverage.record(runs)
        trial.after = self.diagnoser.diagnosis(trial.after.static, runs)
        return trial, list(comparison.dynamic_objections(trial, forbidden_lint))

    def _runs_beside_the_checks(self, trial: Trial) -> bool:
        """The static checks seldom reject a repair that has evidence, so a short run need not wait for them."""
        narrowed = self._selected_tests()
        is_short = all(run.command in narrowed or run.seconds < SLOW_SUITE_SECONDS for run in trial.before.runs)
        is_harmless = all(run.command.repeatable and not run.command.script for run in trial.before.runs)
        has_evidence = all(
            each.confidence is not Confidence.GUESS and not each.repair.outside_proof for each in trial.candidates
        )
        return is_short and is_harmless and has_evidence and self.session.settings.jobs != 1

    def _apply(self, candidates: Sequence[Candidate]) -> Tree:
        sources = {path: source for candidate in candidates for path, source in candidate.sources.items()}
        edits = (edit for candidate in candidates for edit in candidate.repair.edits)
        tree = dict(self.steps.tree)
        for path, source in apply_edits(sources, edits).items():
            known = self._parsed.get(path, source)
            tree[path] = known if (known.content, known.mode) == (source.content, source.mode) else source
        self.steps.working_tree.write(tree)
        for candidate in candidates:
            if candidate.repair.action:
                self.session.environment_changes()
                candidate.repair.action.perform()
        return tree

    def _repeats(self, trial: Trial) -> bool:
        def contents(tree: Tree) -> set[tuple[str, bytes | None]]:
            original = self.session.project.original
            return {(path, source.content) for path, source in tree.items() if source.content != original(path).content}

        earlier = (contents(self.steps.tree_after(count)) for count in range(len(self.steps) + 1))
        return not any(candidate.repair.action for candidate in trial.candidates) and contents(trial.tree) in earlier

    def _recurring(self) -> set[str]:
        """Two fixes that undo each other show as a finding that has been cleared twice already."""
        cleared = Counter(key for step in self.steps for key in {one.finding.key for one in step.candidates})
        return {key for key, times in cleared.items() if times > 1}

    def _rerun(self, trial: Trial) -> list[CommandRun] | None:
        """None if the commands may not be run."""
        risky = any(candidate.confidence is not Confidence.SURE for candidate in trial.candidates)
        self.session.standby.expects_more = sum(each.blocking for each in trial.before.static) > len(trial.candidates)
        try:
            watch = self.coverage.watch([*self.steps, trial], trial.tree) if trial.before.runs else []
            only, first = self._selected_tests(), self.coverage.reaching_tests
            return self.diagnoser.rerun(trial.before.runs, only, watch, trial=risky, watch_from=first)
        except CannotRunError:
            return None

    def _selected_tests(self) -> dict[Command, set[str]]:
        return {
            run.command: run.tests("failed") | (self.constraints.required_tests & {*run.outcomes, *run.unaffected})
            for run in self.steps.diagnosis.runs
            if run.outcomes and run.command.repeatable and "" not in run.failures
            if (run.cut or run.seconds > SLOW_SUITE_SECONDS) and not self.constraints.whole_suite
        }

    def _without_running(self, trial: Trial) -> list[Objection]:
        """Static proof will do for a repair that has evidence of its own. A guess has only the tests."""
        targets = {(one.finding.path, one.finding.line, one.finding.name) for one in trial.candidates}
        compiling = {candidate.finding.path for candidate in trial.candidates if Trait.SYNTAX in candidate.traits}
        remaining = [
            finding
            for finding in trial.before.dynamic
            if (finding.path, finding.line, finding.name) not in targets
            and not (finding.is_syntax_error and finding.path in compiling)
        ]
        trial.after = Diagnosis(trial.after.static, trial.before.runs, remaining, stale=True)
        return [
            Objection("only running the commands could prove it", [candidate])
            for candidate in trial.candidates
            if candidate.confidence is Confidence.GUESS and candidate.finding.source == failures.SOURCE
        ]
