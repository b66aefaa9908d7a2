"""Suggests replacements for removed names that `--all` finds on lines that nothing ran."""

from collections.abc import Iterator

from heal_action.core.records import Confidence, Finding, Repair
from heal_action.diagnose.context import Context
from heal_action.diagnose.removals import static
from heal_action.repair import Stage, Tier, repairer
from heal_action.repair.drift import removed_name
from heal_action.repair.support.drift import locations, replacements


@repairer("drift.unreached", Stage.IMPROVE, tier=Tier.MESSAGE, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    if finding.source != static.SOURCE or not (usage := locations.usage_at(finding, context)):
        return
    # In a project that runs, a Python 2 name is in code that is kept for Python 2.
    if (gone := removed_name.culprit(finding, context, usage)) and not replacements.is_python_2(gone):
        yield from removed_name.repairs(finding, context, usage, gone, Confidence.GUESS)
