"""Applies the fixes that ruff calls safe, and the project's formatter."""

import re
from collections.abc import Iterator

from heal_action.core.records import Confidence, Explanation, Finding, Repair, Severity
from heal_action.diagnose.context import Context
from heal_action.repair import Tier, repairer
from heal_action.repair.support.needed_imports import reason_to_keep

_ALWAYS_UNSAFE = re.compile(r"E71[12]|E721|F841")
"""A project can relabel these as safe, but `== False` and `is False` still differ on an array."""


@repairer("lint.safe-fix", tier=Tier.FALLBACK, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    if finding.family != "lint" or not finding.fix:
        return
    if not finding.fix_is_safe or _ALWAYS_UNSAFE.fullmatch(finding.code):
        yield Explanation("ruff's fix for this may change what the code does.", "Correct it by hand.", final=True)
    elif finding.code == "F401" and (reason := reason_to_keep(finding, context)):
        yield Explanation(reason, "If it is needed, mark it as such; if not, remove it.", final=True)
    elif finding.source == "format":
        yield Repair(f"Format {finding.path}", f"It was {finding.message}.", Confidence.SURE, finding.fix)
    # While something cannot be imported, the tests that would notice a lost import do not run.
    elif finding.code != "F401" or all(each.severity is not Severity.CRITICAL for each in context.diagnosis.failures):
        reason = "The project's ruff rules ask for it, and ruff's fix is safe."
        yield Repair(f"Fix {finding.code}: {finding.message}", reason, Confidence.SURE, finding.fix)
