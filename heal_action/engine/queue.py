"""The repairers' proposals for each finding, and the record of what became of them."""

import traceback
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from msgspec import structs

from heal_action.core.errors import HealError, StopError, ToolError, UnreadableError
from heal_action.core.records import Edit, Explanation, Finding, Fixer, Repair
from heal_action.core.report import Attempt
from heal_action.diagnose.context import Context
from heal_action.execute.runner import CannotRunError
from heal_action.project import snapshots
from heal_action.repair import Confidence, Repairer, Stage, discover
from heal_action.state.fingerprints import error_id
from heal_action.state.repair_history import RepairHistory
from heal_action.verify.judge import Judge
from heal_action.verify.trial import Candidate

MAX_PROPOSALS = 50
"""From one repairer for one finding, in one round."""


class ProposalQueue:
    def __init__(
        self, judge: Judge, repairers: Sequence[Repairer] | None = None, additional: Sequence[Repairer] = ()
    ) -> None:
        self._judge, self._session, self._given, self._additional = judge, judge.session, repairers, additional
        self._history = RepairHistory(judge.session.state, judge.session.project.prefix)
        self.attempts: dict[str, list[Attempt]] = defaultdict(list)
        self.explanations: dict[str, list[Explanation]] = defaultdict(list)
        """These two are by the finding's key."""
        self.closed: set[str] = set()
        """Keys of the findings for which no more proposals are taken."""
        self._rejected: set[tuple[str, str, Confidence]] = set()
        self._exhausted: set[tuple[str, str]] = set()
        self._streams: dict[tuple[int, Repairer], tuple[Iterator[Candidate], deque[Candidate]]] = {}
        self._fixer_results: dict[str, tuple[Edit, ...] | HealError] = {}
        self._context = self._new_context()

    @cached_property
    def _repairers(self) -> dict[Stage, list[Repairer]]:
        found = discover(self._session.settings.wants) if self._given is None else self._given
        ranked = sorted(
            [*self._additional, *found], key=lambda repairer: (repairer.tier, -self._history.successes[repairer.name])
        )
        return {stage: [repairer for repairer in ranked if repairer.stage is stage] for stage in Stage}

    def _new_context(self) -> Context:
        runner, diagnosis = self._judge.diagnoser.runner, self._judge.steps.diagnosis
        state = snapshots.fingerprint(self._session.project) if self._session.checkpoint else ""
        return Context(
            self._session, runner, diagnosis, self._history, lambda each: self.attempts[each.key], None, state
        )

    def start_round(self) -> None:
        """Edits hold only for the text that they were made for, so a new diagnosis starts all proposals afresh."""
        if self._judge.steps.diagnosis is not self._context.diagnosis:
            self._streams, self._fixer_results = {}, {}
            self._context = self._new_context()

    def peek(self, finding: Finding, stage: Stage, confidence: Confidence | None) -> Candidate | None:
        """The best candidate that has not been rejected, if it has this confidence."""
        key = finding.key
        for repairer in self._repairers[stage]:
            if key in self.closed:
                break
            if any(repairer.family in known.rules_out for known in self.explanations.get(key, ())):
                continue
            if (id(finding), repairer) not in self._streams:
                self._streams[id(finding), repairer] = self._candidates(finding, repairer), deque()
            stream, held = self._streams[id(finding), repairer]
            while not held or self._verdict_key(held[0]) in self._rejected:
                held.clear()
                if not (candidate := next(stream, None)):
                    break
                held.append(candidate)
            if held and confidence in (None, held[0].confidence):
                return held[0]
        return None

    def reject(self, candidate: Candidate, objection: str) -> None:
        self._rejected.add(self._verdict_key(candidate))
        self.attempts[candidate.finding.key].append(Attempt(candidate.repairer, candidate.repair.summary, objection))
        self._session.log.write("verify", "rejected", f"{candidate.repair.summary}: {objection}")
        if (checkpoint := self._session.checkpoint) and candidate.repair.edits:
            checkpoint.store(self._checkpoint_key(candidate), self._session.redact(objection))

    def _checkpoint_key(self, candidate: Candidate) -> str:
        return (
            f"rejected {self._context.fingerprint} {error_id(candidate.finding)} {candidate.id} {candidate.confidence}"
        )

    def _earlier_objection(self, candidate: Candidate) -> str:
        if self._given is None and self._history.was_undone(candidate.id, candidate.sources, candidate.repair.edits):
            return "you undid this repair before"
        earlier = self._session.checkpoint.earlier if self._session.checkpoint else {}
        return str(earlier.get(self._checkpoint_key(candidate), "")) if earlier else ""

    @staticmethod
    def _verdict_key(candidate: Candidate) -> tuple[str, str, Confidence]:
        return candidate.finding.key, candidate.id, candidate.confidence

    def _candidates(self, finding: Finding, repairer: Repairer) -> Iterator[Candidate]:
        if (finding.key, repairer.name) in self._exhausted:
            return
        demoted = []
        for repair in self._repairs(finding, repairer):
            try:
                if repair.fixer:
                    repair = structs.replace(repair, edits=self._captured(repair.summary, repair.fixer))
                sources = {path: self._session.project.version(path) for edit in repair.edits for path in edit.paths}
            except (ToolError, UnreadableError) as error:
                self.attempts[finding.key].append(Attempt(repairer.name, repair.summary, str(error)))
                continue
            candidate = Candidate(finding, repair, repairer.name, repairer.family, repairer.traits, sources)
            if objection := self._earlier_objection(candidate):
                if self._verdict_key(candidate) not in self._rejected:
                    self.reject(candidate, objection)
            elif doubt := self._judge.constraints.doubts.get(candidate.id):
                demoted.append(replace(candidate, repair=structs.replace(repair, doubt=doubt)))
            else:
                yield candidate
        yield from demoted
        # A rule may find new evidence after any repair; the later stages cost too much to ask twice.
        if repairer.stage not in (Stage.RULE, Stage.IMPROVE):
            self._exhausted.add((finding.key, repairer.name))

    def _captured(self, name: str, fixer: Fixer) -> tuple[Edit, ...]:
        """A fixer runs once for a state of the tree, however many findings it answers."""
        from heal_action.verify import capture

        if name not in self._fixer_results:
            try:
                self._fixer_results[name] = capture.edits_of(fixer, self._judge.steps.working_tree)
            except (ToolError, UnreadableError) as error:
                self._fixer_results[name] = error
        if isinstance(result := self._fixer_results[name], HealError):
            raise result
        return result

    def _repairs(self, finding: Finding, repairer: Repairer) -> Iterator[Repair]:
        log = self._session.log
        try:
            for _, proposal in zip(range(MAX_PROPOSALS), repairer.propose(finding, self._context), strict=False):
                if isinstance(proposal, Repair):
                    log.write("repair", repairer.name, f"{proposal.confidence}: {proposal.summary}")
                    yield proposal
                else:
                    if proposal not in self.explanations[finding.key]:
                        self.explanations[finding.key].append(proposal)
                    if proposal.final:
                        self.closed.add(finding.key)
                        return
        except CannotRunError:
            return
        except StopError:
            raise
        except HealError as error:
            log.note("repair", str(error))
        except Exception:  # One broken repairer must cost only its own proposals.
            log.write("repair", repairer.name, traceback.format_exc(), "ERROR")
            log.note("repair", f"The repairer {repairer.name} crashed, which is a bug in heal. See {log.folder}.")
