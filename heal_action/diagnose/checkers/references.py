"""Uses of the project's own code that the change broke, wherever they are, or wrote wrong."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from heal_action.core.records import Finding
from heal_action.diagnose.checkers import Check
from heal_action.execute.session import Session
from heal_action.project.source import Source

MOST_IN_A_FILE = 3
MOST_ALIKE = 30
MOST_BYTES_WRITTEN = 2 * 1024 * 1024
"""The files of a change beyond this are checked only for what they took away."""


def _run(session: Session, sources: Sequence[Source]) -> list[Finding]:
    project = session.project
    if project.scope.everything or not (sources or any(path.endswith(".py") for path in project.touched)):
        return []
    from heal_action.analysis.symbols import states_of
    from heal_action.diagnose.references import faults, stale, written

    judge = faults.Faults(session, states_of(project))
    try:
        found = list(stale.StaleUsers(judge, sources).findings())
        room, defined = MOST_BYTES_WRITTEN, written.defined_in(sources)
        for source in sources:
            if (room := room - len(project.original(source.path).data)) >= 0:
                found += written.findings(judge, source, defined)
    except RecursionError:
        session.log.note("diagnose", "The code is nested too deeply to check what its names refer to.")
        return []
    first: dict[tuple[str, int, str], Finding] = {}
    for each in found:
        first.setdefault((each.path, each.line, each.name), each)
    return list(_a_few_of_each(first.values()))


def _a_few_of_each(findings: Iterable[Finding]) -> Iterator[Finding]:
    """One repair mends all the users of a name, so a long list of them would only cost time."""
    counts: Counter[str] = Counter()
    for finding in findings:
        if counts[finding.key] < MOST_IN_A_FILE and counts[finding.message] < MOST_ALIKE:
            counts.update((finding.key, finding.message))
            yield finding


CHECK = Check("references", ("names",), _run, subtracts_debt=False, per_file=False)
