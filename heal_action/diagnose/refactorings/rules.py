"""The ruff rules whose fixes make good refactorings.

Left out are matters of taste, and fixes that change behaviour which tests seldom look at: `== False` or `not a == b`
on an overloaded type, `min` and `max` with NaN, a set for unhashable values, another exception for empty input.
"""

from typing import NamedTuple


class Rule(NamedTuple):
    summary: str
    benefit: str
    only_if_safe: bool = False
    """ruff calls its fix unsafe where it cannot see a type, or where the code means something else."""
    caveat: str = ""
    """How behaviour might change, which makes it a suggestion."""


_COMPREHENSION = Rule("Use a comprehension", "It builds the collection directly, which is quicker.")
_NO_COPY = Rule("Drop a needless conversion", "It made a collection only to copy it.")
_LITERAL = Rule("Use a literal", "It is shorter, and needs no call.")
_NO_ELSE = Rule(
    "Drop an `else` after a branch that returns, raises or jumps",
    "The rest is nested one level less.",
    only_if_safe=True,
)
_DIRECTLY = Rule("Use the condition directly", "It already has the value, so no branch is needed.")
_LOOP_VARIABLE = Rule("Use the loop's own variable", "It holds the value that was looked up again.", only_if_safe=True)

CONDITIONS = {
    "SIM101": Rule("Merge `isinstance` calls", "One call can test several types."),
    "SIM102": Rule("Merge nested `if` statements", "The body is nested one level less."),
    "SIM103": _DIRECTLY,
    "SIM110": Rule("Use `any` or `all`", "It says in one line what the loop computes."),
    "SIM117": Rule("Merge nested `with` statements", "The body is nested one level less."),
    "SIM208": Rule("Drop a double negation", "It means the same without."),
    "SIM210": _DIRECTLY,
    "SIM211": _DIRECTLY,
    "PLR5501": Rule("Use `elif`", "The branch is nested one level less."),
    "PIE810": Rule("Test several prefixes or suffixes at once", "One call takes a tuple of them."),
    "FURB110": Rule("Use `or`", "The value is named once instead of twice.", only_if_safe=True),
    **dict.fromkeys(("RET505", "RET506", "RET507", "RET508"), _NO_ELSE),
}
DEAD_AND_REPEATED = {
    "F401": Rule("Remove an unused import", "Nothing uses it.", only_if_safe=True),
    "F841": Rule("Remove an unused variable", "Nothing reads it."),
    "B014": Rule("Remove a redundant exception class", "The handler catches it already.", only_if_safe=True),
    "PIE790": Rule("Remove a needless `pass`", "The block has a statement without it.", only_if_safe=True),
    "PLW0120": Rule("Drop the `else` of a loop without `break`", "It always runs.", only_if_safe=True),
    "SIM114": Rule("Merge branches that do the same", "Their body is written once."),
}
SLOW_IDIOMS = {
    **dict.fromkeys(("C400", "C401", "C402", "C403", "C404"), _COMPREHENSION),
    **dict.fromkeys(("C405", "C406", "C408"), _LITERAL),
    **dict.fromkeys(("C409", "C410", "C411"), _NO_COPY),
    "C416": Rule("Use the constructor", "The comprehension only copied, which the constructor does faster."),
    "C419": Rule("Pass a generator to `any` or `all`", "It stops as soon as the result is known, and builds no list."),
    "FURB129": Rule("Iterate over the file", "`readlines` holds every line in memory.", only_if_safe=True),
    "PERF102": Rule(
        "Iterate over only the keys or the values",
        "The other half of each item was not used.",
        caveat="it holds only if the object is a mapping",
    ),
    "PLR1733": _LOOP_VARIABLE,
    "PLR1736": _LOOP_VARIABLE,
    "SIM118": Rule("Drop `.keys()`", "Using the dictionary directly is quicker.", only_if_safe=True),
}
_SINCE_PYTHON_3 = "Python 3 does this by itself."
_ANNOTATION = Rule("Modernise an annotation", "Every supported Python has the built-in form.", only_if_safe=True)
MODERN_SYNTAX = {
    "UP001": Rule("Remove `__metaclass__ = type`", _SINCE_PYTHON_3),
    "UP004": Rule("Drop the base class `object`", _SINCE_PYTHON_3),
    **dict.fromkeys(("UP006", "UP007", "UP045"), _ANNOTATION),
    "UP008": Rule("Call `super()` without arguments", "Python 3 supplies them."),
    "UP009": Rule("Remove the UTF-8 declaration", "It is the default in Python 3."),
    "UP010": Rule("Remove an old `__future__` import", _SINCE_PYTHON_3),
    "UP024": Rule("Use `OSError`", "The other name is only an alias of it.", only_if_safe=True),
    "UP025": Rule("Drop the `u` prefix", "Every string is Unicode in Python 3."),
    "UP028": Rule(
        "Use `yield from`",
        "The loop only passed each item on.",
        caveat="`yield from` also passes `send` and `close` on to the inner iterator",
    ),
    "UP032": Rule("Use an f-string", "Each value is written where it is used.", only_if_safe=True),
    "UP036": Rule(
        "Remove a branch for an unsupported Python",
        "The project's oldest Python never takes it.",
        caveat="some users may still run that Python",
    ),
    "FURB188": Rule("Use `removeprefix` or `removesuffix`", "It replaces a test and a slice.", only_if_safe=True),
}
RULES = CONDITIONS | DEAD_AND_REPEATED | SLOW_IDIOMS | MODERN_SYNTAX
