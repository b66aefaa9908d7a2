"""Names the distribution behind an import that nothing declares, and suggests declaring it. It is never installed."""

from collections.abc import Iterator

from heal_action.analysis.guarded import version_guarded
from heal_action.core.errors import UnreadableError
from heal_action.edits import dependencies
from heal_action.project.dependencies import Declarations, normalised
from heal_action.project.project import is_test
from heal_action.repair import Basis, Context, Evidence, Explanation, Finding, Repair, Stage, Tier, repairer
from heal_action.repair.support.environment import distributions, missing_package

ERROR_TYPE = "undeclared_dependency"


# After the rules, because whatever follows a suggestion can only be suggested.
@repairer("environment.undeclared-import", Stage.RERUN, tier=Tier.MESSAGE)
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    if not (missing := missing_package.examine(finding, context)):
        return
    top = missing.module.partition(".")[0]
    if missing.providers:
        if not any(declaration.applies(context.session.interpreter.version) for declaration in missing.providers):
            yield Explanation(f"`{missing.providers[0].text}` is declared, but not for this Python or platform.")
        return
    # A declared package may provide it under another name, or depend on it.
    if wanted := next((declaration for declaration in missing.uninstalled if declaration.is_main), None):
        yield from missing_package.install(wanted, missing, finding, context, is_certain=False)
    providers = distributions.providers(missing.module)
    for path, text in missing.declared.invalid:
        if normalised(text).startswith(tuple(providers)):
            yield Explanation(f"{path} holds `{text}`, which is not a valid requirement.", "Correct it.", True)
    if name := _distribution(missing.module, context):
        yield from _declare(name, top, finding, context)
    else:
        advice = (
            f"If it is a package, declare the distribution that provides it, which need not be called `{top}`. "
            "If it is the project's own, check its name and the import path."
        )
        yield Explanation(f"`{top}` is not installed, not declared, and not a module of the project.", advice)


def _distribution(module: str, context: Context) -> str:
    """One that earlier runs had installed, else the one that is well known for it."""
    installed = context.session.interpreter.packages()
    earlier = {name for report in context.history.reports for name in report.packages} - installed.keys()
    usual = distributions.known(module)
    spelling = {normalised(name): name for name in usual}
    seen = [spelling.get(name, name) for name in distributions.providers(module) if name in earlier]
    return next(iter(seen or usual), "")


def _declare(name: str, top: str, finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    project = context.project
    source = project.readable(finding.path) if finding.path else None
    cause = f"`{top}` comes from the distribution {name}, which the project does not declare."
    advice = f"Declare {name} and install it. heal installs no name that the project has not declared."
    if source and version_guarded(source, finding.line):
        yield Explanation(cause, advice, error_type=ERROR_TYPE)
        return
    declared = Declarations(project, project.source)
    if not declared.of([name]):
        users = [user.path for user in project.mentioning(top)]
        try:
            edits = dependencies.add(project, declared, name, for_tests=all(map(is_test, users)))
        except UnreadableError as error:
            cause += f" {error}"
        else:
            yield Explanation(cause, advice, error_type=ERROR_TYPE)
            proof = "Not installed, so not verified by tests. Once it is declared, `heal run` and `heal ci` install it."
            yield Repair(f"Declare {name}", cause, Evidence(Basis.RESEMBLANCE), tuple(edits), outside_proof=proof)
    yield Explanation(cause, advice, True, ERROR_TYPE)
