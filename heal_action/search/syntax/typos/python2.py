"""Python 2."""

import re
from collections.abc import Iterator

from heal_action.search.syntax.broken_statement import Draft
from heal_action.search.syntax.moves import Change, Move, replace, together

_PRINT = "Call `print` as a function"


def old_statements(draft: Draft) -> Iterator[Move]:
    for at in draft.find("print", "exec", "raise", "except"):
        if not draft.starts_statement(at) or draft[at + 1].text in ("", "=", ".", ":"):
            continue
        last = draft.statement_end(at)
        commas = [comma for comma in draft.outermost(",") if at < comma <= last]
        match draft[at].text:
            case "print" if draft[at + 1].text != "(" or (
                draft.space_before(at + 1) and draft.partner.get(at + 1) != last
            ):
                yield _print(draft, at, last)
            case "exec":
                scopes = [draft.swap(0, word, ",") for word in draft.outermost("in")[:1]]
                tight = [replace(0, "", draft[word - 1].end, draft[word].start, "") for word in draft.outermost("in")]
                yield together(1.5, "Call `exec` as a function", [_call(draft, at, last), *tight[:1], *scopes])
            case "raise" if commas:
                yield _raise(draft, commas, last)
            case "except" if commas and draft[commas[0] + 2].text in (":", ""):
                cost = 1.0 if draft[commas[0] + 1].text[:1].islower() or len(draft[commas[0] + 1].text) == 1 else 5.5
                start, end = draft[commas[0] - 1].end, draft[commas[0] + 1].start
                yield replace(cost, "Name the exception with `as`", start, end, " as ")


def _call(draft: Draft, at: int, last: int) -> Move:
    end = draft[last].end
    return Move(1.0, _PRINT, (Change(draft[at].end, draft[at + 1].start, "("), Change(end, end, ")")))


def _print(draft: Draft, at: int, last: int) -> Move:
    if draft[last].text != ",":
        return _call(draft, at, last)
    return replace(1.0, _PRINT, draft[at].end, draft[last].end, f'({draft.between(at + 1, last)} end=" ")')


def _raise(draft: Draft, commas: list[int], last: int) -> Move:
    end = commas[1] - 1 if len(commas) > 1 else last
    value = draft.between(commas[0] + 1, end)
    call = value if draft.partner.get(commas[0] + 1) == end and value[0] == "(" else f"({value})"
    if len(commas) > 1:
        call += f".with_traceback({draft.between(commas[1] + 1, last)})"
    move = replace(1.5, "Call the exception with its message", draft[commas[0] - 1].end, draft[last].end, call)
    # In `raise kind, value, traceback` the value is usually an exception already.
    return move.as_guess() if len(commas) > 1 else move


def old_literals(draft: Draft) -> Iterator[Move]:
    found: dict[tuple[float, str], list[Move]] = {}
    for at, token in enumerate(draft.tokens):
        if respelt := _respelt(token.text):
            cost, summary, text = respelt
            found.setdefault((cost, summary), []).append(draft.swap(0, at, text))
    for (cost, summary), moves in found.items():
        yield together(cost, summary, moves)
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


def _respelt(text: str) -> tuple[float, str, str] | None:
    if text == "<>":
        return 1.0, "Write `!=` for `<>`", "!="
    if re.fullmatch(r"(?:\d+|0[xX][\da-fA-F]+)[lL]", text):
        return 1.0, "Remove the `L` after the number", text[:-1]
    if re.match(r"(?i)ur['\"]", text):
        return 1.0, "Write `r` for the prefix `ur`", text[1:]
    return None
