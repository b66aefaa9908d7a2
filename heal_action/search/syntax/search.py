"""A best-first search for repaired versions of a file that compile.

The file is parsed up to its first fault, each repair of that fault is queued at its cost, and parsing continues from
the cheapest. So a repair is also judged by what it does to the rest of the file.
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

from heal_action.search.syntax.fixes import Fix, is_plausible
from heal_action.search.syntax.folding import Folded
from heal_action.search.syntax.grammar import Grammar
from heal_action.search.syntax.outline import Entry, Fault, read
from heal_action.search.syntax.penalties.values import Penalty
from heal_action.search.syntax.project_style import ProjectStyle
from heal_action.search.syntax.statement_bounds import statement_spans
from heal_action.search.syntax.statement_search import MAX_COST_GAP, StatementRepair, Step, repair_statement
from heal_action.search.syntax.tokens import Statement, line_end, statements, words
from heal_action.search.syntax.typos import indentation, keywords, long_strings, other_languages, pasted

MAX_FILE_WORK = 8_000_000
"""In the units of `Grammar.work`; a few seconds."""
MAX_SECONDS = 60.0
MAX_CANDIDATES = 4
_BRANCHES_PER_FAULT = 6


class Candidate(NamedTuple):
    cost: float
    text: str
    steps: tuple[Step, ...]

    @property
    def fixes(self) -> list[Fix]:
        return [fix for step in self.steps for fix in step.fixes]

    @property
    def penalties(self) -> list[Penalty]:
        return [penalty for step in self.steps for penalty in step.penalties]

    @property
    def summary(self) -> str:
        counts = Counter(fix.summary for fix in self.fixes)
        first, *rest = [summary + f" ({times} times)" * (times > 1) for summary, times in counts.items()]
        shown = [first, *(summary[0].lower() + summary[1:] for summary in rest[:2])]
        return "; ".join(shown) + f"; and {len(rest) - 2} more" * (len(rest) > 2)


class _Branch(NamedTuple):
    cost: float
    text: str
    changed_at: int
    step: Step


class _Queued(NamedTuple):
    cost: float
    arrival: int
    candidate: Candidate
    known: Sequence[Entry]
    changed_at: int


class _Pruner:
    """Prunes the queue, or a file with many faults would be searched in every combination of their repairs."""

    def __init__(self) -> None:
        self._visits: Counter[tuple[str, str, int]] = Counter()
        self._cheapest: dict[int, float] = {}
        """By the number of lines left: what it cost to get that far."""

    def admits(self, candidate: Candidate, fault: Fault) -> bool:
        left = candidate.text.count("\n", fault.statement.start)
        self._visits[place := (fault.kind, fault.statement.code[:80], left)] += 1
        best = min((cost for ahead, cost in self._cheapest.items() if ahead <= left), default=math.inf)
        if candidate.cost > best + MAX_COST_GAP + 2 or self._visits[place] > MAX_CANDIDATES:
            return False
        self._cheapest.setdefault(left, candidate.cost)
        return True


class Search:
    def __init__(self, text: str, grammar: Grammar, style: ProjectStyle, seconds: float) -> None:
        self._text = text
        self._grammar = grammar
        self._style = style
        self._unit = indentation.indent_unit(text)
        self._repairs: dict[str, list[StatementRepair]] = {}
        self._deadline = time.monotonic() + min(seconds, MAX_SECONDS)
        self.searched_to = math.inf
        """If the work ran out: candidates of this cost or more may have been missed."""

    def candidates(self) -> list[Candidate]:
        with warnings.catch_warnings(action="ignore"):
            self._grammar.check_all(statements(self._text))
            return list(self._candidates())

    def _candidates(self) -> Iterator[Candidate]:
        queue = [_Queued(0, 0, Candidate(0, self._text, ()), (), 0)]
        seen, pruner, normalized = {self._text}, _Pruner(), cache(_normalized)
        found: list[Candidate] = []
        while queue and len(found) < MAX_CANDIDATES and not (found and queue[0].cost > found[0].cost + MAX_COST_GAP):
            if self._grammar.work > MAX_FILE_WORK or time.monotonic() > self._deadline:
                self.searched_to = queue[0].cost
                return
            cost, _, candidate, known, changed_at = heapq.heappop(queue)
            fault = self._first_fault(candidate.text, known, changed_at)
            if fault is None:
                if candidate.steps and not any(normalized(candidate.text) == normalized(other.text) for other in found):
                    found.append(candidate)
                    yield candidate
            elif pruner.admits(candidate, fault):
                for branch in self._branches(candidate.text, fault):
                    extended = Candidate(cost + branch.cost, branch.text, (*candidate.steps, branch.step))
                    if branch.text not in seen and is_plausible(extended.fixes, 2):
                        seen.add(branch.text)
                        self._grammar.work += len(branch.text) // 100
                        queued = _Queued(extended.cost, len(seen), extended, fault.before, branch.changed_at)
                        heapq.heappush(queue, queued)

    def _first_fault(self, text: str, known: Sequence[Entry], changed_at: int) -> Fault | None:
        outcome = read(text, self._grammar, known, changed_at)
        if isinstance(outcome, Fault):
            return outcome
        if not (error := self._grammar.file_error(text)):
            return None
        before = [entry for entry in outcome if entry.statement.end < error.start][: len(outcome) - 1]
        statement = outcome[len(before)].statement if outcome else Statement(0, 0, "", "", 0)
        return Fault("context", statement, before, error.message)

    def _branches(self, text: str, fault: Fault) -> list[_Branch]:
        if self._grammar.is_too_new(fault.statement):
            return []
        branches = [
            _Branch(max(fix.cost, 0.1), fix.apply(text), min(change.start for change in fix.changes), Step((fix,)))
            for fix in sorted(self._file_fixes(text, fault), key=lambda fix: fix.cost)[: 2 * _BRANCHES_PER_FAULT]
            if fix.changes
        ]
        found = [
            (start, end, option)
            for start, end in statement_spans(text, fault)
            for option in self._repair_statement(text[start:end])
        ]
        found.sort(key=lambda item: item[2].cost)
        # Correct code draws penalties too, so those that even the best candidate has are mostly waived.
        fix_cost = sum(fix.cost for fix in found[0][2].step.fixes) if found else 0.0
        allowance = found[0][2].cost - min(max(found[0][2].cost, 0.5), fix_cost + 1.0) if found else 0.0
        for start, end, option in found[:_BRANCHES_PER_FAULT]:
            rest = text[end + (not option.text.strip()) :]
            branches.append(_Branch(option.cost - allowance, text[:start] + option.text + rest, start, option.step))
        return branches

    def _repair_statement(self, lines: str) -> list[StatementRepair]:
        if lines not in self._repairs:
            folded = Folded(lines, self._grammar)
            options = repair_statement(folded.text, self._grammar, self._style)
            found = ((option, folded.unfold(option.text)) for option in options)
            self._repairs[lines] = [option._replace(text=text) for option, text in found if text is not None]
        return self._repairs[lines]

    def _file_fixes(self, text: str, fault: Fault) -> Iterator[Fix]:
        start, end = fault.statement.start, fault.statement.end
        if fault.kind == "context":
            yield from indentation.misplaced_statement(text, fault, self._unit)
            return
        if fault.kind == "statement":
            yield from pasted.line_prefixes(text, start, end)
            yield from other_languages.braces_and_comments(text, start, line_end(text, start))
            yield from keywords.keywords_as_names(text, start, end) if not fault.statement.unpaired else ()
        else:
            yield from indentation.indentation(text, fault, self._unit)
        yield from long_strings.triple_quotes(text, fault)


def _normalized(text: str) -> object:
    """Equal for texts that differ only in formatting."""
    try:
        return ast.dump(ast.parse(text))
    except (SyntaxError, RecursionError, MemoryError):
        return words(text)
