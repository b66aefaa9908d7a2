"""Imports with their words in the wrong order, or in the form of another language."""

import re
import sys
from collections.abc import Iterator

from heal_action.search.syntax.broken_statement import Draft
from heal_action.search.syntax.moves import Move, replace

# The whole statement, what was meant, and how rare that is.
_FORMS = (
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
)


def imports(draft: Draft) -> Iterator[Move]:
    if draft[0].text not in ("import", "from"):
        return
    start, end = draft[0].start, draft.last.end
    for pattern, template, cost in _FORMS:
        if form := re.fullmatch(pattern, draft.text[start:end]):
            meant = form.expand(template)
            yield replace(cost, f"Write `{meant}`", start, end, meant)
    for at in draft.outermost("import")[1:2]:
        is_module = draft[at + 1].text in sys.stdlib_module_names
        yield draft.swap(4.5 if is_module else 2.0, 0, "from")
    if dashes := [at for at in draft.find("-") if not draft.space_before(at)]:
        name = draft.between(dashes[0], dashes[-1]).replace("-", "_")
        yield replace(3.0, "Write `_` for `-`", draft[dashes[0]].start, draft[dashes[-1]].end, name).as_guess()
