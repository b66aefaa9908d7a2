"""Ranks competing interpretations of one fault, and lowers their confidence accordingly."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec.structs import replace

from heal_action.repair import Confidence, Repair

MIN_LEAD = 0.1
MAX_INTERPRETATIONS = 4


class Interpretation(NamedTuple):
    cost: float
    """Lower is likelier. One typo costs 1."""
    repair: Repair
    """With the confidence that it would have if it were the only one."""
    order: int = 0
    """Where the repairer that offers it comes among those that share the ranking."""


def ranked(interpretations: Iterable[Interpretation], *, tested: bool) -> list[Interpretation]:
    """Best first. With competition none is sure, and a runner-up is likely only if tests can refute those before it."""
    ordered = sorted(interpretations, key=lambda option: option.cost)[:MAX_INTERPRETATIONS]
    firm = [option for option in ordered if option.repair.confidence is not Confidence.GUESS]
    if len(firm) < 2:
        return sorted(ordered, key=lambda option: option not in firm)
    best = firm[0]
    is_tie = firm[1].cost - best.cost < MIN_LEAD - 1e-9
    # A repairer that is asked earlier would have its runner-up tried before the best one.
    likely = [] if is_tie else [option for option in firm if option is best or (tested and option.order >= best.order)]
    guesses = [option for option in ordered if option not in likely]
    return [*_with_confidence(likely, Confidence.LIKELY), *_with_confidence(guesses, Confidence.GUESS)]


def _with_confidence(options: list[Interpretation], confidence: Confidence) -> list[Interpretation]:
    return [option._replace(repair=replace(option.repair, confidence=confidence)) for option in options]
