"""Names the distribution behind an import that nothing declares, and suggests declaring it. It is never installed."""

from collections.abc import Iterator

from heal_action.errors import UnreadableError
from heal_action.records import Confidence, Explanation, Finding, Repair
from heal_action.repair.base import Context, Stage, repairer
from heal_action.repair.environment import absence, declaring, distributions
from heal_action.repair.environment.declarations import Declarations
from heal_action.workspace import trees
from heal_action.workspace.project import is_test

UNDECLARED = "undeclared_dependency"


# After the rules, because whatever follows a suggestion can only be suggested.
@repairer("environment.undeclared-import", Stage.RERUN, order=10)
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    if not (absent := absence.examine(finding, context)):
        return
    top = absent.module.partition(".")[0]
    if absent.own:
        if not any(each.applies(context.session.interpreter.version) for each in absent.own):
            yield Explanation(f"`{absent.own[0].text}` is declared, but not for this Python or platform.")
        return
    # A declared package may provide it under another name, or depend on it.
    if wanted := next((each for each in absent.uninstalled if each.is_main), None):
        yield from absence.install(wanted, absent, finding, context, is_certain=False)
    providers = distributions.providers(absent.module)
    for path, text in absent.declared.unreadable:
        if distributions.normalised(text).startswith(tuple(providers)):
            yield Explanation(f"{path} holds `{text}`, which is no valid requirement.", "Correct it.", True)
    if name := _distribution(absent.module, context):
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
    earlier = {name for report in context.lessons.reports for name in report.packages} - installed.keys()
    usual = distributions.known(module)
    spelling = {distributions.normalised(name): name for name in usual}
    seen = [spelling.get(name, name) for name in distributions.providers(module) if name in earlier]
    return next(iter(seen or usual), "")


def _declare(name: str, top: str, finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    project = context.project
    source = project.readable(finding.path) if finding.path else None
    cause = f"`{top}` comes from the distribution {name}, which the project does not declare."
    advice = f"Declare {name} and install it. heal installs no name that the project has not declared."
    if source and trees.version_guarded(source, finding.line):
        yield Explanation(cause, advice, error_type=UNDECLARED)
        return
    declared = Declarations(project, with_suggestions=True)
    if not declared.of([distributions.normalised(name)]):
        users = [each.path for each in project.mentioning(top)]
        try:
            edits = declaring.add(project, declared, name, for_tests=all(map(is_test, users)))
        except UnreadableError as error:
            cause += f" {error}"
        else:
            yield Explanation(cause, advice, error_type=UNDECLARED)
            proof = "Not installed, so not verified by tests. Once it is declared, `heal run` and `heal ci` install it."
            yield Repair(f"Declare {name}", cause, Confidence.GUESS, tuple(edits), outside_proof=proof)
    yield Explanation(cause, advice, True, UNDECLARED)
