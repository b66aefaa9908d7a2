"""Suggests replacements for removed names that `--all` finds on lines that nothing ran."""

from collections.abc import Iterator

from heal_action.diagnose.removals import static
from heal_action.records import Confidence, Finding, Repair
from heal_action.repair.base import Context, Stage, repairer
from heal_action.repair.drift import knowledge, places, removed_name


@repairer("drift.unreached", Stage.POLISH, order=21, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    if finding.source != static.SOURCE or not (usage := places.usage_at(finding, context)):
        return
    # In a project that runs, a Python 2 name is in code that is kept for Python 2.
    if (gone := removed_name.culprit(finding, context, usage)) and not knowledge.is_python_2(gone):
        yield from removed_name.repairs(finding, context, usage, gone, Confidence.GUESS)
