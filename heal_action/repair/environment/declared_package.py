"""Installs a package that the project declares and its environment lacks."""

from collections.abc import Iterator

from heal_action.records import Explanation, Finding, Repair
from heal_action.repair.base import Context, Stage, repairer
from heal_action.repair.environment import absence


@repairer("environment.declared-package", Stage.SURROUNDINGS, order=30)
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    absent = absence.examine(finding, context)
    if absent and (wanted := next((each for each in absent.own if each in absent.uninstalled), None)):
        yield from absence.install(wanted, absent, finding, context, is_certain=True)
