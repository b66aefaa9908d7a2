"""Brackets that are missing, doubled, of the wrong kind or in the wrong place."""

import re
from collections import Counter
from collections.abc import Iterator

from heal_action.search.syntax.broken_statement import BrokenStatement
from heal_action.search.syntax.fixes import Fix, combine, insert, replace
from heal_action.search.syntax.penalties.layout import misaligned_lines
from heal_action.search.syntax.tokens import CLOSER_OF, OPENER_OF, indent_at, line_end

_MAX_LOOKBACK = 70
"""In a long statement, how many tokens before a sign of trouble are tried."""


def unpaired_brackets(stmt: BrokenStatement) -> Iterator[Fix]:
    counts = Counter(token.text for token in stmt.tokens)
    unclosed = [opener for opener, closer in CLOSER_OF.items() if counts[opener] > counts[closer]]
    unopened = [closer for opener, closer in CLOSER_OF.items() if counts[opener] < counts[closer]]
    for at in _places(stmt):
        for opener in unclosed:
            yield from _close(stmt, at, CLOSER_OF[opener])
        for closer in unopened:
            yield from _open(stmt, at, OPENER_OF[closer])
        text = stmt[at].text
        if text in unclosed:
            doubled = text in (stmt[at - 1].text, stmt[at + 1].text) and not stmt.is_call_or_index(at)
            yield stmt.drop(3.2 if doubled else 4.5, at, f"Remove the extra `{text}`")
            yield from (stmt.swap(4.0, at, OPENER_OF[closer]) for closer in unopened)
        elif text in unopened:
            doubled = text in (stmt[at - 1].text, stmt[at + 1].text)
            cost = 2.0 if doubled else 3.0 if at == len(stmt) - 1 else 3.6
            yield stmt.drop(cost, at, f"Remove the extra `{text}`")
            yield from (stmt.swap(2.5, at, CLOSER_OF[opener]) for opener in unclosed)
    if not unclosed and not unopened:
        yield from _misplaced_closers(stmt)


def paired_brackets(stmt: BrokenStatement) -> Iterator[Fix]:
    """The brackets pair up, but not as they should."""
    yield from _misplaced_closers(stmt)
    for opener in sorted({stmt.enclosing[at] for at in stmt.near_error} & stmt.partner.keys()):
        closer = stmt.partner[opener]
        for new in sorted(CLOSER_OF.keys() - {stmt[opener].text}):
            pair = stmt.swap(0, opener, new), stmt.swap(0, closer, CLOSER_OF[new])
            summary = f"Write `{new}{CLOSER_OF[new]}` for `{stmt[opener].text}{stmt[closer].text}`"
            yield combine(_wrong_pair_cost(stmt, opener, new), summary, pair)
        if not stmt.is_call_or_index(opener):
            holds_entry = stmt.inside(opener) == "{" and stmt.next_at_depth(opener + 1, ":") < closer
            cost = 2.5 if stmt[opener - 1].text in ("global", "nonlocal") else 4.5 if holds_entry else 5.5
            space = " " * (stmt[opener - 1].kind == "keyword" and not stmt.space_before(opener))
            bare = stmt.swap(0, opener, space) if space else stmt.drop(0, opener), stmt.drop(0, closer)
            yield combine(cost, "Remove a pair of brackets", bare)


def _wrong_pair_cost(stmt: BrokenStatement, opener: int, new: str) -> float:
    has_colon = stmt.next_at_depth(opener + 1, ":") < stmt.partner[opener]
    is_assigned = stmt[stmt.partner[opener] + 1].text in ("=", "+=", "-=")
    if new == "{":
        return 3.0 if has_colon else 5.5
    if new == "[" and stmt[opener - 1].ends_value and (has_colon or is_assigned):
        return 3.5
    return 3.0 if new == "(" and stmt[opener - 1].kind == "name" and not stmt.space_before(opener) else 5.5


def _places(stmt: BrokenStatement) -> list[int]:
    """Token positions worth trying, the end included."""
    if len(stmt) <= 2 * _MAX_LOOKBACK:
        return list(range(len(stmt) + 1))
    misaligned = [at for at, cost in misaligned_lines(stmt) if cost >= 2]
    mismatched = [at for at in stmt.find(*OPENER_OF) if stmt[stmt.partner.get(at, -1)].text != OPENER_OF[stmt[at].text]]
    signs = [*misaligned[:2], *mismatched[:1]] or [len(stmt)]
    places = {at for sign in signs for at in range(max(sign - _MAX_LOOKBACK, 0), min(sign + 2, len(stmt)))}
    places.update(at for at in stmt.find(*CLOSER_OF) if at not in stmt.partner)
    return sorted({*places, len(stmt) - 1, len(stmt)})


def _close(stmt: BrokenStatement, at: int, closer: str) -> Iterator[Fix]:
    before, token = stmt[at - 1], stmt[at]
    summary = f"Add the missing `{closer}`"
    at_line_end = token.starts_line or token.kind == "edge"
    if token.text == ";" and at == len(stmt) - 1:
        yield stmt.swap(1.9, at, closer)
    if not (before.ends_value or before.text in (",", ":", "*", "/", OPENER_OF[closer])):
        return
    if token.starts_value and not at_line_end and token.text not in ("(", "[", "not"):
        return
    if all(later.text in (":", ";", *OPENER_OF) for later in stmt.tokens[at : at + 8]):
        cost = 2.0  # Most brackets that are lost are lost at the end.
    else:
        cost = 2.3 if at_line_end else 2.6 if token.text in OPENER_OF else 3.0 if before.text in OPENER_OF else 3.3
    opener = stmt.item_start(at, stops=()) - 1  # The innermost bracket that is still open.
    if token.starts_line and token.text in (",", ":", ".", *OPENER_OF) and _closed_here(stmt, at):
        yield insert(1.9, summary, token.start, closer)
    elif at_line_end and opener >= 0 and stmt[opener + 1].starts_line:
        own_line = f"\n{indent_at(stmt.text, stmt[opener].start)}{closer}"
        yield insert(cost, summary, line_end(stmt.text, before.end), own_line)
    else:
        yield insert(cost, summary, before.end, closer)


def _closed_here(stmt: BrokenStatement, at: int) -> bool:
    """Whether a line starts where the innermost open bracket's closer belongs."""
    opener = stmt[stmt.enclosing[at]]
    return stmt[at].text not in OPENER_OF or indent_at(stmt.text, opener.start) == indent_at(stmt.text, stmt[at].start)


def _open(stmt: BrokenStatement, at: int, opener: str) -> Iterator[Fix]:
    before, token = stmt[at - 1], stmt[at]
    summary = f"Add the missing `{opener}`"
    if at in stmt.gaps or (before.kind == "name" and token.text == CLOSER_OF[opener]):
        end = before.end if token.starts_line else token.start
        cost = 2.8 if at in stmt.gaps or stmt[at - 2].text in (".", "def", "") else 3.5
        yield replace(cost, summary, before.end, end, opener)
    elif token.starts_line and at:
        yield insert(3.4, summary, before.end, " " * (not before.ends_value and before.text not in CLOSER_OF) + opener)
    if not before.ends_value and before.text != "." and (token.starts_value or token.text in ("-", "*", *OPENER_OF)):
        yield insert(3.6 if at == 0 or opener in (before.text, token.text) else 4.0, summary, token.start, opener)
    elif before.kind == "name" and token.text in ("(", "[", "-", "*", "**"):
        yield insert(4.0, summary, token.start, opener)
    if opener == "(" and (glued := re.fullmatch(r"(\w{3,})(self|cls)", token.text)):
        yield stmt.swap(2.0, at, f"{glued[1]}({glued[2]}", summary)
    if opener == "(" and (shifted := re.fullmatch(r"([^\W\d]{3,})[89]([^\W\d]{2,})", token.text)):
        # The bracket shares its key with a digit.
        yield stmt.swap(2.8, at, f"{shifted[1]}({shifted[2]}")


def _misplaced_closers(stmt: BrokenStatement) -> Iterator[Fix]:
    closers = list(stmt.find(*OPENER_OF))
    for at in closers:
        if stmt[at + 1].text in OPENER_OF and stmt[at + 1].text != stmt[at].text:
            pair = stmt.swap(0, at, stmt[at + 1].text), stmt.swap(0, at + 1, stmt[at].text)
            yield combine(3.0, "Swap the closing brackets", pair)
    if len(stmt) > _MAX_LOOKBACK:
        return
    for at in closers:
        for to in range(1, len(stmt) + 1):
            fits = stmt[to].text in ("", ",", "for", "if", ":", "=", *OPENER_OF) and stmt[to - 1].ends_value
            if fits and to not in (at, at + 1):
                pair = stmt.drop(0, at), insert(0, "", stmt[to - 1].end, stmt[at].text)
                yield combine(5.0, f"Move the `{stmt[at].text}`", pair)
