"""An edit distance between names that is weighted by how likely each typo is."""

import re
from collections.abc import Iterable
from typing import NamedTuple

CLOSE = 1.0
"""One typo that seldom makes another word: two letters swapped, or one doubled or dropped."""
EXTRA_LETTER = 1.15
"""One letter too many, other than a doubled one."""
LOOSE = 1.3
"""One typo that often makes another word: a plural, or one letter for another."""
FAR = 2.0
"""Two typos, or one in a very short name."""
_DIGITS = re.compile(r"\d+")
_BRITISH_AND_AMERICAN = (
    ("or(?=s?$)", "our"),
    ("our(?=s?$)", "or"),
    ("(?<=[iy])z(?=[aei])", "s"),
    ("(?<=[iy])s(?=[aei])", "z"),
)


class Match(NamedTuple):
    distance: float
    name: str


def words(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W_]+", name)]


def forms(word: str) -> set[str]:
    """A word, with its plural or singular, its derived forms and its other spelling."""
    stem = word.removesuffix("e")
    derived = {f"{stem}{ending}" for ending in ("er", "or", "ed", "ing", "es", "y", "al", "able")}
    dialects = {re.sub(ending, other, word) for ending, other in _BRITISH_AND_AMERICAN}
    return {word, word[:-1] if word.endswith("s") else f"{word}s", *derived, *dialects}


def is_plural_of(longer: str, shorter: str) -> bool:
    return longer.lower() == f"{shorter.lower()}s"


def nearest(typed: str, names: Iterable[str]) -> list[Match]:
    """Nearest first."""
    return sorted(Match(cost, name) for name in set(names) if (cost := distance(typed, name)))


def distance(typed: str, meant: str) -> float | None:
    """None if `typed` is not a misspelling of `meant`."""
    if typed == meant or abs(len(typed) - len(meant)) > 3 or min(len(typed), len(meant)) < 2:
        return None
    cost = _cost(typed, meant)
    if cost and _DIGITS.findall(typed) != _DIGITS.findall(meant) and _DIGITS.sub("", typed) == _DIGITS.sub("", meant):
        return None  # `item1` and `item2` are different things.
    return cost


def _cost(typed: str, meant: str) -> float | None:
    if (single := _one_typo(typed, meant)) is not None:
        if len(meant) > 3 or (len(meant) == 3 and sorted(set(typed)) == sorted(set(meant))):
            return single
        return FAR if len(typed) < 3 or single > EXTRA_LETTER else LOOSE
    if typed.replace("_", "").lower() == meant.replace("_", "").lower():
        return LOOSE
    return FAR if min(len(typed), len(meant)) >= 7 and _two_typos(typed, meant) else None


def _differing(first: str, second: str) -> tuple[str, str]:
    """Without the start and the end that they share."""
    while first and second and first[0] == second[0]:
        first, second = first[1:], second[1:]
    while first and second and first[-1] == second[-1]:
        first, second = first[:-1], second[:-1]
    return first, second


def _one_typo(typed: str, meant: str) -> float | None:
    wrong, right = _differing(typed, meant)
    if len(wrong) == 2 and wrong == right[::-1]:
        return CLOSE
    if len(wrong) > 1 or len(right) > 1:
        return None
    if wrong and right:
        # `x_limit` and `y_limit` are two things, and so are `lstrip`, `rstrip` and `_strip`.
        is_label = any(len(a) == 1 and a != b for a, b in zip(words(typed), words(meant), strict=False))
        return FAR if is_label or typed[0].lower() != meant[0].lower() else LOOSE
    is_prefix = typed[1:] == meant or meant[1:] == typed
    longer, shorter = (name.lstrip("_") for name in sorted((typed, meant), key=len, reverse=True))
    if is_prefix and longer != shorter and (longer[0] == "a" or longer[0] != shorter[:1]):
        return FAR  # `rsplit`, `imap` and the asynchronous `aadd` are not `split`, `map` and `add`.
    if is_plural_of(typed, meant) or is_plural_of(meant, typed) or is_prefix:
        return LOOSE
    return EXTRA_LETTER if wrong and wrong * 2 not in typed else CLOSE


def _two_typos(typed: str, meant: str) -> bool:
    wrong, right = _differing(typed, meant)
    starts = [(wrong[1:], right), (wrong, right[1:]), (wrong[1:], right[1:])]
    starts += [(wrong[2:], right[2:])] * (wrong[:2] == right[:2][::-1])
    return any(first == second or _one_typo(first, second) for first, second in starts)
