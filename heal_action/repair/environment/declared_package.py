"""Installs a package that the project declares and its environment lacks."""

from collections.abc import Iterator

from heal_action.repair import Context, Explanation, Finding, Repair, Stage, repairer
from heal_action.repair.support.environment import missing_package


@repairer("environment.declared-package", Stage.ENVIRONMENT)
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    missing = missing_package.examine(finding, context)
    if missing and (wanted := next((found for found in missing.providers if found in missing.uninstalled), None)):
        yield from missing_package.install(wanted, missing, finding, context, is_certain=True)
