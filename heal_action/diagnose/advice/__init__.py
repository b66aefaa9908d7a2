"""Deep analysis. Advice never fails a run, so it is worked out once, after the loop, and not for each candidate repair.

Each engine is a module here with `findings(subject)`, imported only when it is wanted.
"""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import NamedTuple

from heal_action.core.errors import StopError
from heal_action.core.memo import memoize
from heal_action.core.records import CommandRun, Finding, Span
from heal_action.diagnose import engines, failures
from heal_action.diagnose.diagnosis import Diagnosis
from heal_action.execute.cache import checks as cached
from heal_action.execute.session import Session
from heal_action.project.source import Source

_ENGINES = ("rules", "patterns", "imports", "coverage", "duplicates")
MAX_FILES_PREPARED = 20


class Subject(NamedTuple):
    session: Session
    sources: Sequence[Source]
    """The project's own code in scope that compiles, as the run leaves it."""
    first_runs: Sequence[CommandRun]


def watch(session: Session) -> list[Span]:
    """The lines that the first run of the commands should trace."""
    if not _is_wanted(session, "coverage"):
        return []
    from heal_action.diagnose.advice import coverage

    return engines.contained(session, "coverage", partial(coverage.watch, session))


def prepare(session: Session) -> None:
    """Works out beside the checks what `findings` will ask for if they pass. That pays for a few files only."""
    names = [name for name in _ENGINES if name != "coverage" and _is_wanted(session, name)]
    if names and len(session.project.checked) <= MAX_FILES_PREPARED:
        sources = _sources(session)
        with suppress(StopError):
            for name in names if all(source.tree for source in sources) else ():
                _of_files(session, name, sources)


def findings(session: Session, start: Diagnosis, final: Diagnosis) -> list[Finding]:
    """Every finding that does not fail the run, the loop's own included. The tree must be the one that stays."""
    # A refactoring is either made, or suggested, or not mentioned.
    found = _once_per_file(
        finding for finding in final.findings if not finding.blocking and finding.family != "refactor"
    )
    names = [name for name in _ENGINES if _is_wanted(session, name)]
    broken = {finding.path for finding in final.findings if finding.family == "syntax"}
    sources = _sources(session, broken) if names else ()
    known = {(finding.path, finding.line, finding.code) for finding in final.findings}
    known |= {(finding.path, finding.line, "unresolved-import") for finding in final.blocking}
    try:
        for name in names:
            subject = Subject(session, sources, start.runs)
            fresh = _run(name, subject) if name == "coverage" else _of_files(session, name, sources)
            found += [finding for finding in fresh if (finding.path, finding.line, finding.code) not in known]
    except StopError:
        session.log.note("diagnose", "No time was left for deep analysis. Raise --max-time.")
    # The report is bounded, so what matters most goes first.
    return sorted(found, key=lambda finding: (finding.source != "security", finding.source == "coverage"))


def _once_per_file(findings: Iterable[Finding]) -> list[Finding]:
    """A warning that many lines of a file set off is listed for the first."""
    first: dict[object, Finding] = {}
    for finding in findings:
        is_warning = finding.source == failures.WARNING_SOURCE
        first.setdefault((finding.path, finding.message) if is_warning else len(first), finding)
    return list(first.values())


def _sources(session: Session, broken: Collection[str] = ()) -> tuple[Source, ...]:
    readable = filter(None, (session.project.readable(path) for path in session.project.checked if path not in broken))
    return tuple(source for source in readable if engines.is_product_code(session, source))


@memoize
def _of_files(session: Session, name: str, sources: tuple[Source, ...]) -> list[Finding]:
    paths = [source.path for source in sources]
    return cached.findings(session, name, paths, partial(_run, name, Subject(session, sources, ())))


def _run(name: str, subject: Subject) -> list[Finding]:
    subject.session.budget.check()
    return engines.contained(subject.session, name, lambda: import_module(f"{__name__}.{name}").findings(subject))


def _is_wanted(session: Session, name: str) -> bool:
    settings = session.settings
    if session.policy.advice == "none" or not settings.wants("lint") or not settings.uses(name):
        return False
    if name == "patterns":
        return bool(settings.patterns)
    is_quick_enough = name == "rules" or session.policy.advice == "all"
    return is_quick_enough and bool(session.project.checked) and not (name == "coverage" and settings.no_run)
