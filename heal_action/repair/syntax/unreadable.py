"""Keeps the other repairers off a file whose bytes cannot be read as text."""

from collections.abc import Iterator

from heal_action.repair import Context, Explanation, Finding, Kind, Stage, Tier, repairer


@repairer("syntax.unreadable", Stage.ENVIRONMENT, tier=Tier.PRECONDITION)
def propose(finding: Finding, context: Context) -> Iterator[Explanation]:
    if finding.kind is Kind.UNDECODABLE_FILE:
        cause = "Python cannot decode the file, and heal does not guess at an encoding."
        yield Explanation(cause, "Save it as UTF-8, or add it to `exclude` if that is intended.", final=True)
