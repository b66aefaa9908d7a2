"""A move is one slip taken back. Its cost says how rarely people make that slip.

Costs are set by hand, on a scale where one point is about three times rarer: 1 is a forgotten colon, 4 a stray
symbol, 7 something that happens but would surprise.
"""

from collections.abc import Iterable
from typing import NamedTuple

RARE = 4.6
"""A move that costs more is never more than a guess."""


class Change(NamedTuple):
    start: int
    end: int
    text: str


class Move(NamedTuple):
    cost: float
    summary: str
    changes: tuple[Change, ...]
    invents: bool = False
    """It makes up or drops something that only the author can know, so it is never more than a guess."""

    def apply(self, text: str) -> str:
        pieces, done = [], 0
        for change in sorted(self.changes, key=lambda change: change[:2]):
            pieces += [text[done : change.start], change.text]
            done = max(done, change.end)
        return "".join([*pieces, text[done:]])

    def as_guess(self) -> "Move":
        return self._replace(invents=True)


def is_believable(moves: Iterable[Move], most: int) -> bool:
    """With enough far-fetched moves anything at all compiles."""
    doubtful = [move for move in moves if move.invents or move.cost > RARE]
    # One habit, such as leaving blocks empty, counts once however often it shows.
    habits = {move.summary for move in doubtful if move.cost < 4.5}
    return len(habits) + sum(move.cost >= 4.5 for move in doubtful) <= most


def replace(cost: float, summary: str, start: int, end: int, text: str) -> Move:
    return Move(cost, summary, (Change(start, end, text),))


def insert(cost: float, summary: str, offset: int, text: str) -> Move:
    return replace(cost, summary, offset, offset, text)


def wrap(cost: float, summary: str, start: int, end: int, before: str = "(", after: str = ")") -> Move:
    return Move(cost, summary, (Change(start, start, before), Change(end, end, after)))


def together(cost: float, summary: str, moves: Iterable[Move]) -> Move:
    return Move(cost, summary, tuple(change for move in moves for change in move.changes))
