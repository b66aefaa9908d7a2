"""All that a change left behind."""

from collections.abc import Collection, Iterator, Sequence

from heal_action.core.records import Finding
from heal_action.diagnose.references import signs
from heal_action.diagnose.references.broken import Checks
from heal_action.project.source import Source


def findings(checks: Checks, sources: Sequence[Source], touched: Collection[str]) -> Iterator[Finding]:
    codebase = checks.codebase
    deleted = [path for path in touched if codebase.moves.get(path, path) != path]
    losing = [source for source in sources if signs.may_lose_names(codebase.earlier(source), source)]
    if deleted or losing:
        from heal_action.diagnose.references import documents, stale

        yield from stale.StaleUses(checks, losing, deleted).findings()
        others = {source for source in sources if codebase.old_path(source.path) == source.path}.difference(losing)
        yield from documents.findings(codebase, others) if checks.session.policy.advice == "all" else ()
    if worth_reading := [source for source in sources if signs.may_change_uses(codebase.earlier(source), source)]:
        from heal_action.diagnose.references import changed

        yield from changed.findings(checks, worth_reading)
