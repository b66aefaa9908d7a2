"""Brackets that are missing, doubled, of the wrong kind or in the wrong place."""

import re
from collections import Counter
from collections.abc import Iterator

from heal_action.search.syntax.broken_statement import Draft
from heal_action.search.syntax.moves import Move, insert, replace, together
from heal_action.search.syntax.penalties.layout import misaligned_lines
from heal_action.search.syntax.tokens import CLOSER_OF, OPENER_OF, indent_at, line_end

_REACH = 70
"""In a long statement, how many tokens before a sign of trouble are tried."""


def unpaired_brackets(draft: Draft) -> Iterator[Move]:
    counts = Counter(token.text for token in draft.tokens)
    unclosed = [opener for opener, closer in CLOSER_OF.items() if counts[opener] > counts[closer]]
    unopened = [closer for opener, closer in CLOSER_OF.items() if counts[opener] < counts[closer]]
    for at in _places(draft):
        for opener in unclosed:
            yield from _close(draft, at, CLOSER_OF[opener])
        for closer in unopened:
            yield from _open(draft, at, OPENER_OF[closer])
        text = draft[at].text
        if text in unclosed:
            doubled = text in (draft[at - 1].text, draft[at + 1].text) and not draft.is_applied(at)
            yield draft.drop(3.2 if doubled else 4.5, at, f"Remove the extra `{text}`")
            yield from (draft.swap(4.0, at, OPENER_OF[closer]) for closer in unopened)
        elif text in unopened:
            doubled = text in (draft[at - 1].text, draft[at + 1].text)
            cost = 2.0 if doubled else 3.0 if at == len(draft) - 1 else 3.6
            yield draft.drop(cost, at, f"Remove the extra `{text}`")
            yield from (draft.swap(2.5, at, CLOSER_OF[opener]) for opener in unclosed)
    if not unclosed and not unopened:
        yield from _misplaced_closers(draft)


def paired_brackets(draft: Draft) -> Iterator[Move]:
    """The brackets pair up, but not as they should."""
    yield from _misplaced_closers(draft)
    for opener in sorted({draft.enclosing[at] for at in draft.suspects} & draft.partner.keys()):
        closer = draft.partner[opener]
        for new in sorted(CLOSER_OF.keys() - {draft[opener].text}):
            pair = draft.swap(0, opener, new), draft.swap(0, closer, CLOSER_OF[new])
            summary = f"Write `{new}{CLOSER_OF[new]}` for `{draft[opener].text}{draft[closer].text}`"
            yield together(_wrong_pair_cost(draft, opener, new), summary, pair)
        if not draft.is_applied(opener):
            holds_entry = draft.inside(opener) == "{" and draft.next_beside(opener + 1, ":") < closer
            cost = 2.5 if draft[opener - 1].text in ("global", "nonlocal") else 4.5 if holds_entry else 5.5
            space = " " * (draft[opener - 1].kind == "keyword" and not draft.space_before(opener))
            bare = draft.swap(0, opener, space) if space else draft.drop(0, opener), draft.drop(0, closer)
            yield together(cost, "Remove a pair of brackets", bare)


def _wrong_pair_cost(draft: Draft, opener: int, new: str) -> float:
    has_colon = draft.next_beside(opener + 1, ":") < draft.partner[opener]
    is_assigned = draft[draft.partner[opener] + 1].text in ("=", "+=", "-=")
    if new == "{":
        return 3.0 if has_colon else 5.5
    if new == "[" and draft[opener - 1].ends_value and (has_colon or is_assigned):
        return 3.5
    return 3.0 if new == "(" and draft[opener - 1].kind == "name" and not draft.space_before(opener) else 5.5


def _places(draft: Draft) -> list[int]:
    """Token positions worth trying, the end included."""
    if len(draft) <= 2 * _REACH:
        return list(range(len(draft) + 1))
    misaligned = [at for at, cost in misaligned_lines(draft) if cost >= 2]
    mismatched = [
        at for at in draft.find(*OPENER_OF) if draft[draft.partner.get(at, -1)].text != OPENER_OF[draft[at].text]
    ]
    signs = [*misaligned[:2], *mismatched[:1]] or [len(draft)]
    places = {at for sign in signs for at in range(max(sign - _REACH, 0), min(sign + 2, len(draft)))}
    places.update(at for at in draft.find(*CLOSER_OF) if at not in draft.partner)
    return sorted({*places, len(draft) - 1, len(draft)})


def _close(draft: Draft, at: int, closer: str) -> Iterator[Move]:
    before, token = draft[at - 1], draft[at]
    summary = f"Add the missing `{closer}`"
    at_line_end = token.starts_line or token.kind == "edge"
    if token.text == ";" and at == len(draft) - 1:
        yield draft.swap(1.9, at, closer)
    if not (before.ends_value or before.text in (",", ":", "*", "/", OPENER_OF[closer])):
        return
    if token.starts_value and not at_line_end and token.text not in ("(", "[", "not"):
        return
    if all(later.text in (":", ";", *OPENER_OF) for later in draft.tokens[at : at + 8]):
        cost = 2.0  # Most brackets that are lost are lost at the end.
    else:
        cost = 2.3 if at_line_end else 2.6 if token.text in OPENER_OF else 3.0 if before.text in OPENER_OF else 3.3
    if token.starts_line and token.text in (",", ":", ".", *OPENER_OF) and _closed_here(draft, at):
        yield insert(1.9, summary, token.start, closer)
    elif at_line_end and (opener := _hanging_opener(draft, at)) is not None:
        own_line = f"\n{indent_at(draft.text, draft[opener].start)}{closer}"
        yield insert(cost, summary, line_end(draft.text, before.end), own_line)
    else:
        yield insert(cost, summary, before.end, closer)


def _closed_here(draft: Draft, at: int) -> bool:
    """Whether a line starts where the innermost open bracket's closer belongs."""
    opener = draft[draft.enclosing[at]]
    return draft[at].text not in OPENER_OF or indent_at(draft.text, opener.start) == indent_at(
        draft.text, draft[at].start
    )


def _hanging_opener(draft: Draft, at: int) -> int | None:
    """The innermost bracket that is open before a token, if it ends its line."""
    opener = draft.item_start(at, stops=()) - 1
    return opener if opener >= 0 and draft[opener + 1].starts_line else None


def _open(draft: Draft, at: int, opener: str) -> Iterator[Move]:
    before, token = draft[at - 1], draft[at]
    summary = f"Add the missing `{opener}`"
    if at in draft.gaps or (before.kind == "name" and token.text == CLOSER_OF[opener]):
        end = before.end if token.starts_line else token.start
        yield replace(
            2.8 if at in draft.gaps or draft[at - 2].text in (".", "def", "") else 3.5, summary, before.end, end, opener
        )
    elif token.starts_line and at:
        yield insert(3.4, summary, before.end, " " * (not before.ends_value and before.text not in CLOSER_OF) + opener)
    if not before.ends_value and before.text != "." and (token.starts_value or token.text in ("-", "*", *OPENER_OF)):
        yield insert(3.6 if at == 0 or opener in (before.text, token.text) else 4.0, summary, token.start, opener)
    elif before.kind == "name" and token.text in ("(", "[", "-", "*", "**"):
        yield insert(4.0, summary, token.start, opener)
    if opener == "(" and (glued := re.fullmatch(r"(\w{3,})(self|cls)", token.text)):
        yield draft.swap(2.0, at, f"{glued[1]}({glued[2]}", summary)
    if opener == "(" and (shifted := re.fullmatch(r"([^\W\d]{3,})[89]([^\W\d]{2,})", token.text)):
        # The bracket shares its key with a digit.
        yield draft.swap(2.8, at, f"{shifted[1]}({shifted[2]}")


def _misplaced_closers(draft: Draft) -> Iterator[Move]:
    closers = list(draft.find(*OPENER_OF))
    for at in closers:
        if draft[at + 1].text in OPENER_OF and draft[at + 1].text != draft[at].text:
            pair = draft.swap(0, at, draft[at + 1].text), draft.swap(0, at + 1, draft[at].text)
            yield together(3.0, "Swap the closing brackets", pair)
    if len(draft) > _REACH:
        return
    for at in closers:
        for to in range(1, len(draft) + 1):
            fits = draft[to].text in ("", ",", "for", "if", ":", "=", *OPENER_OF) and draft[to - 1].ends_value
            if fits and to not in (at, at + 1):
                pair = draft.drop(0, at), insert(0, "", draft[to - 1].end, draft[at].text)
                yield together(5.0, f"Move the `{draft[at].text}`", pair)
