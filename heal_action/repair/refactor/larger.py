"""Asks the user's model to split a function or to name its variables. The answer is never more than a suggestion."""

import ast
from collections.abc import Iterator
from weakref import WeakKeyDictionary

from heal_action.core.errors import UnreadableError
from heal_action.core.records import Confidence, Finding, Repair, Span
from heal_action.diagnose.complexity import complexity
from heal_action.diagnose.context import Context
from heal_action.diagnose.refactorings.larger import TERSE_NAMES, TOO_COMPLEX, functions
from heal_action.execute.session import Session
from heal_action.project.source import Source
from heal_action.repair import Stage, repairer
from heal_action.repair.refactor import ruff_fix, structure
from heal_action.repair.support.refactor.requirements import loses_comments

MOST_REQUESTS = 5
_TASKS = {
    TOO_COMPLEX: "Split it into smaller private functions with clear names.",
    TERSE_NAMES: "Give its local variables names that say what they hold.",
}
_TERMS = "Keep its name, its parameters, its comments and exactly what it does."

_asked: "WeakKeyDictionary[Session, dict[tuple[str, str], tuple[Source, Repair | None]]]" = WeakKeyDictionary()
"""By path and function: the version of the file that was shown, and what came of it."""


@repairer("refactor.larger", Stage.IMPROVE)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    if finding.code not in _TASKS or finding.family != "refactor" or not context.settings.wants("model"):
        return
    asked, source = _asked.setdefault(context.session, {}), context.project.source(finding.path)
    name = finding.name.partition(" ")[0]
    if (finding.path, name) not in asked:
        # One edit to a file at a time, and only of the author's code, since an answer holds for the text shown.
        is_taken = any(path == finding.path and repair for (path, _), (_, repair) in asked.items())
        if len(asked) >= MOST_REQUESTS or is_taken or _sure_edits_are_due(finding.path, context):
            return
        asked[finding.path, name] = source, _ask(finding, context, source, name)
    shown, repair = asked[finding.path, name]
    if repair and shown.data == source.data:
        yield repair


def _sure_edits_are_due(path: str, context: Context) -> bool:
    open_findings = (each for each in context.diagnosis.findings if each.path == path and not context.tried(each))
    proposals = (
        it for each in open_findings for by in (ruff_fix, structure) for it in by.propose.propose(each, context)
    )
    return any(isinstance(each, Repair) and each.confidence is Confidence.SURE for each in proposals)


def _ask(finding: Finding, context: Context, source: Source, name: str) -> Repair | None:
    from heal_action.llm import request

    if not source.tree or not request.available(context.session):
        return None
    function = functions(source.tree)[name]
    first = min(node.lineno for node in (function, *function.decorator_list))
    span = Span(source.path, first, function.end_lineno or first)
    answer = request.suggest_edits(context.session, f"{finding.message} {_TASKS[finding.code]} {_TERMS}", [span])
    if not answer:
        return None
    try:
        flaw = _flaw(finding, name, source, source.edited(answer.edits))
    except UnreadableError as error:
        flaw = str(error)
    if flaw:
        context.session.log.note("repair", f"The model's refactoring of `{name}` was dropped: {flaw}.")
        return None
    reason = f"{finding.message} A model wrote this, so it is only suggested."
    return Repair(answer.summary or f"Refactor `{name}`", reason, Confidence.GUESS, answer.edits)


def _flaw(finding: Finding, name: str, before: Source, after: Source) -> str:
    if not before.tree or not after.tree:
        return "it does not compile"
    old, new = functions(before.tree)[name], functions(after.tree).get(name)
    if not new or _interface(new) != _interface(old):
        return "it changes how the function is called"
    if loses_comments(before, after) or ast.get_docstring(new) != ast.get_docstring(old):
        return "it loses a comment"
    return "it is no simpler" if complexity(new) > complexity(old) - (finding.code == TOO_COMPLEX) else ""


def _interface(function: ast.FunctionDef | ast.AsyncFunctionDef) -> list[object]:
    return [type(function), *map(ast.dump, [function.args, *function.decorator_list])]
