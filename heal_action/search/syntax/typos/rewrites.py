"""Short statements that a pattern rewrites as a whole."""

import re
import sys
from collections.abc import Iterator

from heal_action.search.syntax.broken_statement import BrokenStatement
from heal_action.search.syntax.fixes import Fix, replace

_MAX_LENGTH = 200
_GUESS = 4.5
"""A rewrite with this cost is only suggested."""
# The whole statement, what was meant, and the cost.
_REWRITES = (
    # Imports
    (r"import \{? ?(?P<names>.+?) ?\}? from (?P<module>[\w.]+)", r"from \g<module> import \g<names>", 2.0),
    (r"import (\.+(?:\w+\.)*\w+)\.(\w+(?: as \w+)?)", r"from \1 import \2", 3.0),
    (r"import (\.+)(\w+(?: as \w+)?)", r"from \1 import \2", 3.0),
    (r"import ([\w.]+)(?:\.| )\*", r"from \1 import *", 2.5),
    (r"import \(([\w., ]+)\)", r"import \1", 2.5),
    (r"""import (["'])([\w.]+?)(?:\.py)?\1""", r"import \2", 3.0),
    (r"from import (.+)", r"import \1", 4.0),
    (r"from ([\w.]+) as (\w+)", r"import \1 as \2", 3.0),
    (r"from ([\w.]+)\.\*", r"from \1 import *", 3.0),
    (r"from (\.+) import ((?:\w+\.)*\w+)\.(\w+(?: as \w+)?)", r"from \1\2 import \3", 3.5),
    (r"from ([\w.]*\w) import ((?:\w+\.)*\w+)\.(\w+(?: as \w+)?)", r"from \1.\2 import \3", 3.5),
    (r"(from [\w.]+ import \w+)\(\)", r"\1", 2.5),
    # Comparisons
    (r"(.+) is ((?:not )?in\b.+)", r"\1 \2", 2.0),
    (r"(.+) in not (.+)", r"\1 not in \2", 2.5),
    (r"(.+) not ?==?(.+)", r"\1 !=\2", 2.5),
    (r"(.+) not (?:is |(?=None|True|False))(.+)", r"\1 is not \2", 2.5),
    (r"(.*?([\w.]+) ?[<>]=? ?[\w.]+ (?:and|or)) ([<>].+)", r"\1 \2 \3", 3.0),
    # Conditionals, comprehensions and lambdas
    (r"(.+? = |return )(.+?) ?\? ?(.+?) ?: ?(.+)", r"\1\3 if \2 else \4", 2.0),
    (r"(.+ if .+)", r"\1 else None", _GUESS),
    (r"(.+?= ?|return |)([^=]+ for .+)", r"\1[\2]", 3.5),
    (r"(.*\[(\w+)) (in .+)", r"\1 for \2 \3", 3.5),
    (r"(.*[\[({]) ?(for (\w+) in .+)", r"\1\3 \2", _GUESS),
    (r"(.+ for .+) (?:where|when) (.+)", r"\1 if \2", 2.5),
    (r"(.*lambda[^:]*: ?)return (.+)", r"\1\2", 2.0),
    (r"(.*reduce\(lambda) ?\(([\w, ]+)\) ?(:(?s:.+))", r"\1 \2\3", 2.0),
    (r"(.*lambda) ?\((\w*)\) ?(:.+)", r"\1 \2\3", 2.0),
    (r"(.*lambda) ?\((\w+,[\w, ]+)\) ?(:.+)", r"\1 \2\3", _GUESS),  # Python 2 unpacked one tuple.
    (r"(.*= ?|return )if (.+?): ?(.+?) else:? ?(.+)", r"\1\3 if \2 else \4", 3.0),
    (r"(.*)\[for (.+? in .+?): ?(.+)\]", r"\1[\3 for \2]", 2.5),
    # Headers
    (r"elif ?:", "else:", 2.5),
    (r"(def \w+) ?(:.*| ->.+|)", r"\1()\2", 2.0),
    (r"(def .+\)) (\w.*:)", r"\1 -> \2", 2.5),
    (r"def (class .+)", r"\1", 3.0),
    (r"(def .+\)): ?(->.+?):?", r"\1 \2:", 2.5),
    (r"for each (.+ in .+)", r"for \1", 0.8),
    (r"for ?\((.+ in .+)\):", r"for \1:", 2.5),
    (r"for (\w+) in (.+) if (.+):", r"for \1 in (\1 for \1 in \2 if \3):", 3.5),
    (r"for (?:in )?(range\(.*\)):", r"for _ in \1:", 3.5),
    (r"((?:for|while|if|elif) .+) (?:do|then):", r"\1:", 1.5),
    (r"with (\w+) ?= ?(.+):", r"with \2 as \1:", 2.5),
    (r"class (\w+) extends (.+):", r"class \1(\2):", 2.0),
    # Simple statements
    (r"(\w+) ?:=(.+)", r"\1 =\2", 2.5),
    (r"(.*[\w)\]])([-+])\2;?", r"\1 \2= 1", 1.5),
    (r"(?:var|let|const|local|int|float|double|bool|boolean|[sS]tring|char|long) (\w+ ?=.+?);?", r"\1", 2.0),
    (r"(.+)\bnew ([A-Z].*)", r"\1\2", 1.5),
    (r"(.+), ?\.{3,} ?([])}].*)", r"\1\2", _GUESS),
    (r"exec (\S+) in (.+)", r"exec(\1, \2)", 1.5),
    (r"raise ([\w.]+), ?(\w+), ?(.+)", r"raise \1(\2).with_traceback(\3)", _GUESS),
    (r"""(["'])([^\W\d]\w*)\1( ?= ?[^=].*)""", r"\2\3", _GUESS),
    (r"([^=]*[-+*/\d)]\w*) = ([^\W\d]\w*)", r"\2 = \1", _GUESS),
)


def whole_statements(stmt: BrokenStatement) -> Iterator[Fix]:
    start, end = stmt[0].start, stmt.last.end
    for pattern, template, cost in _REWRITES if end - start < _MAX_LENGTH else ():
        if match := re.fullmatch(pattern, stmt.text[start:end]):
            meant = match.expand(template)
            yield replace(cost, f"Write `{meant}`", start, end, meant)._replace(is_guess=cost >= _GUESS)


def imports(stmt: BrokenStatement) -> Iterator[Fix]:
    if stmt[0].text not in ("import", "from"):
        return
    for at in stmt.outermost("import")[1:2]:
        is_module = stmt[at + 1].text in sys.stdlib_module_names
        yield stmt.swap(4.5 if is_module else 2.0, 0, "from")
    if dashes := [at for at in stmt.find("-") if not stmt.space_before(at)]:
        name = stmt.between(dashes[0], dashes[-1]).replace("-", "_")
        yield replace(3.0, "Write `_` for `-`", stmt[dashes[0]].start, stmt[dashes[-1]].end, name).as_guess()
