"""Chooses the candidates that can go before the judge together."""

from collections import defaultdict
from collections.abc import Iterable

from heal_action.core.records import Edit
from heal_action.project.diffs import overlap
from heal_action.verify.trial import Candidate


def next_batch(candidates: Iterable[Candidate], *, alone: bool) -> dict[Candidate, list[Candidate]]:
    """Those that collide with no earlier one; an action goes by itself, as does anything with `alone`.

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
