"""Ends a generator with `return`: since Python 3.7 a `StopIteration` that leaves one is an error."""

import ast
from collections.abc import Iterator

from heal_action.analysis.scopes import Scopes, scopes_of
from heal_action.analysis.syntax_tree import enclosing
from heal_action.project.source import Source
from heal_action.repair import Confidence, Context, Edit, Explanation, Finding, Kind, Repair, Tier, repairer
from heal_action.repair.support.drift import locations

_REASON = "Before Python 3.7, a `StopIteration` inside a generator ended it. Now it is an error."


@repairer("drift.generator-stop", tier=Tier.KNOWN, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    cause = finding.failure.cause if finding.failure else None
    if finding.kind is not Kind.STOP_ITERATION_IN_GENERATOR or not cause or not cause.frames:
        return
    frame = cause.frames[0]
    source = context.project.readable(frame.path) if frame.in_project else None
    if not source or not (chain := enclosing(source, frame.line)) or not _is_in_generator(scopes_of(source), chain[-1]):
        return
    if isinstance(chain[-1], ast.Raise):
        sources = locations.editable_sources(context, ["StopIteration"])
        edits = tuple(edit for other in sources for edit in _return_edits(context, other))
        yield Repair("Replace `raise StopIteration` in generators with `return`", _REASON, Confidence.SURE, edits)
    else:
        # The equivalent code is a handler that swallows the error, which only a person may add.
        code = source.segment(chain[-1]).partition("\n")[0]
        advice = f"If `{frame.function}` should end at {frame.path}:{frame.line}, catch it there and return."
        yield Explanation(_REASON, advice, evidence=f"try:\n    {code}\nexcept StopIteration:\n    return")


def _is_in_generator(scopes: Scopes, node: ast.AST) -> bool:
    return scopes.home(node) in map(scopes.home, (*scopes.all(ast.Yield), *scopes.all(ast.YieldFrom)))


def _return_edits(context: Context, source: Source) -> Iterator[Edit]:
    scopes = scopes_of(source)
    for node in scopes.all(ast.Raise):
        ends_generator = _raises_stop(scopes, node) and _is_in_generator(scopes, node)
        if ends_generator and not _may_be_caught(scopes, node) and locations.may_run(context, source, node):
            value = "".join(f" {source.segment(argument)}" for argument in getattr(node.exc, "args", ())[:1])
            yield source.replace(node, f"return{value}")


def _may_be_caught(scopes: Scopes, node: ast.Raise) -> bool:
    tries = (outer for inner, outer in scopes.ancestry(node) if isinstance(outer, ast.Try) and inner in outer.body)
    return any(statement.handlers and scopes.home(statement) is scopes.home(node) for statement in tries)


def _raises_stop(scopes: Scopes, node: ast.Raise) -> bool:
    if node.exc:
        return ast.unparse(getattr(node.exc, "func", node.exc)) == "StopIteration"
    handler = next((outer for outer in scopes.ancestors(node) if isinstance(outer, ast.ExceptHandler)), None)
    return bool(handler and handler.type and ast.unparse(handler.type) == "StopIteration")
