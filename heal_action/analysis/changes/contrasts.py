"""Signs that a new name stands for something other than the old one, so that its callers cannot simply follow."""

import ast
from collections import Counter
from collections.abc import Sequence

from heal_action.analysis.call_binding import Signature
from heal_action.analysis.spelling import words
from heal_action.analysis.syntax_tree import Function

_NEGATIONS = {"not", "no", "non", "never", "skip", "without", "ignore", "except"}
_NEGATING_PREFIXES = ("dis", "un", "in", "im", "non", "de")
# Words in one row exclude each other; a slash joins spellings of one thing.
_ALTERNATIVES = (
    "ns/nanos/nanoseconds us/micros/microseconds ms/millis/milliseconds s/sec/secs/seconds mins/minutes hours days",
    "bits bytes kb/kilobytes mb/megabytes gb/gigabytes",
    "cents/pence dollars/euros/pounds",
    "mm cm m/meters/metres km/kilometers/kilometres miles feet inches",
    "celsius fahrenheit kelvin",
    "deg/degrees rad/radians",
    "pct/percent/percentage fraction/ratio",
    "enable/enabled disable/disabled",
    "include/included/includes exclude/excluded/excludes",
    "allow/allowed/allowlist/whitelist deny/denied/denylist/blocked/blocklist/blacklist",
    "show/shown/visible hide/hidden",
    "verify/secure insecure",
    "verbose quiet/silent",
    "min/minimum max/maximum",
    "first last",
    "asc/ascending desc/descending",
    "open/opened close/closed",
    "gross net",
    "utc local",
)
_MEANINGS = {word: (row, group) for row in _ALTERNATIVES for group in row.split() for word in group.split("/")}
_LOGIC_TOKENS = {"not", "True", "False", "!", "=", "<", ">", "and", "or", "any", "all"}


def names_contrast(old: str, new: str) -> bool:
    """`is_enabled` and `is_disabled`, `timeout_seconds` and `timeout_ms`."""
    before, after = set(words(old)), set(words(new))
    gone, added = before - after, after - before
    if bool(gone & _NEGATIONS) != bool(added & _NEGATIONS):
        return True
    return any(_is_negation(one, other) or _are_alternatives(one, other) for one in gone for other in added)


def _is_negation(one: str, other: str) -> bool:
    return any(one == prefix + other or other == prefix + one for prefix in _NEGATING_PREFIXES)


def _are_alternatives(one: str, other: str) -> bool:
    first, second = _MEANINGS.get(one), _MEANINGS.get(other)
    return bool(first and second and first[0] == second[0] and first[1] != second[1])


def is_negated(before: Sequence[str], after: Sequence[str]) -> bool:
    """Whether two definitions differ in nothing but a negation or the direction of a comparison."""
    differing = (Counter(before) - Counter(after)) + (Counter(after) - Counter(before))
    return bool(differing) and differing.keys() <= _LOGIC_TOKENS


def reorders(old: ast.AST, new: ast.AST) -> bool:
    """Whether a function's parameters changed places, so that an old call would mean something else."""
    if not isinstance(old, Function) or not isinstance(new, Function):
        return False
    before, after = (Signature.of_function(function).positional for function in (old, new))
    return [name for name in before if name in after] != [name for name in after if name in before]
