"""Ends a generator with `return`: since Python 3.7 a `StopIteration` that leaves one is an error."""

import ast
from collections.abc import Iterator

from heal_action.analysis.syntax_tree import enclosing
from heal_action.core.records import Confidence, Edit, Explanation, Finding, Repair
from heal_action.diagnose.context import Context
from heal_action.diagnose.removals.usage import Usage, usage_of
from heal_action.repair import Tier, repairer
from heal_action.repair.support.drift import locations
from heal_action.repair.support.drift.use_edits import editable

_REASON = "Before Python 3.7, a `StopIteration` inside a generator ended it quietly."


@repairer("drift.generator-stop", tier=Tier.KNOWN, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    cause = finding.failure.cause if finding.failure else None
    if finding.message != "generator raised StopIteration" or not cause or not cause.frames:
        return
    frame = cause.frames[0]
    source = context.project.readable(frame.path) if frame.in_project else None
    if not source or not (chain := enclosing(source, frame.line)):
        return
    usage, statement = usage_of(source), chain[-1]
    if not _is_in_generator(usage, statement):
        return
    if isinstance(statement, ast.Raise):
        usages = [usage_of(each) for each in editable(context, ["StopIteration"])]
        edits = tuple(edit for each in usages for edit in _returns(context, each))
        yield Repair("Replace `raise StopIteration` in generators with `return`", _REASON, Confidence.SURE, edits)
    else:
        # The faithful repair is a handler that swallows the error, which only a person may add.
        code = source.segment(statement).partition("\n")[0]
        advice = f"If `{frame.function}` should end at {frame.path}:{frame.line}, catch it there and return."
        yield Explanation(_REASON, advice, evidence=f"try:\n    {code}\nexcept StopIteration:\n    return")


def _is_in_generator(usage: Usage, node: ast.AST) -> bool:
    scope = usage.scope(node)
    return any(isinstance(each, ast.Yield | ast.YieldFrom) and usage.scope(each) is scope for each in ast.walk(scope))


def _returns(context: Context, usage: Usage) -> Iterator[Edit]:
    for node in usage.nodes:
        if isinstance(node, ast.Raise) and _raises_stop(usage, node) and _is_in_generator(usage, node):
            tries = (
                parent for child, parent in usage.ancestry(node) if isinstance(parent, ast.Try) and child in parent.body
            )
            may_be_caught = any(each.handlers and usage.scope(each) is usage.scope(node) for each in tries)
            if not may_be_caught and locations.may_run(context, usage, node):
                value = "".join(f" {usage.source.segment(each)}" for each in getattr(node.exc, "args", ())[:1])
                yield usage.source.replace(node, f"return{value}")


def _raises_stop(usage: Usage, node: ast.Raise) -> bool:
    if node.exc:
        return ast.unparse(getattr(node.exc, "func", node.exc)) == "StopIteration"
    handler = next((parent for _, parent in usage.ancestry(node) if isinstance(parent, ast.ExceptHandler)), None)
    return bool(handler and handler.type and ast.unparse(handler.type) == "StopIteration")
