"""All that a change left behind. Most commits cannot have, which their lines show without reading any other file."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from heal_action.analysis.codebase import Codebase
from heal_action.core.records import Finding
from heal_action.diagnose.references.broken import Checks
from heal_action.project.source import Source

_MAY_DEFINE = re.compile(
    r"[^\s#]|(?: {1,4}|\t)\w+ *[:=,]"  # in a module or a class
    r"|\s*(?:(?:async|def|class|from|import)\b|self\.\w+.*=|.*\bas |[*\w]+ *[:=].*[,:]$)"
)
_LISTED = re.compile(
    r"\s*(?:@.*property|def __init__|return\b.*,)|\s+[*/\w]+(?::[^=]*)?(?:=.*)?(?:,|\).*:)(?: *#.*)?$| {4}\w+:"
)
"""A property, an initialiser, a result, a parameter or a field. It matters if one comes, goes or moves."""
_DEFINING = re.compile(r"""\s*(?:async |def |@|[A-Z_]+ =)|.*(["']: |name=|["']--)""")
"""It matters if one goes."""


def findings(checks: Checks, sources: Sequence[Source], touched: Collection[str]) -> Iterator[Finding]:
    codebase = checks.codebase
    deleted = [path for path in touched if codebase.moves.get(path, path) != path]
    losing = [source for source in sources if any(map(_MAY_DEFINE.match, _removed_lines(codebase, source)))]
    if deleted or losing:
        from heal_action.diagnose.references import documents, stale

        yield from stale.StaleUses(checks, losing, deleted).findings()
        yield from documents.findings(codebase) if checks.session.policy.advice == "all" else ()
    if worth_reading := [source for source in sources if _may_change_uses(codebase, source)]:
        from heal_action.diagnose.references import changed

        yield from changed.findings(checks, worth_reading)


def _may_change_uses(codebase: Codebase, source: Source) -> bool:
    earlier = codebase.earlier(source)
    if not earlier or earlier.data == source.data or not source.tree:
        return False
    before, now = (list(filter(_LISTED.match, map(str.rstrip, each.lines))) for each in (earlier, source))
    return before != now or any(map(_DEFINING.match, _removed_lines(codebase, source)))


def _removed_lines(codebase: Codebase, source: Source) -> Counter[str]:
    earlier = codebase.earlier(source)
    if not earlier or earlier.data == source.data or not source.tree:
        return Counter()
    return Counter(map(str.rstrip, earlier.lines)) - Counter(map(str.rstrip, source.lines))
