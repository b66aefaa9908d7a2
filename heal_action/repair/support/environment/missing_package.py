"""A module that a command could not import, set against what the project declares and has installed."""

from collections.abc import Iterator
from typing import NamedTuple

from heal_action.core.records import Confidence, Explanation, Finding, Repair
from heal_action.diagnose.context import Context
from heal_action.repair.support.environment import distributions, installers, retries
from heal_action.repair.support.environment.declarations import Declaration, Declarations

MISSING = "missing_dependency"


class Absence(NamedTuple):
    module: str
    declared: Declarations
    own: list[Declaration]
    """The declarations of the distribution that provides it."""
    uninstalled: list[Declaration]
    """All that apply to this Python and are not installed."""


def examine(finding: Finding, context: Context) -> Absence | None:
    project, interpreter = context.project, context.session.interpreter
    if not interpreter.found or not (missing := distributions.missing_module(finding, project)):
        return None
    source = project.readable(finding.path) if finding.path else None
    module = distributions.imported_name(missing, source.line(finding.line) if source else "")
    declared, installed = Declarations(project), interpreter.packages()
    providers = distributions.providers(module)
    if "." in missing and not installed.keys().isdisjoint(providers):
        return None  # The package is there, so a part of it has moved or is misspelt.
    uninstalled = [each for each in declared.all if each.name not in installed and each.applies(interpreter.version)]
    return Absence(module, declared, declared.of(providers), uninstalled)


def install(
    wanted: Declaration, absence: Absence, finding: Finding, context: Context, *, is_certain: bool
) -> Iterator[Repair | Explanation]:
    """Installs a declared package, or says how to. `is_certain` if it is known to provide the module."""
    session, name = context.session, wanted.requirement.name
    command = installers.for_declaration(session, absence.declared, wanted)
    cause = f"{wanted.path} declares {name}, but it is not installed for {session.interpreter.executable}."
    obstacle = installers.obstacle(session, command)
    yield Explanation("", error_type=MISSING)
    if not obstacle and retries.may_rerun(finding, context):
        yield Repair(f"Install {name} with `{command}`", cause, Confidence.SURE, action=command.action(session))
    yield Explanation(cause, f"Run `{command}`. {obstacle}".strip(), is_certain, MISSING)
