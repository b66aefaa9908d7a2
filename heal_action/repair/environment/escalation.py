"""Hands to a person the failures that neither an edit nor a retry can mend."""

import re
from collections.abc import Iterator

from heal_action.core.records import Explanation, Finding
from heal_action.diagnose.context import Context
from heal_action.execute import script_criteria
from heal_action.repair import Stage, Tier, repairer
from heal_action.repair.support.environment import failure_types

_KINDS = {
    "credentials": ("The credentials are missing or were refused", "Renew them, and check what they may access."),
    "certificate": ("The server's certificate is not trusted", "Renew it, or install the authority that signed it."),
    "permissions": ("Access was denied", "Check the owner and mode of what it names, and the user that runs this."),
    "disk_full": ("The disk is full", "Free some space, and check the files that were being written."),
    "schema": ("The database's schema is not the one that the code expects", "Run the migrations."),
}
_UNKNOWN_OPTIONS = re.compile(r"pytest.*status 4: .*unrecognized arguments: (-[\w-]+)")
_REMEDY = "A command under `remedies` can do that next time."


@repairer("environment.escalation", Stage.ENVIRONMENT, tier=Tier.FALLBACK)
def propose(finding: Finding, context: Context) -> Iterator[Explanation]:
    if finding.code == script_criteria.MISSING_VARIABLE:
        advice = "Set it. heal withholds `HEAL_*` and GitHub's tokens from scripts unless `pass-env` names them."
        yield Explanation("The script was not started without its `required-env`.", advice, True, "missing_variable")
    elif variable := _unset_variable(finding):
        advice = f"Set {variable}. heal withholds `HEAL_*` and GitHub's tokens unless `pass-env` names them."
        final = failure_types.code_is_innocent(finding, context)
        yield Explanation(f"The environment variable {variable} is not set.", advice, final, "missing_variable")
    elif finding.code == "CommandFailed" and (options := _UNKNOWN_OPTIONS.search(finding.message)):
        cause = f"pytest does not know `{options[1]}`, which its settings or the command give it."
        advice = "Install the plugin that provides it (`--cov` is pytest-cov's, `-n` pytest-xdist's), or take it out."
        yield Explanation(cause, advice, True, "missing_plugin")
    elif (symptom := failure_types.classify(finding, context)) and symptom.kind in _KINDS:
        cause, advice = _KINDS[symptom.kind]
        # Tests make their own databases and logins, so there the code may well be at fault.
        if finding.tests and symptom.kind in ("schema", "credentials"):
            yield Explanation(f"{cause}: {symptom.line}", error_type=symptom.kind)
        else:
            final = symptom.kind == "disk_full" or failure_types.code_is_innocent(finding, context)
            yield Explanation(f"{cause}: {symptom.line}", f"{advice} {_REMEDY}", final, symptom.kind)


def _unset_variable(finding: Finding) -> str:
    failure = finding.failure
    if not failure or failure.exception != "KeyError" or not (place := failure.place):
        return ""
    last = failure.frames[-1]
    is_environ = re.search(r"[/\\]os\.py$", last.path) or any(
        value.type == "_Environ" for value in place.values.values() if last is place
    )
    found = re.fullmatch(r"'([A-Z][A-Z0-9_]*)'", failure.message)
    return found[1] if found and is_environ else ""
