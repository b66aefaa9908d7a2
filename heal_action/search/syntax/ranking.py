"""The readings of a broken text, each with how far it can be trusted and why."""

import math
from collections import Counter
from typing import NamedTuple

from heal_action.core.records import Confidence
from heal_action.search.syntax.folding import mask_f_strings, unmask
from heal_action.search.syntax.grammar import Grammar
from heal_action.search.syntax.moves import RARE
from heal_action.search.syntax.project_style import Habits
from heal_action.search.syntax.search import Reading, Search

SURE_LEAD = 4.0
CLEAR_LEAD = 0.9
COMMON_SLIP = 3.0
UNCOMMON_SLIP = 3.9
"""From here on, a reading must also leave nothing odd behind."""


class Candidate(NamedTuple):
    text: str
    cost: float
    confidence: Confidence
    summary: str
    reason: str


def rank(text: str, grammar: Grammar, habits: Habits, seconds: float = math.inf) -> list[Candidate]:
    """`text` has line feeds for newlines. Nothing comes back if it compiles, or if no small edits make it."""
    masked = mask_f_strings(text, grammar.newer_python) if grammar.newer_python else text
    search = Search(masked, grammar, habits, seconds)
    readings = search.readings()
    candidates = []
    for place, reading in enumerate(readings):
        rival = readings[place + 1] if place + 1 < len(readings) else None
        confidence = _confidence(reading, rival, search.searched_to) if place == 0 else Confidence.GUESS
        reason = _reason(reading, rival, confidence) if place == 0 else "It is one of several readings that compile."
        repaired = reading.text if masked == text else unmask(reading.text)
        candidates.append(Candidate(repaired, reading.cost, confidence, _summary(reading), reason))
    return candidates


def _confidence(best: Reading, rival: Reading | None, searched_to: float) -> Confidence:
    lead = min(rival.cost if rival else math.inf, searched_to) - best.cost
    rarest = max((move.cost for step in best.steps if not step.committed for move in step.moves), default=0.0)
    oddest = max((oddity.cost for step in best.steps for oddity in step.oddities), default=0.0)
    # Where even the best reading makes little sense, the true one may not have been found.
    clear = lead >= (2 * CLEAR_LEAD if oddest >= 4 else CLEAR_LEAD)
    if not clear or rarest > (UNCOMMON_SLIP if oddest >= 3 else RARE) or any(move.invents for move in best.moves):
        return Confidence.GUESS
    return Confidence.SURE if lead >= SURE_LEAD and rarest <= COMMON_SLIP and oddest < 4 else Confidence.LIKELY


def _summary(reading: Reading) -> str:
    counts = Counter(move.summary for move in reading.moves)
    first, *rest = [summary + f" ({times} times)" * (times > 1) for summary, times in counts.items()]
    shown = [first, *(summary[0].lower() + summary[1:] for summary in rest[:2])]
    return "; ".join(shown) + f"; and {len(rest) - 2} more" * (len(rest) > 2)


def _reason(best: Reading, rival: Reading | None, confidence: Confidence) -> str:
    if all(step.committed for step in best.steps):
        return "The last committed version reads this way."
    if any(move.invents for move in best.moves):
        return "The file then compiles, but only its author can say whether this was meant."
    if confidence is not Confidence.GUESS and (remark := max(step.against_obvious for step in best.steps)):
        return f"The most obvious other reading {remark}."
    if rival is None:
        return "No other reading that compiles comes close."
    own = Counter(oddity for step in best.steps for oddity in step.oddities)
    worse = Counter(oddity for step in rival.steps for oddity in step.oddities) - own
    if rival.cost - best.cost < CLEAR_LEAD:
        return "The file then compiles, but another reading is about as likely."
    if worse:
        return f"The next best reading that compiles {max(worse).remark}."
    if confidence is Confidence.GUESS:
        return "The file then compiles, but this is a rare slip."
    return "The other readings that compile need rarer slips, or are less like the project's code."
