"""Ranks the repairs of a broken text, and decides how far the best can be trusted."""

import math
from collections import Counter
from typing import NamedTuple

from heal_action.core.evidence import Confidence
from heal_action.search.syntax.fixes import RARE_COST
from heal_action.search.syntax.folding import mask_f_strings, unmask
from heal_action.search.syntax.grammar import Grammar
from heal_action.search.syntax.project_style import ProjectStyle
from heal_action.search.syntax.readings import CLEAR_LEAD, doubt
from heal_action.search.syntax.search import Candidate, Search

SURE_LEAD = 4.0
COMMON_COST = 3.0
UNCOMMON_COST = 3.9
MEDIUM_PENALTY = 3.0
HIGH_PENALTY = 4.0


class Ranked(NamedTuple):
    text: str
    cost: float
    confidence: Confidence
    summary: str
    reason: str


def rank(text: str, grammar: Grammar, style: ProjectStyle, seconds: float = math.inf) -> list[Ranked]:
    """Best first; empty if `text` compiles, or if no small edits make it. Its newlines must be line feeds."""
    masked = mask_f_strings(text, grammar.newer_python) if grammar.newer_python else text
    search = Search(masked, grammar, style, seconds)
    candidates = search.candidates()
    runner_up = candidates[1] if len(candidates) > 1 else None
    ranked = []
    for candidate in candidates:
        confidence, reason = Confidence.GUESS, "It is one of several repairs that compile."
        if candidate is candidates[0]:
            lead = min(runner_up.cost if runner_up else math.inf, search.searched_to) - candidate.cost
            open_question = doubt(candidate, candidates[1:], style)
            confidence = Confidence.GUESS if open_question else _confidence(candidate, lead)
            reason = open_question or _reason(candidate, runner_up, confidence)
        repaired = candidate.text if masked == text else unmask(candidate.text)
        ranked.append(Ranked(repaired, candidate.cost, confidence, candidate.summary, reason))
    return ranked


def _confidence(best: Candidate, lead: float) -> Confidence:
    """Decides whether the best candidate is applied or only suggested. `lead` is how much more the next one costs."""
    rarest = max((fix.cost for step in best.steps if not step.committed for fix in step.fixes), default=0.0)
    penalty = max((penalty.cost for penalty in best.penalties), default=0.0)
    # If even the best candidate looks wrong, the search may have missed the right one.
    min_lead = 2 * CLEAR_LEAD if penalty >= HIGH_PENALTY else CLEAR_LEAD
    max_cost = UNCOMMON_COST if penalty >= MEDIUM_PENALTY else RARE_COST
    if lead < min_lead or rarest > max_cost or any(fix.is_guess for fix in best.fixes):
        return Confidence.GUESS
    if lead >= SURE_LEAD and rarest <= COMMON_COST and penalty < HIGH_PENALTY:
        return Confidence.SURE
    return Confidence.LIKELY


def _reason(best: Candidate, runner_up: Candidate | None, confidence: Confidence) -> str:
    if all(step.committed for step in best.steps):
        return "This matches the last committed version."
    if any(fix.is_guess for fix in best.fixes):
        return "The file then compiles, but only its author can say whether this was meant."
    if confidence is not Confidence.GUESS and (objection := max(step.against_cheapest for step in best.steps)):
        return f"The most obvious other repair {objection}."
    if runner_up is None:
        return "No other likely edit makes the file compile."
    if worse := Counter(runner_up.penalties) - Counter(best.penalties):
        return f"The next best repair {max(worse).reason}."
    if confidence is Confidence.GUESS:
        return "The file then compiles, but this is a rare typo."
    return "The other repairs that compile assume rarer typos, or are less like the project's code."
