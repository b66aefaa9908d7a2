"""Says what to do about a lint finding that has no fix."""

from collections.abc import Iterator

from heal_action.repair import Context, Explanation, Finding, Stage, repairer


@repairer("lint.by-hand", Stage.EXPLAIN)
def propose(finding: Finding, context: Context) -> Iterator[Explanation]:
    if finding.source == "ruff" and finding.family == "lint" and not finding.fix:
        yield Explanation("ruff has no fix for this.", f"Correct it by hand; `ruff rule {finding.code}` explains it.")
