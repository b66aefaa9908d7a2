"""The loop: take the worst findings, let the repairers propose, let the judge verify, and go round again."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from heal_action.core.errors import StopError
from heal_action.core.records import Confidence, Finding, Severity
from heal_action.engine.batch import gather
from heal_action.engine.queue import ProposalQueue
from heal_action.repair import Stage
from heal_action.verify.judge import REPEATED_STATE, Judge
from heal_action.verify.review import Review
from heal_action.verify.trial import Candidate

BREAKAGES = (Severity.CRITICAL, Severity.HIGH)
STYLE = (Severity.MEDIUM,)
BLOCKING = (*BREAKAGES, *STYLE)
ADVICE = (Severity.LOW,)


class Phase(NamedTuple):
    stage: Stage
    severities: tuple[Severity, ...]
    confidence: Confidence | None = None
    """With a confidence, its candidates are verified as one batch. Without, one at a time."""


FIRM_PHASES = (
    Phase(Stage.ENVIRONMENT, BLOCKING),
    Phase(Stage.RULE, BREAKAGES, Confidence.SURE),
    Phase(Stage.RULE, BREAKAGES, Confidence.LIKELY),
    Phase(Stage.RULE, STYLE, Confidence.SURE),
    Phase(Stage.RULE, STYLE, Confidence.LIKELY),
    Phase(Stage.IMPROVE, ADVICE, Confidence.SURE),
)
GUESSING_PHASES = (
    Phase(Stage.RERUN, BREAKAGES),
    Phase(Stage.RULE, BLOCKING, Confidence.GUESS),
    Phase(Stage.SEARCH, BLOCKING),
    Phase(Stage.MODEL, BLOCKING),
    Phase(Stage.EXPLAIN, BLOCKING),
    Phase(Stage.IMPROVE, ADVICE, Confidence.GUESS),
)


class Loop:
    def __init__(self, judge: Judge, review: Review, queue: ProposalQueue) -> None:
        self._judge, self._review, self._queue = judge, review, queue
        self.rounds = 0
        """Those that made progress."""

    def run(self) -> str:
        """Returns why it stopped. Every step that the judge still holds is then confirmed."""
        judge = self._judge
        try:
            while self.rounds < judge.session.settings.max_rounds:
                if not self._round():
                    return "green" if judge.diagnosis.green else self._why_stuck()
                self.rounds += 1
            while self._review.changes_anything():
                pass
            return "green" if judge.diagnosis.green else "max rounds"
        except StopError as stop:
            if stop.reason not in ("max time", "max attempts"):
                raise
            judge.session.log.note("repair", str(stop))
            judge.rewind(self._review.standing())
            return stop.reason

    def _round(self) -> bool:
        """Ends with the first phase that changes the diagnosis. Nothing is guessed on top of unconfirmed steps."""
        self._queue.open(self._judge.diagnosis)
        if any(map(self._take, FIRM_PHASES)) or self._review.changes_anything():
            return True
        self._queue.open(self._judge.diagnosis)  # The review may have run the whole suite.
        return any(map(self._take, GUESSING_PHASES))

    def _take(self, phase: Phase) -> bool:
        judge, queue = self._judge, self._queue
        if phase.stage is Stage.IMPROVE and not (judge.diagnosis.green and judge.session.policy.may_improve):
            return False
        findings = [finding for finding in judge.diagnosis.findings if finding.severity in phase.severities]
        while batch := gather(self._best(findings, phase), alone=phase.confidence is None):
            rejected = judge.verify_batch(list(batch))
            for candidate, objection in rejected.items():
                for each in (candidate, *batch[candidate]):
                    queue.turn_down(each, objection)
            # The commands cannot clear such a finding, so it would be repaired for ever.
            queue.retired.update(
                each.finding.key for each in batch if each.repair.outside_proof and each not in rejected
            )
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
        return "repeated state" if REPEATED_STATE in objections or self._judge.forbidden_lint else "no progress"
