"""Signs that a new name stands for something other than the old one, so that its callers cannot simply follow."""

import ast
import re
from collections import Counter

from heal_action.analysis.call_binding import Signature
from heal_action.analysis.changes import shapes
from heal_action.analysis.changes.records import LostName, Namespace
from heal_action.analysis.spelling import words
from heal_action.analysis.syntax_tree import (
    Function,
    decorators,
    default_of,
    own_nodes,
    parameters,
)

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
_LOGIC_TOKENS = {
    *("", "UnaryOp", "Not", "True", "False", "And", "Or", "any", "all"),
    *("Eq", "NotEq", "Lt", "LtE", "Gt", "GtE", "In", "NotIn", "Is", "IsNot"),
}
_UNION_WORDS = {"optional", "union", "none"}
_CHANGE_THE_RESULT = {"property", "cached_property", "contextmanager", "asynccontextmanager"}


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


def is_negated(before: shapes.Shape, after: shapes.Shape) -> bool:
    """Whether two definitions differ in nothing but a negation or the direction of a comparison."""
    differing = (Counter(before) - Counter(after)) + (Counter(after) - Counter(before))
    return bool(differing) and {text for _, text in differing} <= _LOGIC_TOKENS


def conflict(lost: LostName, name: str, home: Namespace) -> str:
    """Why an old use could mean something else with the new name. Empty if nothing shows that."""
    old, new = lost.nodes[-1], home.declared[name][-1]
    before, after = shapes.anonymous(lost.old, lost.name), shapes.anonymous(home, name)
    if name != lost.name and (names_contrast(lost.name, name) or is_negated(before, after)):
        return "the new name means something else"
    if isinstance(old, Function) and isinstance(new, Function):
        return _call_conflict(old, new)
    if lost.is_parameter:
        was, now = _defaults(lost.old.scope).get(lost.name), _defaults(home.scope).get(name)
        if types_differ(
            getattr(lost.nodes[0], "annotation", None), getattr(home.declared[name][0], "annotation", None)
        ):
            return "its type changed too"
        return "its default changed too" if was and was != now else ""
    is_value = isinstance(old, ast.Name | ast.Attribute) and not isinstance(lost.old.scope, Function)
    if is_value and isinstance(new, ast.Name | ast.Attribute) and before != after:
        return "its value changed too"
    is_another_kind = type(old) is not type(new) and not isinstance(lost.old.scope, Function)
    return "it is another kind of thing" if is_another_kind and not isinstance(new, ast.alias) else ""


def _call_conflict(old: Function, new: Function) -> str:
    before, after = (Signature.of_function(function).positional for function in (old, new))
    if [name for name in before if name in after] != [name for name in after if name in before]:
        return "its parameters changed places too"
    defaults = _defaults(new)
    if any(defaults.get(name, default) != default for name, default in _defaults(old).items()):
        return "a default changed too"
    differs = _result(old) != _result(new) or types_differ(old.returns, new.returns)
    return "it gives another kind of result" if differs else ""


def types_differ(old: ast.expr | None, new: ast.expr | None) -> bool:
    """`Optional[List[int]]` and `list[int] | None` do not."""
    if not old or not new:
        return False
    was, now = ({*re.findall(r"(\w+)\b(?!\.)", ast.unparse(each).lower())} - _UNION_WORDS for each in (old, new))
    return was != now


def _defaults(function: ast.AST) -> dict[str, shapes.Shape]:
    assert isinstance(function, Function)
    names = (parameter.arg for parameter in parameters(function))
    return {name: shapes.shape_of(default) for name in names if (default := default_of(function, name))}


def _result(function: Function) -> object:
    """What a caller gets, as far as the source shows: a coroutine, a generator, nothing, so many values."""
    nodes = list(own_nodes(function))
    values = (node.value for node in nodes if isinstance(node, ast.Return) and node.value)
    returned = (value for value in values if getattr(value, "value", value) is not None)
    sizes = {len(value.elts) if isinstance(value, ast.Tuple) else 1 for value in returned}
    yields = any(isinstance(node, ast.Yield | ast.YieldFrom) for node in nodes)
    return type(function), decorators(function) & _CHANGE_THE_RESULT, yields, sizes
