"""A beam search for repairs of one broken statement. A candidate costs its fixes plus its penalties."""

import ast
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from heal_action.search.syntax.broken_statement import BrokenStatement
from heal_action.search.syntax.fixes import Fix, is_plausible
from heal_action.search.syntax.grammar import Grammar, ParseError, tree_of
from heal_action.search.syntax.penalties.layout import layout_penalties, string_penalties
from heal_action.search.syntax.penalties.tree import tree_penalties
from heal_action.search.syntax.penalties.values import Penalty
from heal_action.search.syntax.project_style import ProjectStyle
from heal_action.search.syntax.tokens import Statement, statements, words
from heal_action.search.syntax.typos import (
    brackets,
    keywords,
    operators,
    other_languages,
    pasted,
    punctuation,
    quotes,
    rewrites,
)

Rule = Callable[[BrokenStatement], Iterable[Fix]]

_ALWAYS: tuple[Rule, ...] = (
    pasted.typographic_characters,
    pasted.markup,
    pasted.prose,
    pasted.trailing_words,
    other_languages.other_operators,
    quotes.unquoted,
)
_WHEN_PAIRED: tuple[Rule, ...] = (
    punctuation.block_colons,
    punctuation.inner_colons,
    punctuation.commas,
    punctuation.stray_tokens,
    punctuation.continued_lines,
    punctuation.joined_lines,
    operators.equals_signs,
    operators.dictionary_signs,
    operators.missing_operators,
    operators.operators_for_commas,
    operators.split_numbers,
    operators.dotted_numbers,
    keywords.misspelt_keywords,
    keywords.forgotten_keywords,
    keywords.headers,
    keywords.bindings,
    keywords.bad_names,
    rewrites.whole_statements,
    rewrites.imports,
    operators.dictionary_commas,
    operators.comprehensions,
    operators.arguments,
    other_languages.old_statements,
    other_languages.old_literals,
    other_languages.other_words,
    brackets.paired_brackets,
    quotes.inner_quotes,
    quotes.string_contents,
    pasted.stray_words,
)
MAX_FIXES = 6
BEAM_WIDTH = 6
MAX_COST_GAP = 4.5
"""A candidate that costs this much more than the best is dropped."""
MAX_STATEMENT_WORK = 1_500_000
COMMITTED_BONUS = 5.0
_RULES_OUT = 2.5
_CHEAP_FIX = 2.0
"""A fix this cheap is followed up even when the parse error stays where it was."""


class Step(NamedTuple):
    """The repair of one fault, and the evidence about it."""

    fixes: tuple[Fix, ...]
    penalties: tuple[Penalty, ...] = ()
    committed: bool = False
    """The last commit has the statement in this form."""
    against_cheapest: str = ""
    """What is wrong with the candidate that has the cheapest fixes, if that is another one."""
    other_reading: str = ""
    """Another way to read the statement, against which there is no evidence."""


class StatementRepair(NamedTuple):
    cost: float
    text: str
    step: Step


class _Distance(NamedTuple):
    """How far a text is from parsing; less is nearer."""

    unpaired: int
    unread: int
    error: ParseError


def repair_statement(text: str, grammar: Grammar, style: ProjectStyle) -> list[StatementRepair]:
    """Versions of one statement's lines that parse, best first."""
    distance = _distances([text], grammar)[0]
    frontier = [(StatementRepair(0.0, text, Step(())), distance)] if distance else []
    broken, seen, limit = words(text), {text}, grammar.work + MAX_STATEMENT_WORK
    solved: list[StatementRepair] = []
    ceiling = 14.0
    for _ in range(MAX_FIXES):
        unsolved = []
        for parent, before in frontier:
            children = _children(parent, before, ceiling, seen, max(limit - grammar.work, 0) // (2 * len(text) + 80))
            grammar.work += len(children) * len(text)
            for child, after in zip(children, _distances([child.text for child in children], grammar), strict=True):
                if after is None:
                    solved.append(child)
                elif after[:2] < before[:2] or (child.step.fixes[-1].cost <= _CHEAP_FIX and after[0] <= before[0]):
                    unsolved.append((child, after))
            ceiling = min([ceiling, *(child.cost + MAX_COST_GAP for child in solved)])
        unsolved.sort(key=lambda pair: pair[0].cost + _remaining_cost(pair[1], len(text)))
        frontier = [pair for pair in unsolved if pair[0].cost + 1 < ceiling][:BEAM_WIDTH]
    solved = sorted((child for child in solved if child.cost <= ceiling), key=lambda child: child.cost)
    affordable = solved[: max(4, min(60, 60_000 // len(text)))]
    grammar.work += 4 * len(affordable) * len(text)
    scored = [_scored(child, broken, style) for child in affordable]
    distinct: dict[object, StatementRepair] = {}
    for child in sorted(scored, key=lambda child: child.cost):
        distinct.setdefault(_normalized(child.text), _with_comparison(child, scored[0]))
    readings = [child for child in distinct.values() if any(fix.reading for fix in child.step.fixes)]
    return [_with_other_reading(child, readings) for child in distinct.values()]


def _normalized(text: str) -> object:
    trees = ((statement, tree_of(statement)) for statement in statements(text))
    return tuple((statement.indent, ast.dump(tree) if tree else statement.code) for statement, tree in trees)


def _with_comparison(repair: StatementRepair, cheapest: StatementRepair) -> StatementRepair:
    worse = Counter(cheapest.step.penalties) - Counter(repair.step.penalties)
    return repair._replace(step=repair.step._replace(against_cheapest=max(worse).reason)) if worse else repair


def _with_other_reading(repair: StatementRepair, readings: list[StatementRepair]) -> StatementRepair:
    """A penalty or a far rarer typo rules a reading out. A familiar phrase does not say what was meant."""
    own = repair.step
    for other in (reading.step for reading in readings if reading is not repair):
        against = sum(penalty.cost for penalty in (Counter(other.penalties) - Counter(own.penalties)).elements())
        named = [fix.reading for fix in other.fixes if fix.reading and fix not in own.fixes]
        rarer_by = max(fix.cost for fix in other.fixes) - max(fix.cost for fix in own.fixes)
        if named and max(against, rarer_by) < _RULES_OUT and len(other.fixes) <= len(own.fixes):
            return repair._replace(step=own._replace(other_reading=named[0]))
    return repair


def _remaining_cost(distance: _Distance, size: int) -> float:
    return min(0.8 * distance.unpaired, 6) + 2 * distance.unread / size


def _children(
    parent: StatementRepair, distance: _Distance, ceiling: float, seen: set[str], limit: int
) -> list[StatementRepair]:
    children: list[StatementRepair] = []
    done = {fix.summary for fix in parent.step.fixes}
    for fix in sorted(_fixes(BrokenStatement(parent.text, distance.error), distance), key=lambda fix: fix.cost):
        # Whoever makes a typo once is likely to make it again.
        cost = parent.cost + fix.cost * (0.7 if fix.summary in done else 1)
        affordable = len(children) < limit and cost <= ceiling and is_plausible((*parent.step.fixes, fix), 1)
        if affordable and (text := fix.apply(parent.text)) not in seen:
            seen.add(text)
            children.append(StatementRepair(cost, text, Step((*parent.step.fixes, fix))))
    return children


def _fixes(stmt: BrokenStatement, distance: _Distance) -> Iterator[Fix]:
    rules: tuple[Rule, ...] = _WHEN_PAIRED
    if any(token.kind == "unclosed" for token in stmt.tokens):
        rules = (quotes.unclosed_string,)
    elif distance.unpaired:
        rules = (brackets.unpaired_brackets, quotes.inner_quotes)
    for rule in (*_ALWAYS, *rules):
        yield from rule(stmt)


def _distances(texts: list[str], grammar: Grammar) -> list[_Distance | None]:
    split = [list(statements(text)) for text in texts]
    grammar.check_all(part for parts in split if not any(part.unpaired for part in parts) for part in parts)
    return [_distance(text, parts, grammar) for text, parts in zip(texts, split, strict=True)]


def _distance(text: str, parts: list[Statement], grammar: Grammar) -> _Distance | None:
    if unpaired := sum(part.unpaired for part in parts):
        return _Distance(unpaired, len(text), ParseError(0, 0, ""))
    for previous, part in zip([None, *parts], parts, strict=False):
        error = grammar.error(part)
        if not error and previous and part.width > previous.width and not previous.opens_block:
            error = ParseError(0, 0, "unexpected indent")
        if error:
            code = part.start + len(part.indent)
            start, end = (min(code + max(offset, 0), len(text)) for offset in error[:2])
            return _Distance(0, len(text) - start, ParseError(start, end, error.message))
    return None


def _scored(repair: StatementRepair, broken: list[str], style: ProjectStyle) -> StatementRepair:
    penalties: list[Penalty] = []
    for statement in statements(repair.text):
        penalties += layout_penalties(BrokenStatement(repair.text[statement.start : statement.end]))
        if tree := tree_of(statement):
            penalties += tree_penalties(tree, style, broken)
    tokens = words(repair.text)
    for token in Counter(tokens) - Counter(broken):
        penalties += string_penalties(token, style, broken) if token[-1] in "\"'" else ()
    bad_quotes = "quote" in repair.step.fixes[0].summary
    committed = style.was_committed(tokens, broken)
    bonus = COMMITTED_BONUS * committed + style.familiarity(tokens, broken, bad_quotes=bad_quotes)
    cost = repair.cost + sum(penalty.cost for penalty in penalties) - bonus
    step = Step(repair.step.fixes, tuple(penalty for penalty in penalties if penalty.cost), committed)
    return StatementRepair(cost, repair.text, step)
