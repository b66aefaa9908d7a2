"""Statements that parse, but that the compiler refuses where they stand."""

import re
from collections.abc import Iterator

from heal_action.search.syntax.fixes import Change, Fix, insert
from heal_action.search.syntax.outline import Fault, place
from heal_action.search.syntax.typos.indentation import indentation


def misplaced_statement(text: str, fault: Fault, unit: str) -> Iterator[Fix]:
    statement, message = fault.statement, fault.message
    entry = place(statement, fault.before[-1] if fault.before else None)
    around = [] if isinstance(entry, str) else [outer.statement for outer in entry.ancestry()[1:]]
    function = next((header for header in around if header.word in ("def", "async")), None)
    if re.search(r"async(hronous)? function", message) and function and function.word == "def":
        # Its callers would then have to await it.
        yield insert(3.0, "Make the function `async`", function.start + len(function.indent), "async ").as_guess()
    elif re.search(r"outside (of )?(function|loop)|not properly in loop", message):
        yield from (fix for fix in indentation(text, fault, unit) if fix.summary.startswith("Indent"))
    elif "must occur at the beginning" in message and not statement.indent:
        first = next(entry.statement for entry in fault.before if not _may_lead(entry.statement.code))
        line = text[statement.start : statement.end] + "\n"
        moved = Change(first.start, first.start, line), Change(statement.start, statement.end + 1, "")
        yield Fix(1.0, "Move the `__future__` import to the top", moved)


def _may_lead(code: str) -> bool:
    return bool(re.match(r"""[rRuU]?["']|from\s+__future__\b""", code))
