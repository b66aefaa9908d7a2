"""Installs a package that the project declares and its environment lacks."""

from collections.abc import Iterator

from heal_action.core.records import Explanation, Finding, Repair
from heal_action.diagnose.context import Context
from heal_action.repair import Stage, repairer
from heal_action.repair.support.environment import missing_package


@repairer("environment.declared-package", Stage.ENVIRONMENT)
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    absent = missing_package.examine(finding, context)
    if absent and (wanted := next((each for each in absent.own if each in absent.uninstalled), None)):
        yield from missing_package.install(wanted, absent, finding, context, is_certain=True)
