"""Whether a broken text has one reading. If it has two, or none that looks like working code, heal only suggests."""

from collections import Counter
from collections.abc import Iterator

from heal_action.search.syntax.folding import unmask
from heal_action.search.syntax.penalties.values import DROPS_VALUE, Penalty
from heal_action.search.syntax.project_style import ProjectStyle
from heal_action.search.syntax.search import Candidate
from heal_action.search.syntax.statement_search import Step

CLEAR_LEAD = 0.9
WIDE_LEAD = 1.5
"""More than the costs of one fix in two places differ by, and than the costs of unusual fixes can be trusted."""
EVERYDAY_COST = 2.6
_ODD_PENALTY = 1.5
_ROUTINE_COST = 1.5


def doubt(best: Candidate, others: list[Candidate], style: ProjectStyle) -> str:
    """Why `best` may not be what was meant, or nothing. The last commit settles the statements that it has."""
    steps = [step for step in best.steps if not step.committed]
    found = next(_doubts(best, steps, others, style), "") if steps else ""
    return found and f"The file then compiles, but {found}."


def _doubts(best: Candidate, steps: list[Step], others: list[Candidate], style: ProjectStyle) -> Iterator[str]:
    fixes = [fix for step in steps for fix in step.fixes]
    yield from (f"this may also be {step.other_reading}" for step in steps if step.other_reading)
    # A fix of the whole file is known to be a reading only once the file compiles with it.
    for fix in (fix for other in others if len(other.fixes) <= len(best.fixes) for fix in other.fixes):
        if fix.reading and not fix.is_guess and fix not in best.fixes:
            yield f"this may also be {fix.reading}"
    if any(fix.needs_python_3 for fix in fixes) and not style.is_python_3:
        yield "it may be Python 2 code, whose values Python 3 can print differently"
    is_unusual = max(fix.cost for fix in fixes) > EVERYDAY_COST
    for other in others:
        min_lead = WIDE_LEAD if is_unusual and other.summary != best.summary else CLEAR_LEAD
        if other.cost - best.cost < min_lead or _differs_only_in_place(best, other):
            yield f"another repair is about as likely: {_difference(best, other)}"
    for step in steps:
        yield from _signs_of_another_fault(step)


def _differs_only_in_place(best: Candidate, other: Candidate) -> bool:
    """Whether `other` makes the same fix elsewhere, and nothing but the more usual place speaks for `best`."""
    lead = other.cost - best.cost
    # The cost of indentation comes from the file's layout, which is evidence.
    if lead >= WIDE_LEAD or other.summary != best.summary or other.text.split() == best.text.split():
        return False
    evidence = lead - sum(fix.cost for fix in other.fixes) + sum(fix.cost for fix in best.fixes)
    against = Counter(best.penalties) - Counter(other.penalties)
    return evidence < CLEAR_LEAD or any(map(_is_odd, against))


def _signs_of_another_fault(step: Step) -> Iterator[str]:
    """A slip is one small fault in working code. Other text may compile by chance, with the real fault untouched."""
    costs = [fix.cost for fix in step.fixes]
    for penalty in step.penalties:
        if penalty.reason == DROPS_VALUE or (_is_odd(penalty) and max(costs) > EVERYDAY_COST):
            yield f"the repaired statement {penalty.reason}"
    if len(costs) > 1 and max(costs) > _ROUTINE_COST:
        yield "it takes several edits to one statement"


def _is_odd(penalty: Penalty) -> bool:
    return penalty.cost >= _ODD_PENALTY and not penalty.is_common


def _difference(best: Candidate, other: Candidate) -> str:
    """The first line that only `other` has, if it is short and differs in more than indentation."""
    known = {line.strip() for line in unmask(best.text).split("\n")}
    line = next((line for line in map(str.strip, unmask(other.text).split("\n")) if line not in known), "")
    if 0 < len(line) <= 80:
        return f"`{line}`"
    return other.summary[0].lower() + other.summary[1:] + " in another way" * (other.summary == best.summary)
