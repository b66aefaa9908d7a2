"""Rival readings of one fault, and how sure the best of them can be."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from heal_action.core.records import Confidence, Repair

CLEAR_LEAD = 0.1
MOST_READINGS = 4


class Reading(NamedTuple):
    cost: float
    """Lower is likelier. One slip of the fingers costs 1."""
    repair: Repair
    """With the confidence that it would have if it had no rival."""
    kind: int = 0
    """The `order` of the repairer that offers it."""


def ranked(readings: Iterable[Reading], *, tested: bool) -> list[Reading]:
    """Best first. One with a rival is never sure, and a runner-up is likely only if tests can refute those before."""
    ordered = sorted(readings, key=lambda each: each.cost)[:MOST_READINGS]
    firm = [each for each in ordered if each.repair.confidence is not Confidence.GUESS]
    if len(firm) < 2:
        return sorted(ordered, key=lambda each: each not in firm)
    is_tie = firm[1].cost - firm[0].cost < CLEAR_LEAD - 1e-9
    # A repairer that is asked earlier would have its runner-up tried before the leader.
    likely = [] if is_tie else [each for each in firm if each is firm[0] or (tested and each.kind >= firm[0].kind)]
    guesses = [each for each in ordered if each not in likely]
    return [*(_at(each, Confidence.LIKELY) for each in likely), *(_at(each, Confidence.GUESS) for each in guesses)]


def _at(reading: Reading, confidence: Confidence) -> Reading:
    return reading._replace(repair=replace(reading.repair, confidence=confidence))
