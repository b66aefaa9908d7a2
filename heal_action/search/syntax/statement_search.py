"""Searches the readings of one broken statement, and prices each by its slips and by how odd it is."""

import ast
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from heal_action.search.syntax.broken_statement import Draft
from heal_action.search.syntax.grammar import Complaint, Grammar, tree_of
from heal_action.search.syntax.moves import Move, is_believable
from heal_action.search.syntax.penalties.layout import layout_oddities
from heal_action.search.syntax.penalties.statements import tree_oddities
from heal_action.search.syntax.penalties.strings import string_oddities
from heal_action.search.syntax.penalties.values import Oddity
from heal_action.search.syntax.project_style import Habits
from heal_action.search.syntax.tokens import Statement, statements, words
from heal_action.search.syntax.typos import (
    brackets,
    expressions,
    foreign,
    keywords,
    operators,
    pasted,
    punctuation,
    python2,
    quotes,
    rewrites,
)

Rule = Callable[[Draft], Iterable[Move]]

_ANY_TIME: tuple[Rule, ...] = (
    pasted.odd_characters,
    pasted.markup,
    pasted.prose,
    pasted.remarks,
    foreign.other_operators,
    quotes.unquoted,
)
_WHEN_PAIRED: tuple[Rule, ...] = (
    punctuation.block_colons,
    punctuation.inner_colons,
    punctuation.commas,
    punctuation.stray_marks,
    punctuation.continued_lines,
    punctuation.joined_lines,
    operators.equals_signs,
    operators.dictionary_signs,
    operators.missing_operators,
    keywords.misspelt_keywords,
    keywords.forgotten_keywords,
    keywords.headers,
    keywords.definitions,
    keywords.comparisons,
    keywords.bindings,
    keywords.bad_names,
    rewrites.whole_statements,
    rewrites.imports,
    operators.dictionary_commas,
    expressions.argument_order,
    expressions.comprehensions,
    expressions.conditionals,
    expressions.lambdas,
    expressions.ellipses,
    expressions.arguments,
    python2.old_statements,
    python2.old_literals,
    foreign.other_words,
    brackets.paired_brackets,
    quotes.inner_quotes,
    quotes.string_contents,
    pasted.stray_words,
)
MAX_SLIPS = 6
BEAM = 6
HORIZON = 4.5
"""A reading that costs this much more than the best is no rival to it."""
STATEMENT_WORK = 1_500_000
COMMITTED_BONUS = 5.0
_PLAIN_SLIP = 2.0
"""A move this cheap is worth following even when the parser's complaint stays where it was."""


class Mended(NamedTuple):
    cost: float
    text: str
    moves: tuple[Move, ...]
    oddities: tuple[Oddity, ...] = ()
    committed: bool = False
    against_obvious: str = ""
    """What is odd about the reading with the commonest slips, if that is another."""


class _Trouble(NamedTuple):
    """Less is nearer to parsing."""

    unpaired: int
    unread: int
    complaint: Complaint


def mend(text: str, grammar: Grammar, habits: Habits) -> list[Mended]:
    """Readings of the lines of one statement in which they parse, best first."""
    trouble = _troubles([text], grammar)[0]
    frontier = [(Mended(0.0, text, ()), trouble)] if trouble else []
    broken, seen, limit = words(text), {text}, grammar.work + STATEMENT_WORK
    solved: list[Mended] = []
    ceiling = 14.0
    for _ in range(MAX_SLIPS):
        unsolved = []
        for parent, before in frontier:
            children = _children(parent, before, ceiling, seen, max(limit - grammar.work, 0) // (2 * len(text) + 80))
            grammar.work += len(children) * len(text)
            for child, after in zip(children, _troubles([child.text for child in children], grammar), strict=True):
                if after is None:
                    solved.append(child)
                elif after[:2] < before[:2] or (child.moves[-1].cost <= _PLAIN_SLIP and after[0] <= before[0]):
                    unsolved.append((child, after))
            ceiling = min([ceiling, *(child.cost + HORIZON for child in solved)])
        unsolved.sort(key=lambda pair: pair[0].cost + _still_to_pay(pair[1], len(text)))
        frontier = [pair for pair in unsolved if pair[0].cost + 1 < ceiling][:BEAM]
    solved = sorted((child for child in solved if child.cost <= ceiling), key=lambda child: child.cost)
    affordable = solved[: max(4, min(60, 60_000 // len(text)))]
    grammar.work += 4 * len(affordable) * len(text)
    priced = [_priced(child, broken, habits) for child in affordable]
    distinct: dict[object, Mended] = {}
    for child in sorted(priced, key=lambda child: child.cost):
        distinct.setdefault(_meaning(child.text), _compared(child, priced[0]))
    return list(distinct.values())


def _meaning(text: str) -> object:
    trees = ((statement, tree_of(statement)) for statement in statements(text))
    return tuple((statement.indent, ast.dump(tree) if tree else statement.code) for statement, tree in trees)


def _compared(mended: Mended, obvious: Mended) -> Mended:
    worse = Counter(obvious.oddities) - Counter(mended.oddities)
    return mended._replace(against_obvious=max(worse).remark) if worse else mended


def _still_to_pay(trouble: _Trouble, size: int) -> float:
    return min(0.8 * trouble.unpaired, 6) + 2 * trouble.unread / size


def _children(parent: Mended, trouble: _Trouble, ceiling: float, seen: set[str], most: int) -> list[Mended]:
    children: list[Mended] = []
    done = {move.summary for move in parent.moves}
    for move in sorted(_moves(Draft(parent.text, trouble.complaint), trouble), key=lambda move: move.cost):
        # Whoever makes a slip once is likely to make it again.
        cost = parent.cost + move.cost * (0.7 if move.summary in done else 1)
        affordable = len(children) < most and cost <= ceiling and is_believable((*parent.moves, move), 1)
        if affordable and (text := move.apply(parent.text)) not in seen:
            seen.add(text)
            children.append(Mended(cost, text, (*parent.moves, move)))
    return children


def _moves(draft: Draft, trouble: _Trouble) -> Iterator[Move]:
    rules: tuple[Rule, ...] = _WHEN_PAIRED
    if any(token.kind == "unclosed" for token in draft.tokens):
        rules = (quotes.unclosed_string,)
    elif trouble.unpaired:
        rules = (brackets.unpaired_brackets, quotes.inner_quotes)
    for rule in (*_ANY_TIME, *rules):
        yield from rule(draft)


def _troubles(texts: list[str], grammar: Grammar) -> list[_Trouble | None]:
    parts = [list(statements(text)) for text in texts]
    grammar.study(statement for each in parts if not any(part.unpaired for part in each) for statement in each)
    return [_trouble(text, each, grammar) for text, each in zip(texts, parts, strict=True)]


def _trouble(text: str, parts: list[Statement], grammar: Grammar) -> _Trouble | None:
    if unpaired := sum(part.unpaired for part in parts):
        return _Trouble(unpaired, len(text), Complaint(0, 0, ""))
    for previous, part in zip([None, *parts], parts, strict=False):
        complaint = grammar.complaint(part)
        if not complaint and previous and part.width > previous.width and not previous.opens_block:
            complaint = Complaint(0, 0, "unexpected indent")
        if complaint:
            code = part.start + len(part.indent)
            start, end = (min(code + max(offset, 0), len(text)) for offset in complaint[:2])
            return _Trouble(0, len(text) - start, Complaint(start, end, complaint.message))
    return None


def _priced(mended: Mended, broken: list[str], habits: Habits) -> Mended:
    oddities: list[Oddity] = []
    for statement in statements(mended.text):
        oddities += layout_oddities(Draft(mended.text[statement.start : statement.end]))
        if tree := tree_of(statement):
            oddities += tree_oddities(tree, habits, broken)
    tokens = words(mended.text)
    for token in Counter(tokens) - Counter(broken):
        oddities += string_oddities(token, habits, broken) if token[-1] in "\"'" else ()
    inside_out = "quote" in mended.moves[0].summary
    committed = habits.was_committed(tokens, broken)
    bonus = COMMITTED_BONUS * committed + habits.familiarity(tokens, broken, inside_out=inside_out)
    cost = mended.cost + sum(oddity.cost for oddity in oddities) - bonus
    return Mended(cost, mended.text, mended.moves, tuple(oddity for oddity in oddities if oddity.cost), committed)
