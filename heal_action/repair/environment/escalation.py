"""Explains the environment failures that neither an edit nor a retry can repair."""

import re
from collections.abc import Iterator

from heal_action.diagnose import environment_faults
from heal_action.repair import Context, Explanation, Finding, Kind, Stage, Tier, repairer

_CAUSE_AND_ADVICE = {
    "credentials": ("The credentials are missing or were refused", "Renew them, and check what they may access."),
    "certificate": ("The server's certificate is not trusted", "Renew it, or install the authority that signed it."),
    "permissions": ("Access was denied", "Check the owner and mode of the file, and the user that runs this."),
    "disk_full": ("The disk is full", "Free some space, and check the files that were being written."),
    "schema": ("The database's schema is not the one that the code expects", "Run the migrations."),
}
_REMEDY = "A command under `remedies` can do that next time."


@repairer("environment.escalation", Stage.ENVIRONMENT, tier=Tier.FALLBACK)
def propose(finding: Finding, context: Context) -> Iterator[Explanation]:
    if finding.kind is Kind.MISSING_VARIABLE:
        advice = "Set it. heal withholds `HEAL_*` and GitHub's tokens from scripts unless `pass-env` names them."
        yield Explanation("The script was not started without its `required-env`.", advice, True, "missing_variable")
    elif variable := _unset_variable(finding):
        advice = f"Set {variable}. heal withholds `HEAL_*` and GitHub's tokens unless `pass-env` names them."
        final = not environment_faults.change_may_be_at_fault(finding, context)
        yield Explanation(f"The environment variable {variable} is not set.", advice, final, "missing_variable")
    elif finding.kind is Kind.UNKNOWN_OPTION:
        cause = f"pytest does not know `{finding.facts.name}`, which its settings or the command give it."
        advice = "Install the plugin that provides it (`--cov` is pytest-cov's, `-n` pytest-xdist's), or remove it."
        yield Explanation(cause, advice, True, "missing_plugin")
    elif (fault := environment_faults.read(finding, context)).category in _CAUSE_AND_ADVICE:
        cause, advice = _CAUSE_AND_ADVICE[fault.category]
        # Tests make their own databases and logins, so there the code may well be at fault.
        if finding.tests and fault.category in ("schema", "credentials"):
            yield Explanation(f"{cause}: {fault.category_line}", error_type=fault.category)
        else:
            final = fault.category == "disk_full" or not environment_faults.change_may_be_at_fault(finding, context)
            yield Explanation(f"{cause}: {fault.category_line}", f"{advice} {_REMEDY}", final, fault.category)


def _unset_variable(finding: Finding) -> str:
    failure = finding.failure
    if not failure or failure.kind is not Kind.MISSING_KEY or not (place := failure.place):
        return ""
    last = failure.frames[-1]
    holds_environ = last is place and any(value.type == "_Environ" for value in place.values.values())
    is_environ = holds_environ or re.search(r"[/\\]os\.py$", last.path)
    return failure.facts.name if is_environ and re.fullmatch(r"[A-Z][A-Z0-9_]*", failure.facts.name) else ""
