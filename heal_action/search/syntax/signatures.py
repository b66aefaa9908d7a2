"""How many arguments a call takes: the best evidence for where its bracket closes."""

import ast
import inspect
import re
import sys
from typing import Any, NamedTuple

from heal_action.analysis.call_binding import Signature, bind
from heal_action.analysis.syntax_tree import Function, dotted_name, positional_parameters
from heal_action.search.syntax.grammar import tree_of
from heal_action.search.syntax.tokens import statements

# The fewest and most positional arguments. C functions often cannot be inspected, and a method's class is not known.
_FUNCTIONS: dict[tuple[int, int | None], str] = {
    (0, 0): "globals locals",
    (0, 1): "bool dict dir float frozenset input list set tuple vars",
    (0, 2): "int super",
    (0, 3): "bytes bytearray str",
    (1, 1): "abs all any ascii bin callable chr hash hex id len oct ord repr reversed sorted",
    (1, 2): "enumerate format iter next round sum",
    (1, 3): "range slice type open",
    (1, None): "max min",
    (2, 2): "delattr divmod filter hasattr isinstance issubclass cast",
    (2, 3): "getattr pow reduce",
    (2, None): "map zip",
    (3, 3): "setattr",
}
_METHODS: dict[tuple[int, int | None], str] = {
    (0, 0): "lower upper title capitalize casefold items keys values isdigit isalpha isalnum isspace isupper islower "
    "popitem clear close readlines hexdigest tolist getvalue",
    (0, 1): "strip lstrip rstrip splitlines read readline update groups",
    (0, 2): "pop split rsplit encode decode",
    (1, 1): "append extend add remove discard write join partition rpartition removeprefix removesuffix zfill",
    (1, 2): "get setdefault ljust rjust center assertTrue assertFalse assertIsNone",
    (1, 3): "startswith endswith find rfind index count",
    (2, 2): "insert",
    (2, 3): "replace assertEqual assertNotEqual assertIn assertIs assertIsInstance",
}
_TAKE_KEYWORDS = "bytearray bytes dict enumerate int max min open round sorted str sum zip"


class Callee(NamedTuple):
    """A function that a call may reach."""

    signature: Signature
    certain: bool = True
    """False for a method, which is matched by its name alone."""

    def accepts(self, call: ast.Call) -> bool:
        bound = bind(self.signature, call)
        # `Base.method(self, ...)` passes what the signature leaves out.
        passes_self = not self.certain and bool(call.args) and dotted_name(call.args[0]) == "self"
        # The tables do not name their parameters, so any keyword may supply a missing one.
        return not bound.unknown and bound.surplus <= passes_self and len(bound.missing) <= len(call.keywords)


def standard_callee(owner: str, name: str) -> Callee | None:
    """A builtin, a function of the standard library, or a method of a built-in type."""
    if (owner, name) == ("os.path", "join"):
        return Callee(_unnamed(2, None))
    if owner.partition(".")[0] in sys.stdlib_module_names and owner in sys.modules:
        return _inspected(getattr(sys.modules[owner], name, None))
    for arity, names in (_METHODS if owner else _FUNCTIONS).items():
        if name in names.split() and owner not in ("np", "numpy", "path"):
            return Callee(_unnamed(*arity, bool(owner) or name in _TAKE_KEYWORDS.split()), certain=not owner)
    return None


def _unnamed(minimum: int, maximum: int | None, any_keyword: bool = False) -> Signature:
    names = tuple(map(str, range(maximum or minimum)))
    return Signature(names, (), frozenset(names[:minimum]), has_varargs=maximum is None, has_kwargs=any_keyword)


def _inspected(function: Any) -> Callee | None:
    try:
        spec = inspect.getfullargspec(function)
        parameters = inspect.signature(function).parameters
    except (TypeError, ValueError):
        return None
    positional = tuple(name for name in spec.args if name in parameters)  # Without a bound `self`.
    required = frozenset(name for name in positional if parameters[name].default is inspect.Parameter.empty)
    named = tuple(spec.kwonlyargs)
    return Callee(Signature(positional, named, required, has_varargs=bool(spec.varargs), has_kwargs=bool(spec.varkw)))


def defined_callees(text: str, name: str, has_owner: bool) -> list[Callee]:
    """From the `def`s and classes of that name in a text, which need not parse as a whole."""
    definition = rf"^[ \t]*(?:async )?def {name}\("
    initialiser = rf"^class {name}\b.*\n(?:(?:[ \t].*)?\n)*?(?=[ \t]+def __init__\()"
    starts = [match.start() for match in re.finditer(definition, text, re.M)] if f"def {name}(" in text else []
    constructors = [match.end() for match in re.finditer(initialiser, text, re.M)] if f"class {name}" in text else []
    found = []
    for start in [*starts[:8], *constructors[:2]]:
        function = tree_of(next(statements(text, start)))
        if isinstance(function, Function):
            bound = any(first.arg in ("self", "cls") for first in positional_parameters(function)[:1])
            if has_owner or not bound or start in constructors:
                found.append(Callee(Signature.of_function(function, bound), certain=not has_owner))
    return found
