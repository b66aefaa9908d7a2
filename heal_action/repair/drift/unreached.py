"""Suggests replacements for removed names that `--all` finds on lines that nothing ran."""

from collections.abc import Iterator

from heal_action.diagnose.removals.replacements import is_python_2
from heal_action.repair import Context, Finding, Kind, Repair, Stage, Tier, repairer
from heal_action.repair.drift import removed_name
from heal_action.repair.support.drift import locations


@repairer("drift.unreached", Stage.IMPROVE, tier=Tier.MESSAGE, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    if finding.kind is not Kind.REMOVED_NAME or not (source := locations.source_of(finding, context)):
        return
    # In a project that runs, a Python 2 name is in code that is kept for Python 2.
    if (name := removed_name.missing_name(finding, context, source)) and not is_python_2(name):
        yield from removed_name.repairs(finding, context, source, name, is_reached=False)
