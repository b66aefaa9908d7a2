"""The loop: take the worst findings, let the repairers propose, let the judge verify, and go round again."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from heal_action.errors import StopError
from heal_action.records import Confidence, Finding, Severity
from heal_action.repair.base import Stage
from heal_action.repair.batch import gather
from heal_action.repair.docket import Docket
from heal_action.verify.judge import REPEATED_STATE, Judge
from heal_action.verify.review import Review
from heal_action.verify.trial import Candidate

BREAKAGES = (Severity.CRITICAL, Severity.HIGH)
STYLE = (Severity.MEDIUM,)
BLOCKING = (*BREAKAGES, *STYLE)
ADVICE = (Severity.LOW,)


class Turn(NamedTuple):
    stage: Stage
    severities: tuple[Severity, ...]
    confidence: Confidence | None = None
    """With a confidence, its candidates are verified as one batch. Without, one at a time."""


FIRM_TURNS = (
    Turn(Stage.SURROUNDINGS, BLOCKING),
    Turn(Stage.RULE, BREAKAGES, Confidence.SURE),
    Turn(Stage.RULE, BREAKAGES, Confidence.LIKELY),
    Turn(Stage.RULE, STYLE, Confidence.SURE),
    Turn(Stage.RULE, STYLE, Confidence.LIKELY),
    Turn(Stage.POLISH, ADVICE, Confidence.SURE),
)
GUESSING_TURNS = (
    Turn(Stage.RERUN, BREAKAGES),
    Turn(Stage.RULE, BLOCKING, Confidence.GUESS),
    Turn(Stage.SEARCH, BLOCKING),
    Turn(Stage.MODEL, BLOCKING),
    Turn(Stage.LAST_WORD, BLOCKING),
    Turn(Stage.POLISH, ADVICE, Confidence.GUESS),
)


class Loop:
    def __init__(self, judge: Judge, review: Review, docket: Docket) -> None:
        self._judge, self._review, self._docket = judge, review, docket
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
        """Ends with the first turn that changes the diagnosis. Nothing is guessed on top of unconfirmed steps."""
        self._docket.open(self._judge.diagnosis)
        if any(map(self._take, FIRM_TURNS)) or self._review.changes_anything():
            return True
        self._docket.open(self._judge.diagnosis)  # The review may have run the whole suite.
        return any(map(self._take, GUESSING_TURNS))

    def _take(self, turn: Turn) -> bool:
        judge, docket = self._judge, self._docket
        if turn.stage is Stage.POLISH and not (judge.diagnosis.green and judge.session.settings.may_polish):
            return False
        findings = [finding for finding in judge.diagnosis.findings if finding.severity in turn.severities]
        while batch := gather(self._best(findings, turn), alone=turn.confidence is None):
            rejected = judge.hear(list(batch))
            for candidate, objection in rejected.items():
                for each in (candidate, *batch[candidate]):
                    docket.turn_down(each, objection)
            # The commands cannot clear such a finding, so it would be repaired for ever.
            docket.retired.update(
                each.finding.key for each in batch if each.repair.outside_proof and each not in rejected
            )
            if len(rejected) < len(batch):
                return True
        return False

    def _best(self, findings: Sequence[Finding], turn: Turn) -> Iterator[Candidate]:
        for finding in findings:
            self._judge.session.budget.check()
            if candidate := self._docket.peek(finding, turn.stage, turn.confidence):
                yield candidate

    def _why_stuck(self) -> str:
        objections = (attempt.objection for attempts in self._docket.attempts.values() for attempt in attempts)
        return "repeated state" if REPEATED_STATE in objections or self._judge.intolerable else "no progress"
