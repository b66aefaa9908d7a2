"""Uses of the project's own code that the change broke, wherever they are, or wrote wrong."""

from collections.abc import Sequence

from heal_action.diagnose.checks import Check
from heal_action.execute.session import Session
from heal_action.records import Finding
from heal_action.workspace.source import Source

MOST_BYTES_WRITTEN = 2 * 1024 * 1024
"""The files of a change beyond this are checked only for what they took away."""


def _run(session: Session, sources: Sequence[Source]) -> list[Finding]:
    project = session.project
    if project.scope.everything or not (sources or any(path.endswith(".py") for path in project.touched)):
        return []
    from heal_action.diagnose.references import faults, stale, written
    from heal_action.workspace.symbols.states import states_of

    judge = faults.Faults(session, states_of(project))
    try:
        found = list(stale.StaleUsers(judge, sources).findings())
        room = MOST_BYTES_WRITTEN
        for source in sources:
            if (room := room - len(project.original(source.path).data)) >= 0:
                found += written.findings(judge, source)
    except RecursionError:
        session.log.note("diagnose", "The code is nested too deeply to check what its names refer to.")
        return []
    first: dict[tuple[str, int, str], Finding] = {}
    for each in found:
        first.setdefault((each.path, each.line, each.name), each)
    return list(first.values())


CHECK = Check("references", ("names",), _run, subtracts_debt=False, per_file=False)
