"""The loop: take the worst findings, let the repairers propose, let the judge verify, and go round again."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from heal_action.core.errors import StopError
from heal_action.core.records import Edit, Finding, Severity
from heal_action.engine.queue import ProposalQueue
from heal_action.project.diffs import overlap
from heal_action.repair import Confidence, Stage
from heal_action.verify.judge import REPEATED_STATE, Judge
from heal_action.verify.review import Review
from heal_action.verify.trial import Candidate

ERRORS = (Severity.CRITICAL, Severity.HIGH)
STYLE = (Severity.MEDIUM,)
BLOCKING = (*ERRORS, *STYLE)
ADVICE = (Severity.LOW,)


class Phase(NamedTuple):
    stage: Stage
    severities: tuple[Severity, ...]
    confidence: Confidence | None = None
    """With a confidence, its candidates are verified as one batch. Without, one at a time."""


CERTAIN_PHASES = (
    Phase(Stage.ENVIRONMENT, BLOCKING),
    Phase(Stage.RULE, ERRORS, Confidence.SURE),
    Phase(Stage.RULE, ERRORS, Confidence.LIKELY),
    Phase(Stage.RULE, STYLE, Confidence.SURE),
    Phase(Stage.RULE, STYLE, Confidence.LIKELY),
    Phase(Stage.IMPROVE, ADVICE, Confidence.SURE),
)
GUESSING_PHASES = (
    Phase(Stage.RERUN, ERRORS),
    Phase(Stage.RULE, BLOCKING, Confidence.GUESS),
    Phase(Stage.SEARCH, BLOCKING),
    Phase(Stage.MODEL, BLOCKING),
    Phase(Stage.EXPLAIN, BLOCKING),
    Phase(Stage.IMPROVE, ADVICE, Confidence.GUESS),
)


class Loop:
    def __init__(self, judge: Judge, queue: ProposalQueue) -> None:
        self._judge, self._review, self._queue = judge, Review(judge), queue
        self.rounds = 0
        """Those that made progress."""

    def run(self) -> str:
        """Returns why it stopped. Every step that the judge still holds is then confirmed."""
        judge = self._judge
        try:
            while self.rounds < judge.session.settings.max_rounds:
                if not self._round():
                    return "green" if judge.steps.diagnosis.green else self._why_stuck()
                self.rounds += 1
            while self._review.changes_anything():
                pass
            return "green" if judge.steps.diagnosis.green else "max rounds"
        except StopError as stop:
            if stop.reason not in ("max time", "max attempts"):
                raise
            judge.session.log.note("repair", str(stop))
            self._review.roll_back_unreviewed()
            return stop.reason

    def _round(self) -> bool:
        """Ends with the first phase that changes the diagnosis. Nothing is guessed on top of unconfirmed steps."""
        self._queue.start_round()
        if any(map(self._run_phase, CERTAIN_PHASES)) or self._review.changes_anything():
            return True
        self._queue.start_round()  # The review may have run the whole suite.
        return any(map(self._run_phase, GUESSING_PHASES))

    def _run_phase(self, phase: Phase) -> bool:
        judge, queue = self._judge, self._queue
        if phase.stage is Stage.IMPROVE and not (judge.steps.diagnosis.green and judge.session.policy.may_improve):
            return False
        findings = [finding for finding in judge.steps.diagnosis.findings if finding.severity in phase.severities]
        while batch := _next_batch(self._best(findings, phase), alone=phase.confidence is None):
            rejected = judge.verify_batch(list(batch))
            for candidate, objection in rejected.items():
                for duplicate in (candidate, *batch[candidate]):
                    queue.reject(duplicate, objection)
            # The commands cannot clear such a finding, so it would be repaired for ever.
            queue.closed.update(one.finding.key for one in batch if one.repair.outside_proof and one not in rejected)
            if len(rejected) < len(batch):
                return True
        return False

    def _best(self, findings: Sequence[Finding], phase: Phase) -> Iterator[Candidate]:
        for finding in findings:
            self._judge.session.budget.check()
            if candidate := self._queue.peek(finding, phase.stage, phase.confidence):
                yield candidate

    def _why_stuck(self) -> str:
        objections = (attempt.objection for attempts in self._queue.attempts.values() for attempt in attempts)
        is_cycle = REPEATED_STATE in objections or self._judge.constraints.forbidden_lint
        return "repeated state" if is_cycle else "no progress"


def _next_batch(candidates: Iterable[Candidate], *, alone: bool) -> dict[Candidate, list[Candidate]]:
    """Chooses those that collide with no earlier one; an action goes by itself, as does anything with `alone`.

    One rename answers many findings of a kind, so each candidate comes with the duplicates that share its verdict.
    """
    batch: dict[Candidate, list[Candidate]] = {}
    firsts: dict[object, Candidate] = {}
    taken: dict[str, set[Edit]] = defaultdict(set)
    for candidate in candidates:
        edits, finding = candidate.repair.edits, candidate.finding
        if alone or candidate.repair.action:
            return batch or {candidate: []}
        kind = edits, candidate.repairer, finding.source, finding.code, finding.command
        if kind in firsts:
            batch[firsts[kind]].append(candidate)
        elif not any(overlap(edit, rival) for edit in edits for path in edit.paths for rival in taken[path]):
            batch[candidate], firsts[kind] = [], candidate
            for edit in edits:
                for path in edit.paths:
                    taken[path].add(edit)
    return batch
