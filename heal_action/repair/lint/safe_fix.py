"""Applies the fixes that ruff calls safe, and the project's formatter."""

from collections.abc import Iterator

from heal_action.core.records import Severity
from heal_action.repair import Basis, Context, Evidence, Explanation, Finding, Kind, Repair, Tier, repairer
from heal_action.repair.support.needed_imports import reason_to_keep


@repairer("lint.safe-fix", tier=Tier.FALLBACK, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    if finding.family != "lint" or not finding.fix:
        return
    if not finding.fix_is_safe:
        yield Explanation("ruff's fix for this may change what the code does.", "Correct it by hand.", final=True)
    elif finding.kind is Kind.UNUSED_IMPORT and (reason := reason_to_keep(finding, context)):
        yield Explanation(reason, "If it is needed, mark it as such; if not, remove it.", final=True)
    elif finding.kind is Kind.UNFORMATTED:
        yield Repair(f"Format {finding.path}", f"It was {finding.message}.", Evidence(Basis.PROJECT_TOOL), finding.fix)
    elif finding.kind is not Kind.UNUSED_IMPORT or _everything_imports(context):
        reason = "The project's ruff rules ask for it, and ruff's fix is safe."
        yield Repair(f"Fix {finding.code}: {finding.message}", reason, Evidence(Basis.PROJECT_TOOL), finding.fix)


def _everything_imports(context: Context) -> bool:
    """While something cannot be imported, the tests that would notice a lost import do not run."""
    return all(failure.severity is not Severity.CRITICAL for failure in context.diagnosis.failures)
