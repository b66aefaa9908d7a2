"""Recommends the check that would have caught a repaired fault sooner, if the project lacks it."""

from collections.abc import Iterator, Sequence

from heal_action.execute.session import Session
from heal_action.report import RepairRecord


def recommendations(session: Session, fixes: Sequence[RepairRecord]) -> Iterator[str]:
    for fix in fixes:
        if fix.proof.reached is False and fix.family not in ("lint", "types") and fix.changes:
            yield f"Add a test that reaches {fix.changes[0].path}:{fix.changes[0].line}."
