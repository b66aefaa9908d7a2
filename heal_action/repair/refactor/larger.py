"""Asks the user's model to split a function or to name its variables. The answer is never more than a suggestion."""

import ast
from collections.abc import Iterator

from heal_action.analysis.syntax_tree import Function, line_range
from heal_action.core.errors import UnreadableError
from heal_action.core.memo import memoize
from heal_action.core.records import Span
from heal_action.diagnose.complexity import complexity
from heal_action.diagnose.refactorings.larger import TERSE_NAMES, TOO_COMPLEX, functions
from heal_action.execute.session import Session
from heal_action.project.source import Source
from heal_action.repair import Basis, Confidence, Context, Evidence, Finding, Repair, Stage, repairer
from heal_action.repair.refactor import ruff_fix, structure
from heal_action.repair.support.refactor.acceptance import loses_comments

MAX_REQUESTS = 5
_TASKS = {
    TOO_COMPLEX: "Split it into smaller private functions with clear names.",
    TERSE_NAMES: "Give its local variables names that say what they hold.",
}
_CONSTRAINTS = "Keep its name, its parameters, its comments and exactly what it does."


@memoize
def _requests(session: Session) -> dict[tuple[str, str], tuple[Source, Repair | None]]:
    """By path and function: the version of the file that was shown to the model, and the result."""
    return {}


@repairer("refactor.larger", Stage.IMPROVE)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    if finding.code not in _TASKS or finding.family != "refactor" or not context.settings.wants("model"):
        return
    asked, source = _requests(context.session), context.project.source(finding.path)
    name = finding.name.partition(" ")[0]
    if (finding.path, name) not in asked:
        # One edit to a file at a time, and only of the author's code, since an answer holds for the text shown.
        is_taken = any(path == finding.path and repair for (path, _), (_, repair) in asked.items())
        if len(asked) >= MAX_REQUESTS or is_taken or _has_sure_edits_left(finding.path, context):
            return
        asked[finding.path, name] = source, _ask(finding, context, source, name)
    shown, repair = asked[finding.path, name]
    if repair and shown.data == source.data:
        yield repair


def _has_sure_edits_left(path: str, context: Context) -> bool:
    return any(
        isinstance(proposal, Repair) and proposal.confidence is Confidence.SURE
        for finding in context.diagnosis.findings
        if finding.path == path and not context.tried(finding)
        for module in (ruff_fix, structure)
        for proposal in module.propose.propose(finding, context)
    )


def _ask(finding: Finding, context: Context, source: Source, name: str) -> Repair | None:
    from heal_action.llm import request

    if not source.tree or not request.available(context.session):
        return None
    lines = line_range(functions(source.tree)[name])
    span = Span(source.path, lines[0], lines[-1])
    answer = request.suggest_edits(context.session, f"{finding.message} {_TASKS[finding.code]} {_CONSTRAINTS}", [span])
    if not answer:
        return None
    try:
        problem = _why_dropped(finding, name, source, source.edited(answer.edits))
    except UnreadableError as error:
        problem = str(error)
    if problem:
        context.session.log.note("repair", f"The model's refactoring of `{name}` was dropped: {problem}.")
        return None
    reason = f"{finding.message} A model wrote this, so it is only suggested."
    return Repair(answer.summary or f"Refactor `{name}`", reason, Evidence(Basis.GREEN_RUN), answer.edits)


def _why_dropped(finding: Finding, name: str, before: Source, after: Source) -> str:
    if not before.tree or not after.tree:
        return "it does not compile"
    old, new = functions(before.tree)[name], functions(after.tree).get(name)
    if not new or _interface(new) != _interface(old):
        return "it changes how the function is called"
    if loses_comments(before, after) or ast.get_docstring(new) != ast.get_docstring(old):
        return "it loses a comment"
    return "it is no simpler" if complexity(new) > complexity(old) - (finding.code == TOO_COMPLEX) else ""


def _interface(function: Function) -> list[object]:
    return [type(function), *map(ast.dump, [function.args, *function.decorator_list])]
