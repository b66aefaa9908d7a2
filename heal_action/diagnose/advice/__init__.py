"""Deep analysis. Advice never fails a run, so it is worked out once, after the loop, and not for each candidate repair.

Each engine is a module here with `findings(subject)`, imported only when it is wanted.
"""

from collections.abc import Iterable, Sequence
from functools import partial
from importlib import import_module
from typing import NamedTuple

from heal_action.core.errors import StopError
from heal_action.core.records import CommandRun, Finding, Span
from heal_action.diagnose import engines, failures
from heal_action.diagnose.diagnosis import Diagnosis
from heal_action.execute.session import Session
from heal_action.project.source import Source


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


def findings(session: Session, start: Diagnosis, final: Diagnosis) -> list[Finding]:
    """Every finding that does not fail the run, the loop's own included. The tree must be the one that stays."""
    # A refactoring is either made, or suggested, or not mentioned.
    found = _once_per_file(
        finding for finding in final.findings if not finding.blocking and finding.family != "refactor"
    )
    names = [name for name in ("rules", "patterns", "imports", "coverage", "duplicates") if _is_wanted(session, name)]
    broken = {finding.path for finding in final.findings if finding.family == "syntax"}
    paths = [path for path in session.project.checked if path not in broken] if names else []
    readable = filter(None, map(session.project.readable, paths))
    sources = [source for source in readable if engines.is_product_code(session, source)]
    known = {(finding.path, finding.line, finding.code) for finding in final.findings}
    known |= {(finding.path, finding.line, "unresolved-import") for finding in final.blocking}
    try:
        for name in names:
            fresh = engines.contained(session, name, partial(_run, name, Subject(session, sources, start.runs)))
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


def _run(name: str, subject: Subject) -> Iterable[Finding]:
    subject.session.budget.check()
    found: Iterable[Finding] = import_module(f"{__name__}.{name}").findings(subject)
    return found


def _is_wanted(session: Session, name: str) -> bool:
    settings = session.settings
    if session.policy.advice == "none" or not settings.wants("lint") or not settings.uses(name):
        return False
    if name == "patterns":
        return bool(settings.patterns)
    is_quick_enough = name == "rules" or session.policy.advice == "all"
    return is_quick_enough and bool(session.project.checked) and not (name == "coverage" and settings.no_run)
