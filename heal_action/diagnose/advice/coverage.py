"""Changed lines that no test reaches. The first run of the tests watches them, so no run is made for this."""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

from heal_action.core.records import Finding, Severity, Span
from heal_action.diagnose import coverage, engines
from heal_action.diagnose.advice import Subject
from heal_action.execute.session import Session
from heal_action.project import diffs
from heal_action.project.source import Source

MOST_STATEMENTS = 500
"""Tracing slows the tests, so more than this, or a whole project, is watched only if the settings name the engine."""

_WATCHED: "WeakKeyDictionary[Session, dict[Source, list[coverage.Statement]]]" = WeakKeyDictionary()


def watch(session: Session) -> list[Span]:
    project, is_asked_for = session.project, "coverage" in session.settings.engines
    if project.scope.everything and not is_asked_for:
        return []
    watched = {}
    room = MOST_STATEMENTS
    for source in engines.timed(session, "coverage", filter(None, map(project.readable, project.checked))):
        if engines.is_product_code(session, source):
            found = coverage.statements(source)
            watched[source] = [each for each in found if not each.excused and engines.in_scope(project, *_of(each))]
            room -= len(watched[source])
        if room < 0 and not is_asked_for:
            return []
    _WATCHED[session] = watched
    return coverage.spans(watched)


def _of(statement: coverage.Statement) -> tuple[str, int, int]:
    return statement.span.path, statement.span.first, statement.span.last


def findings(subject: Subject) -> Iterator[Finding]:
    if not any(run.outcomes for run in subject.first_runs):
        return
    for source, stretch in coverage.Coverage(_WATCHED.get(subject.session, {}), subject.first_runs).missed():
        now = subject.session.project.source(source.path)
        backwards = diffs.hunks(now.lines, source.lines) if now is not source else []
        first, last = (diffs.old_line(backwards, line) for line in (stretch[0].first, stretch[-1].last))
        message = f"No test reaches {f'lines {first} to {last}' if last > first else 'this line'}"
        yield Finding("coverage", "untested", message, Severity.LOW, "lint", source.path, first)
