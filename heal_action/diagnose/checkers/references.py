"""Uses of the project's own code that the change broke, wherever they are, or wrote wrong."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from heal_action.core.records import Finding
from heal_action.diagnose.checkers import Check
from heal_action.diagnose.references import signs
from heal_action.execute.session import Session
from heal_action.project.source import Source

MAX_PER_FILE = 3
MAX_PER_MESSAGE = 30
MAX_BYTES_WRITTEN = 2 * 1024 * 1024
"""The files of a change beyond this are checked only for what they removed."""


def _run(session: Session, sources: Sequence[Source]) -> list[Finding]:
    project = session.project
    if project.scope.everything or not (sources or any(path.endswith(".py") for path in project.touched)):
        return []
    if not signs.may_break_a_reference(project):
        return []
    from heal_action.analysis.codebase import codebase_of, merge_sides
    from heal_action.diagnose.references import broken, left_behind, written

    checks = broken.Checks(session, codebase_of(project))
    try:
        found = list(left_behind.findings(checks, sources, project.touched))
        for side in [checks.codebase, *sides] if (sides := merge_sides(project)) else ():
            merged = filter(None, (project.readable(change.new) for change in side.changes if change.new))
            found += left_behind.findings(broken.Checks(session, side), list(merged), side.moves)
        room, defined = MAX_BYTES_WRITTEN, written.defined_in(sources)
        for source in sources:
            if (room := room - len(project.original(source.path).data)) >= 0:
                found += written.findings(checks, source, defined)
    except RecursionError:
        session.log.note("diagnose", "The code is nested too deeply to check what its names refer to.")
        return []
    first: dict[tuple[str, int, str], Finding] = {}
    for finding in found:
        first.setdefault((finding.path, finding.line, finding.name), finding)
    return list(_limited(first.values()))


def _limited(findings: Iterable[Finding]) -> Iterator[Finding]:
    """One repair covers all the uses of a name, so a long list of them would only cost time."""
    counts: Counter[str] = Counter()
    for finding in findings:
        if counts[finding.key] < MAX_PER_FILE and counts[finding.message] < MAX_PER_MESSAGE:
            counts.update((finding.key, finding.message))
            yield finding


CHECK = Check("references", ("names",), _run, subtracts_baseline=False, per_file=False)
