"""Suggests the narrowest pin that it verified, for a release that broke the project.

A repair of the code is better than a pin, and the `drift` family has already been tried.
"""

from collections.abc import Iterator

from heal_action.core.errors import UnreadableError
from heal_action.core.memo import memoize
from heal_action.core.records import CommandRun
from heal_action.diagnose.upgrades.suspects import upgrades
from heal_action.edits import dependencies
from heal_action.execute.releases import installed
from heal_action.execute.runner import display
from heal_action.project.dependencies import Declarations
from heal_action.repair import Basis, Context, Edit, Evidence, Explanation, Finding, Repair, Stage, Tier, repairer
from heal_action.repair.support.environment import release_causes
from heal_action.repair.support.environment.release_causes import ERROR_TYPE
from heal_action.repair.support.environment.release_search import Culprit, Search

_ADAPT = "Adapt the code to this release, or go back to the earlier one."


@repairer("environment.dependency-release", Stage.SEARCH, tier=Tier.CHANGE)
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    if not (failed := context.diagnosis.run_of(finding.command)) or not upgrades(context.session):
        return
    if not (search := release_causes.search_for(finding, context)):
        yield from release_causes.unproved(context)
        return
    declared = Declarations(context.project, context.project.source)
    if search not in _offered(context.session) and not _chosen(search, declared, context):
        _offered(context.session).append(search)
        if culprits := search.pins(context, failed):
            yield from _pin(culprits, search.cause, declared, failed, context)
    yield Explanation(f"{search.cause} {_chosen(search, declared, context)}".rstrip(), _ADAPT, True, ERROR_TYPE)


@memoize
def _offered(session: object) -> list[Search]:
    return []


def _chosen(search: Search, declared: Declarations, context: Context) -> str:
    """Why there is no pin, if the new release is what the user asked for."""
    python = context.session.interpreter
    for release in search.good:
        if upgrades(context.session)[release.name].is_wanted:
            return "heal does not undo an upgrade that you asked for."
        for each in (each for each in declared.of([release.name]) if each.applies(python.version)):
            if each.requirement.url or not each.requirement.specifier.contains(release.version, prereleases=True):
                return f"{each.path} asks for `{each.text}`, and heal does not undo that choice."
    return ""


def _pin(
    culprits: list[Culprit], cause: str, declared: Declarations, failed: CommandRun, context: Context
) -> Iterator[Repair | Explanation]:
    pins = " and ".join(culprit.name + culprit.bound for culprit in culprits)
    advice = f"Require {pins} until the code is adapted."
    try:
        edits = [edit for culprit in culprits for edit in _edits(culprit, declared, context)]
    except UnreadableError as error:
        yield Explanation(f"{cause} {error}", f"Adapt the code, or require {pins}.", True, ERROR_TYPE)
        return
    yield Explanation(cause, advice, error_type=ERROR_TYPE)
    versions = " and ".join(f"{culprit.name} {culprit.good}" for culprit in culprits)
    proof = f"With {versions} in a scratch environment, what failed in `{display(failed.command)}` passes."
    locks = [name for name in ("uv.lock", "poetry.lock") if (context.project.root / name).exists()]
    reason = cause + "".join(f" Update {name} after taking this." for name in locks)
    yield Repair(f"Pin {pins}", reason, Evidence(Basis.GREEN_RUN), tuple(edits), outside_proof=proof)
    yield Explanation(cause, advice, True, ERROR_TYPE)


def _edits(culprit: Culprit, declared: Declarations, context: Context) -> list[Edit]:
    project, interpreter = context.project, context.session.interpreter
    own = [declaration for declaration in declared.of([culprit.name]) if declaration.applies(interpreter.version)]
    if not own:
        return dependencies.add(project, declared, culprit.name, culprit.bound)
    edited = next((declaration for declaration in own if declaration.path.endswith(".in")), own[0])
    if not edited.requirement.specifier.contains(installed(context.session)[culprit.name].version, prereleases=True):
        raise UnreadableError(f"{edited.path} rules that release out already, so install from it again.")
    return dependencies.narrow(project, edited, culprit.bound)
