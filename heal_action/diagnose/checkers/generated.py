"""Lock files, migrations and generated text that the project checks for being up to date."""

from collections.abc import Sequence

from heal_action.core.records import Finding
from heal_action.diagnose import fixers
from heal_action.diagnose.checkers import Check
from heal_action.execute.session import Session
from heal_action.project.source import Source


def _run(session: Session, sources: Sequence[Source]) -> list[Finding]:
    return fixers.findings(session, "generated")


CHECK = Check("generated", ("lint",), _run, subtracts_baseline=False, per_file=False)
