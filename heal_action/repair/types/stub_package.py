"""Suggests declaring the stub package that the type checker asks for. It is never installed."""

import re
from collections.abc import Iterator

from heal_action.core.errors import UnreadableError
from heal_action.edits import dependencies
from heal_action.project.dependencies import Declarations
from heal_action.repair import Basis, Context, Evidence, Explanation, Finding, Kind, Repair, repairer


@repairer("types.stub-package")
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    if finding.kind is not Kind.MISSING_STUBS or not (package := finding.facts.package):
        return
    project, declared = context.project, Declarations(context.project)
    cause = f"{finding.source} needs the stubs in {package}."
    if declared.of([package]):
        yield Explanation(f"{cause} They are declared, but not installed.", "Install them.", final=True)
        return
    advice = f"Add {package} to the development dependencies, and install it."
    try:
        edits = dependencies.add(project, declared, package, for_tests=True)
    except UnreadableError:
        edits = []
    yield Explanation(cause, advice)
    if edits:
        # Stubs do not belong among what users install, but some projects have no other list.
        proof = f"{finding.source} names this package. It was not installed, so the finding stays until it is."
        doubt = "" if _has_development_list(context) else "the project has no list for development"
        evidence = Evidence(Basis.PROJECT_TOOL, doubt=doubt)
        yield Repair(f"Declare {package}", cause, evidence, tuple(edits), outside_proof=proof)
    yield Explanation(cause, advice, final=True)


def _has_development_list(context: Context) -> bool:
    places = (entry.keys or (entry.path,) for entry in Declarations(context.project).all)
    return any(re.search(r"(^|[^a-z])(dev|tests?|testing)($|[^a-z])", " ".join(place)) for place in places)
