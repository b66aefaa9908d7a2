"""A fix corrects one typo. Its cost says how rare that typo is.

Costs are set by hand, on a scale where one point is about three times rarer: 1 is a forgotten colon, 4 a stray
symbol, 7 something that happens but would surprise.
"""

from collections.abc import Iterable
from typing import NamedTuple

RARE_COST = 4.6
"""A fix that costs more is only suggested."""


class Change(NamedTuple):
    start: int
    end: int
    text: str


class Fix(NamedTuple):
    cost: float
    summary: str
    changes: tuple[Change, ...]
    is_guess: bool = False
    """It adds or removes something that only the author can know, so it is only suggested."""
    reading: str = ""
    """Set if this is one of two ways to read the text. It completes "this may also be ..."."""
    needs_python_3: bool = False
    """It corrects a slip in Python 3 code, but in Python 2 code it may change the result."""

    def apply(self, text: str) -> str:
        pieces, done = [], 0
        for change in sorted(self.changes, key=lambda change: change[:2]):
            pieces += [text[done : change.start], change.text]
            done = max(done, change.end)
        return "".join([*pieces, text[done:]])

    def as_guess(self) -> "Fix":
        return self._replace(is_guess=True)

    def as_reading(self, reading: str) -> "Fix":
        """A guess that also keeps other repairs of the same fault from being applied, until evidence rules it out."""
        return self._replace(is_guess=True, reading=reading)


def is_plausible(fixes: Iterable[Fix], max_unlikely: int) -> bool:
    """Limits the number of unlikely fixes: with enough of them, anything compiles."""
    unlikely = [fix for fix in fixes if fix.is_guess or fix.cost > RARE_COST]
    # A cheap guess, such as filling an empty block, counts once however often it repeats.
    repeatable = {fix.summary for fix in unlikely if fix.cost < 4.5}
    return len(repeatable) + sum(fix.cost >= 4.5 for fix in unlikely) <= max_unlikely


def replace(cost: float, summary: str, start: int, end: int, text: str) -> Fix:
    return Fix(cost, summary, (Change(start, end, text),))


def insert(cost: float, summary: str, offset: int, text: str) -> Fix:
    return replace(cost, summary, offset, offset, text)


def wrap(cost: float, summary: str, start: int, end: int, before: str = "(", after: str = ")") -> Fix:
    return Fix(cost, summary, (Change(start, start, before), Change(end, end, after)))


def combine(cost: float, summary: str, fixes: Iterable[Fix]) -> Fix:
    return Fix(cost, summary, tuple(change for fix in fixes for change in fix.changes))
