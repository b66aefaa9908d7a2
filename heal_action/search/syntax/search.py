"""From a broken file to its readings that compile, best first.

The file is read up to its first fault, each way past that fault is queued at its cost, and the cheapest is read
on from there. So a choice is judged by what it does to the rest of the file as well.
"""

import ast
import heapq
import math
import time
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from heal_action.search.syntax.folding import Folded
from heal_action.search.syntax.grammar import Grammar
from heal_action.search.syntax.moves import Move, is_believable
from heal_action.search.syntax.outline import Entry, Fault, read
from heal_action.search.syntax.penalties.values import Oddity
from heal_action.search.syntax.project_style import Habits
from heal_action.search.syntax.statement_bounds import windows
from heal_action.search.syntax.statement_search import HORIZON, Mended, mend
from heal_action.search.syntax.tokens import Statement, line_end, statements, words
from heal_action.search.syntax.typos import context, foreign, indentation, keywords, long_strings, pasted

FILE_WORK = 8_000_000
"""In the units of `Grammar.work`; a few seconds."""
BACKSTOP_SECONDS = 60.0
MAX_READINGS = 4
_WAYS_PER_FAULT = 6


class Step(NamedTuple):
    moves: tuple[Move, ...]
    oddities: tuple[Oddity, ...] = ()
    committed: bool = False
    against_obvious: str = ""


class Reading(NamedTuple):
    cost: float
    text: str
    steps: tuple[Step, ...]

    @property
    def moves(self) -> list[Move]:
        return [move for step in self.steps for move in step.moves]


class _Way(NamedTuple):
    cost: float
    text: str
    changed_at: int
    step: Step


class _Queued(NamedTuple):
    cost: float
    arrival: int
    reading: Reading
    known: Sequence[Entry]
    changed_at: int


class _Progress:
    """Without it, a file with many faults would be read on from every combination of their repairs."""

    def __init__(self) -> None:
        self._visits: Counter[tuple[str, str, int]] = Counter()
        self._cheapest: dict[int, float] = {}
        """By the number of lines left: what it cost to get that far."""

    def admits(self, reading: Reading, fault: Fault) -> bool:
        left = reading.text.count("\n", fault.statement.start)
        self._visits[place := (fault.kind, fault.statement.code[:80], left)] += 1
        outrun = any(ahead <= left and reading.cost > cost + HORIZON + 2 for ahead, cost in self._cheapest.items())
        if outrun or self._visits[place] > MAX_READINGS:
            return False
        self._cheapest.setdefault(left, reading.cost)
        return True


class Search:
    def __init__(self, text: str, grammar: Grammar, habits: Habits, seconds: float) -> None:
        self._text = text
        self._grammar = grammar
        self._habits = habits
        self._unit = indentation.indent_unit(text)
        self._mended: dict[str, list[Mended]] = {}
        self._deadline = time.monotonic() + min(seconds, BACKSTOP_SECONDS)
        self.searched_to = math.inf
        """If the work ran out: the cost from which on a rival reading may have been missed."""

    def readings(self) -> list[Reading]:
        with warnings.catch_warnings(action="ignore"):
            self._grammar.study(statements(self._text))
            return list(self._readings())

    def _readings(self) -> Iterator[Reading]:
        queue = [_Queued(0, 0, Reading(0, self._text, ()), (), 0)]
        seen, progress, meaning = {self._text}, _Progress(), cache(_meaning)
        found: list[Reading] = []
        while queue and len(found) < MAX_READINGS and not (found and queue[0].cost > found[0].cost + HORIZON):
            if self._grammar.work > FILE_WORK or time.monotonic() > self._deadline:
                self.searched_to = queue[0].cost
                return
            cost, _, reading, known, changed_at = heapq.heappop(queue)
            fault = self._first_fault(reading.text, known, changed_at)
            if fault is None:
                if reading.steps and not any(meaning(reading.text) == meaning(other.text) for other in found):
                    found.append(reading)
                    yield reading
            elif progress.admits(reading, fault):
                for way in self._ways(reading.text, fault):
                    onward = Reading(cost + way.cost, way.text, (*reading.steps, way.step))
                    if way.text not in seen and is_believable(onward.moves, 2):
                        seen.add(way.text)
                        self._grammar.work += len(way.text) // 100
                        heapq.heappush(queue, _Queued(onward.cost, len(seen), onward, fault.before, way.changed_at))

    def _first_fault(self, text: str, known: Sequence[Entry], changed_at: int) -> Fault | None:
        outcome = read(text, self._grammar, known, changed_at)
        if isinstance(outcome, Fault):
            return outcome
        complaint = self._grammar.file_complaint(text)
        if complaint is None:
            return None
        before = [entry for entry in outcome if entry.statement.end < complaint.start][: len(outcome) - 1]
        statement = outcome[len(before)].statement if outcome else Statement(0, 0, "", "", 0)
        return Fault("context", statement, before, complaint.message)

    def _ways(self, text: str, fault: Fault) -> list[_Way]:
        if self._grammar.is_too_new(fault.statement):
            return []
        ways = [
            _Way(max(move.cost, 0.1), move.apply(text), min(change.start for change in move.changes), Step((move,)))
            for move in sorted(self._file_moves(text, fault), key=lambda move: move.cost)[: 2 * _WAYS_PER_FAULT]
            if move.changes
        ]
        found = [(start, end, each) for start, end in windows(text, fault) for each in self._mend(text[start:end])]
        found.sort(key=lambda item: item[2].cost)
        # Sound code has its oddities too: those of even the best reading must not count much against mending at all.
        slips = sum(move.cost for move in found[0][2].moves) if found else 0.0
        allowance = found[0][2].cost - min(max(found[0][2].cost, 0.5), slips + 1.0) if found else 0.0
        for start, end, each in found[:_WAYS_PER_FAULT]:
            step = Step(each.moves, each.oddities, each.committed, each.against_obvious)
            rest = text[end + (not each.text.strip()) :]
            ways.append(_Way(each.cost - allowance, text[:start] + each.text + rest, start, step))
        return ways

    def _mend(self, lines: str) -> list[Mended]:
        if lines not in self._mended:
            folded = Folded(lines, self._grammar)
            found = ((each, folded.unfold(each.text)) for each in mend(folded.text, self._grammar, self._habits))
            self._mended[lines] = [each._replace(text=text) for each, text in found if text is not None]
        return self._mended[lines]

    def _file_moves(self, text: str, fault: Fault) -> Iterator[Move]:
        start, end = fault.statement.start, fault.statement.end
        if fault.kind == "context":
            yield from context.misplaced_statement(text, fault, self._unit)
            return
        if fault.kind == "statement":
            yield from pasted.margins(text, start, end)
            yield from foreign.braces_and_comments(text, start, line_end(text, start))
            yield from keywords.keywords_as_names(text, start, end) if not fault.statement.unpaired else ()
        else:
            yield from indentation.indentation(text, fault, self._unit)
        yield from long_strings.triple_quotes(text, fault)


def _meaning(text: str) -> object:
    """Equal for readings that differ only in looks."""
    try:
        return ast.dump(ast.parse(text))
    except (SyntaxError, RecursionError, MemoryError):
        return words(text)
