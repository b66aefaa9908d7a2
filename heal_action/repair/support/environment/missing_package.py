"""A module that a command could not import, compared with what the project declares and has installed."""

from collections.abc import Iterator
from typing import NamedTuple

from heal_action.diagnose import environment_faults
from heal_action.execute import installers
from heal_action.project.dependencies import Declaration, Declarations
from heal_action.repair import Basis, Context, Evidence, Explanation, Finding, Kind, Repair
from heal_action.repair.support.environment import distributions, retries

ERROR_TYPE = "missing_dependency"


class MissingModule(NamedTuple):
    module: str
    declared: Declarations
    providers: list[Declaration]
    """The declarations of the distribution that provides it."""
    uninstalled: list[Declaration]
    """All that apply to this Python and are not installed."""


def examine(finding: Finding, context: Context) -> MissingModule | None:
    project, interpreter = context.project, context.session.interpreter
    error = finding.failure or finding
    if not interpreter.found or not environment_faults.is_failure(finding) or error.kind is not Kind.MISSING_MODULE:
        return None
    if not (missing := error.facts.name) or not distributions.is_third_party(missing, project):
        return None
    source = project.readable(finding.path) if finding.path else None
    module = distributions.imported_name(missing, source.line(finding.line) if source else "")
    declared, installed = Declarations(project), interpreter.packages()
    providers = distributions.providers(module)
    if "." in missing and not installed.keys().isdisjoint(providers):
        return None  # The package is there, so a part of it has moved or is misspelt.
    absent = (declaration for declaration in declared.all if declaration.name not in installed)
    uninstalled = [declaration for declaration in absent if declaration.applies(interpreter.version)]
    return MissingModule(module, declared, declared.of(providers), uninstalled)


def install(
    wanted: Declaration, missing: MissingModule, finding: Finding, context: Context, *, is_certain: bool
) -> Iterator[Repair | Explanation]:
    """Installs a declared package, or says how to. `is_certain` if it is known to provide the module."""
    session, name = context.session, wanted.requirement.name
    command = installers.for_declaration(session, missing.declared, wanted)
    cause = f"{wanted.path} declares {name}, but it is not installed for {session.interpreter.executable}."
    refusal = installers.refusal(session, command)
    yield Explanation("", error_type=ERROR_TYPE)
    if not refusal and retries.may_rerun(finding, context):
        yield Repair(
            f"Install {name} with `{command}`", cause, Evidence(Basis.PROJECT_TOOL), action=command.action(session)
        )
    advice = installers.advice(session, wanted, command)
    yield Explanation(cause, f"Run `{advice}`. {refusal}".strip(), is_certain, ERROR_TYPE)
