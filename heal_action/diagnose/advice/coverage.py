"""Changed lines that no test reaches. The first run of the tests watches them, so no run is made for this."""

from collections.abc import Iterator

from heal_action.core.memo import memoize
from heal_action.core.records import Finding, Severity, Span
from heal_action.diagnose import coverage, engines
from heal_action.diagnose.advice import Subject
from heal_action.execute.session import Session
from heal_action.project import diffs
from heal_action.project.source import Source

MAX_STATEMENTS = 500
"""Tracing slows the tests, so more than this, or a whole project, is watched only if the settings name the engine."""


def watch(session: Session) -> list[Span]:
    _watched(session).update(_changed_statements(session))
    return coverage.spans(_watched(session))


@memoize
def _watched(session: Session) -> dict[Source, list[coverage.Statement]]:
    """Empty unless the first run was asked to watch them."""
    return {}


def _changed_statements(session: Session) -> dict[Source, list[coverage.Statement]]:
    project, is_asked_for = session.project, "coverage" in session.settings.engines
    if not is_asked_for and (project.scope.everything or not session.policy.shows_all_advice):
        return {}
    watched = {}
    room = MAX_STATEMENTS
    for source in engines.timed(session, "coverage", filter(None, map(project.readable, project.checked))):
        # The checks will need the tree of a changed file too, so it is kept.
        if engines.is_product_code(session, source) and (project.scope.everything or source.tree):
            lines = None if project.scope.everything else project.changed_lines(source.path)
            watched[source] = [statement for statement in coverage.statements(source, lines) if not statement.excluded]
            room -= len(watched[source])
        if room < 0 and not is_asked_for:
            return {}
    return watched


def findings(subject: Subject) -> Iterator[Finding]:
    if not any(run.outcomes or (run.cached and run.unaffected) for run in subject.first_runs):
        return
    for source, group in coverage.Coverage(_watched(subject.session), subject.first_runs).missed():
        now = subject.session.project.source(source.path)
        backwards = diffs.hunks(now.lines, source.lines) if now is not source else []
        first, last = (diffs.old_line(backwards, line) for line in (group[0].first, group[-1].last))
        message = f"No test reaches {f'lines {first} to {last}' if last > first else 'this line'}"
        yield Finding("coverage", "untested", message, Severity.LOW, "lint", source.path, first)
