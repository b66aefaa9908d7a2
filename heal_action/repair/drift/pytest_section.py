"""Renames the `[pytest]` section of `setup.cfg`, with which pytest refuses to start."""

import re
from collections.abc import Iterator

from heal_action.repair import Confidence, Context, Edit, Finding, Kind, Repair, Tier, repairer


@repairer("drift.pytest-section", tier=Tier.KNOWN)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    if finding.kind is not Kind.OLD_PYTEST_SECTION or not (source := context.project.readable("setup.cfg")):
        return
    if header := re.search(r"^\[(pytest)]", source.text, re.MULTILINE):
        edit = Edit(source.path, header.start(1), header.end(1), "tool:pytest")
        reason = "pytest refuses the old name of the section, and gives the new one."
        yield Repair("Rename `[pytest]` to `[tool:pytest]` in setup.cfg", reason, Confidence.SURE, (edit,))
