"""Statements and literals that only Python 2 accepts."""

import re
from collections.abc import Iterator

from heal_action.search.syntax.broken_statement import Draft
from heal_action.search.syntax.moves import Change, Move, replace, together

# The summary, the whole token, and how Python 3 writes it.
_SPELLINGS = (
    ("Write `!=` for `<>`", re.compile("<>"), "!="),
    ("Remove the `L` after the number", re.compile(r"(?i)(\d+|0x[\da-f]+)l"), r"\1"),
    ("Write `r` for the prefix `ur`", re.compile(r"(?is)u(r['\"].*)"), r"\1"),
)


def old_statements(draft: Draft) -> Iterator[Move]:
    for at in draft.find("print", "raise", "except"):
        if not draft.starts_statement(at) or draft[at + 1].text in ("", "=", ".", ":"):
            continue
        last = draft.statement_end(at)
        commas = [comma for comma in draft.outermost(",") if at < comma <= last]
        match draft[at].text:
            case "print" if draft[at + 1].text != "(" or (
                draft.space_before(at + 1) and draft.partner.get(at + 1) != last
            ):
                yield _print(draft, at, last)
            case "raise" if len(commas) == 1:
                yield _raise(draft, commas[0], last)
            case "except" if commas and draft[commas[0] + 2].text in (":", ""):
                cost = 1.0 if draft[commas[0] + 1].text[:1].islower() or len(draft[commas[0] + 1].text) == 1 else 5.5
                start, end = draft[commas[0] - 1].end, draft[commas[0] + 1].start
                yield replace(cost, "Name the exception with `as`", start, end, " as ")


def _print(draft: Draft, at: int, last: int) -> Move:
    summary, end = "Call `print` as a function", draft[last].end
    if draft[last].text == ",":
        return replace(1.0, summary, draft[at].end, end, f'({draft.between(at + 1, last)} end=" ")')
    return Move(1.0, summary, (Change(draft[at].end, draft[at + 1].start, "("), Change(end, end, ")")))


def _raise(draft: Draft, comma: int, last: int) -> Move:
    value = draft.between(comma + 1, last)
    call = value if draft.partner.get(comma + 1) == last and value[0] == "(" else f"({value})"
    return replace(1.5, "Call the exception with its message", draft[comma - 1].end, draft[last].end, call)


def old_literals(draft: Draft) -> Iterator[Move]:
    for summary, pattern, template in _SPELLINGS:
        found = ((at, pattern.fullmatch(token.text)) for at, token in enumerate(draft.tokens))
        if moves := [draft.swap(0, at, match.expand(template)) for at, match in found if match]:
            yield together(1.0, summary, moves)
    # `chmod(path, 0755)` is octal, but `date(2020, 01, 09)` only pads.
    padded = [at for at, token in enumerate(draft.tokens) if re.fullmatch(r"0+[1-9]\d*", token.text)]
    if padded:
        modes = any(re.fullmatch(r"0[0-7]{3,}", draft[at].text) for at in padded)
        plain = (draft.swap(0, at, draft[at].text.lstrip("0")) for at in padded)
        yield together(4.5 if modes else 1.5, "Remove the leading zero", plain)
        octal = (draft.swap(0, at, "0o" + draft[at].text[1:]) for at in padded)
        same = all(int(draft[at].text) < 8 for at in padded)
        yield together(1.5 if modes else 6.0 if same else 2.2, "Write the octal number with `0o`", octal)
    ticks = list(draft.find("`"))
    if ticks and len(ticks) % 2 == 0:
        calls = (
            replace(0, "", draft[at].start, draft[at].end, ")" if nth % 2 else "repr(") for nth, at in enumerate(ticks)
        )
        yield together(3.0, "Write `repr()` for backticks", calls)
        if ticks == [0, len(draft) - 1]:
            yield together(1.5, "Remove the backticks", (draft.drop(0, at) for at in ticks))
