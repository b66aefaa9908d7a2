"""Suggests declaring the stub package that mypy asks for. It is never installed."""

import re
from collections.abc import Iterator

from heal_action.core.errors import UnreadableError
from heal_action.core.records import Confidence, Explanation, Finding, Repair
from heal_action.diagnose.context import Context
from heal_action.repair import repairer


@repairer("types.stub-package")
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    if finding.source != "mypy" or not (package := _package(finding, context)):
        return
    from heal_action.repair.support.environment import declarations, declaring, distributions

    project, declared = context.project, declarations.Declarations(context.project)
    cause = f"mypy needs the stubs in {package}."
    if declared.of([distributions.normalised(package)]):
        yield Explanation(f"{cause} They are declared, but not installed.", "Install them.", final=True)
        return
    advice = f"Add {package} to the development dependencies, and install it."
    try:
        edits = declaring.add(project, declared, package, for_tests=True)
    except UnreadableError:
        edits = []
    yield Explanation(cause, advice)
    if edits:
        # Stubs do not belong among what users install, but some projects have no other list.
        proof = "mypy names this package. It was not installed, so the finding stays until it is."
        confidence = Confidence.SURE if _has_development_list(context) else Confidence.GUESS
        yield Repair(f"Declare {package}", cause, confidence, tuple(edits), outside_proof=proof)
    yield Explanation(cause, advice, final=True)


def _package(finding: Finding, context: Context) -> str:
    if not finding.message.startswith("Library stubs not installed"):
        return ""
    # A command's output has the hint as a note of its own.
    run, place = context.diagnosis.run_of(finding.command), f"{finding.path}:{finding.line}:"
    notes = [line for line in run.output.splitlines() if line.startswith(place)] if run else []
    hint = re.search(r'pip install ([\w.-]+)"', "\n".join([finding.message, *notes]))
    return hint[1] if hint else ""


def _has_development_list(context: Context) -> bool:
    from heal_action.repair.support.environment.declarations import Declarations

    places = (each.keys or (each.path,) for each in Declarations(context.project).all)
    return any(re.search(r"(^|[^a-z])(dev|tests?|testing)($|[^a-z])", " ".join(place)) for place in places)
