"""Compiles each file with the project's own Python, since what is valid differs by version."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from heal_action.core.errors import ToolError
from heal_action.core.kinds import Facts, Kind
from heal_action.core.records import Finding, Severity
from heal_action.diagnose.checkers import Check
from heal_action.diagnose.exception_kinds import classify_syntax_error
from heal_action.execute.session import Session
from heal_action.project.source import Source

BATCH = 500
MERGE_CONFLICT = "merge-conflict"
_MARKERS = re.compile(r"^<{7}(?: |\r?$)(?s:.*?)^>{7}", re.MULTILINE)

Error = tuple[str, str, int, int]


def errors(session: Session, sources: Sequence[Source]) -> list[Error | None]:
    """For each source: None, or the error's class, message, line and column."""
    ask = partial(session.interpreter.ask, "compiler", isolated=True)
    try:
        found: list[Error | None] = ask([source.data for source in sources])
    except ToolError:
        ask([])  # Raises if Python itself is broken.
        if len(sources) > 1:  # Very deep nesting can crash an older Python, so find the file that does.
            middle = len(sources) // 2
            return errors(session, sources[:middle]) + errors(session, sources[middle:])
        return [("RecursionError", "too deeply nested to compile", 1, 0)]
    return found


def _run(session: Session, sources: Sequence[Source]) -> Iterator[Finding]:
    for start in range(0, len(sources), BATCH):
        batch = sources[start : start + BATCH]
        for source, error in zip(batch, errors(session, batch), strict=True):
            if error:
                yield _finding(source, *error)


def _finding(source: Source, code: str, message: str, line: int, column: int) -> Finding:
    kind, facts = classify_syntax_error(code, message)
    if conflict := _MARKERS.search(source.text):
        code, message = MERGE_CONFLICT, "the file holds merge conflict markers"
        kind, facts = Kind.MERGE_CONFLICT, Facts()
        line, column = source.position(conflict.start())
    return Finding(
        "compiler", code, message, Severity.CRITICAL, "syntax", source.path, line, column, kind=kind, facts=facts
    )


CHECK = Check("compiler", ("syntax",), _run)
