"""With `--refactor`: changed code that could be simpler."""

from collections.abc import Iterator, Sequence

from heal_action.core.records import Finding
from heal_action.diagnose.checkers import Check
from heal_action.execute.session import Session
from heal_action.project.source import Source


def _run(session: Session, sources: Sequence[Source]) -> Iterator[Finding]:
    from heal_action.diagnose import refactorings

    return refactorings.findings(session, sources)


CHECK = Check("refactor", ("refactor",), _run, subtracts_baseline=False)
