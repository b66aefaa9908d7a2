"""How many arguments a call takes: the best evidence for where its bracket closes."""

import ast
import inspect
import re
import sys
from typing import NamedTuple

from heal_action.search.syntax.grammar import tree_of
from heal_action.search.syntax.tokens import statements

MANY = 99
# What is written in C often cannot be asked, and the owner of a method is not known anyway.
_FUNCTIONS = {
    (0, 0): "globals locals",
    (0, 1): "bool dict dir float frozenset input list set tuple vars",
    (0, 2): "int super",
    (0, 3): "bytes bytearray str",
    (1, 1): "abs all any ascii bin callable chr hash hex id len oct ord repr reversed sorted",
    (1, 2): "enumerate format iter next round sum",
    (1, 3): "range slice type open",
    (1, MANY): "max min",
    (2, 2): "delattr divmod filter hasattr isinstance issubclass cast",
    (2, 3): "getattr pow reduce",
    (2, MANY): "map zip",
    (3, 3): "setattr",
}
_METHODS = {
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
_KEYWORDS = {
    "sorted": "key reverse",
    "max": "key default",
    "min": "key default",
    "enumerate": "start",
    "sum": "start",
    "zip": "strict",
    "int": "base",
    "round": "ndigits",
}
_OPEN_TO_KEYWORDS = frozenset(("dict", "open", "str", "bytes", "bytearray"))


class Signature(NamedTuple):
    least: int
    most: int
    """Of positional arguments."""
    keywords: frozenset[str] | None
    """None when any will do."""
    certain: bool = True

    def accepts(self, call: ast.Call) -> bool:
        named = [keyword.arg for keyword in call.keywords if keyword.arg]
        plain = sum(not isinstance(argument, ast.Starred) for argument in call.args)
        unpacks = plain + len(named) < len(call.args) + len(call.keywords)
        known = self.keywords is None or self.keywords.issuperset(named)
        # `Base.method(self, ...)` passes what the signature leaves out.
        passes_self = bool(call.args) and getattr(call.args[0], "id", "") == "self" and not self.certain
        return known and plain <= self.most + passes_self and (unpacks or plain + len(named) >= self.least)


def standard_signature(owner: str, name: str) -> Signature | None:
    if (owner, name) == ("os.path", "join"):
        return Signature(2, MANY, frozenset())
    if owner.partition(".")[0] in sys.stdlib_module_names and owner in sys.modules:
        return _inspected(getattr(sys.modules[owner], name, None))
    for (least, most), names in (_METHODS if owner else _FUNCTIONS).items():
        if name in names.split() and owner not in ("np", "numpy", "path"):
            free = bool(owner) or name in _OPEN_TO_KEYWORDS
            return Signature(least, most, None if free else frozenset(_KEYWORDS.get(name, "").split()), not owner)
    return None


def _inspected(function: object) -> Signature | None:
    try:
        parameters = list(inspect.signature(function).parameters.values())  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return None
    kinds = [parameter.kind for parameter in parameters]
    positional = [parameter for parameter in parameters if parameter.kind < parameter.VAR_POSITIONAL]
    return Signature(
        sum(parameter.default is parameter.empty for parameter in positional),
        MANY if inspect.Parameter.VAR_POSITIONAL in kinds else len(positional),
        None if inspect.Parameter.VAR_KEYWORD in kinds else frozenset(parameter.name for parameter in parameters),
    )


def defined_signatures(text: str, name: str, has_owner: bool) -> list[Signature]:
    """From the `def`s and classes of that name in a text, which need not parse as a whole."""
    starts = []
    if f"def {name}(" in text:
        starts = [match.start() for match in re.finditer(rf"^[ \t]*(?:async )?def {name}\(", text, re.MULTILINE)]
    constructors = []
    if f"class {name}" in text:
        pattern = rf"^class {name}\b.*\n(?:(?:[ \t].*)?\n)*?(?=[ \t]+def __init__\()"
        constructors = [match.end() for match in re.finditer(pattern, text, re.MULTILINE)]
    found = []
    for start in [*starts[:8], *constructors[:2]]:
        function = tree_of(next(statements(text, start)))
        if isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef):
            positional = [*function.args.posonlyargs, *function.args.args]
            bound = bool(positional) and positional[0].arg in ("self", "cls")
            if has_owner or not bound or start in constructors:
                found.append(_declared(function.args, bound)._replace(certain=not has_owner))
    return found


def _declared(arguments: ast.arguments, bound: bool) -> Signature:
    positional = len(arguments.posonlyargs) + len(arguments.args) - bound
    names = frozenset(argument.arg for argument in (*arguments.args, *arguments.kwonlyargs))
    most = MANY if arguments.vararg else positional
    return Signature(positional - len(arguments.defaults), most, None if arguments.kwarg else names)
