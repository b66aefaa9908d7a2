"""Awaits a function that the change made async, or stops awaiting one that no longer is."""

import ast
from collections.abc import Iterator

from heal_action.analysis.changes.function_uses import Certainty, Use, uses_of
from heal_action.analysis.changes.records import AsyncChanged, namespace_of
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import decorators, own_nodes
from heal_action.project.project import is_test
from heal_action.repair import Basis, Context, Edit, Evidence, Explanation, Finding, Repair, Trait, repairer
from heal_action.repair.support.names import follow_ups
from heal_action.repair.support.names.follow_ups import UseEdit
from heal_action.repair.support.names.queries import codebase

MAX_CALLERS = 10
"""That may have to become async for one call."""


@repairer("names.changed-async", mechanical=True, traits=(Trait.FOLLOW_UP,))
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    for change in follow_ups.changes_behind(finding, context, AsyncChanged):
        uses = follow_ups.stale_uses_of(context, change)
        edits = {use: _awaited(context, use, set()) if change.is_async else [_not_awaited(use)] for use in uses}
        state = "async" if change.is_async else "an ordinary function"
        summary, reason = f"Finish making `{change.label}` {state}", f"The change made it {state}."
        yield from follow_ups.gathered(context, finding, summary, reason, [each for use in uses for each in edits[use]])
        if left := [use for use in uses if not edits[use]]:
            cause = f"The change made `{change.label}` async, and these callers cannot await it."
            advice = "Make each of them async, or run the call in an event loop."
            yield Explanation(cause, advice, evidence="\n".join(follow_ups.listing(left)))


def _awaited(context: Context, use: Use, converted: set[ast.AST]) -> list[UseEdit]:
    """With the callers that must become async, and their own calls. Empty if one of them cannot."""
    source, scopes, call = use.source, scopes_of(use.source), use.call
    if not call or use.is_partial:
        return []
    is_eager = (ast.ListComp, ast.SetComp, ast.DictComp)
    home = next(scope for scope in scopes.visible(call) if not isinstance(scope, is_eager))
    parent = scopes.parents[call]
    is_loose = getattr(parent, "func", None) is call or (
        isinstance(parent, ast.Attribute | ast.Subscript) and parent.value is call
    )
    edits = [
        source.insert(source.start(call), "(" * is_loose + "await "),
        *[source.insert(source.end(call), ")")] * is_loose,
    ]
    evidence = Evidence(Basis.SAME_BEHAVIOUR)
    if isinstance(home, ast.AsyncFunctionDef) or home in converted:
        return [follow_ups.edit_of(use, edits, evidence.with_doubt("a caller becomes async too", when=converted))]
    if not isinstance(home, ast.FunctionDef) or not _may_become_async(use, home) or len(converted) == MAX_CALLERS:
        return []
    converted.add(home)
    edits.append(source.insert(source.start(home), "async "))
    found = [follow_ups.edit_of(use, edits, evidence.with_doubt("a caller becomes async too"))]
    caller = namespace_of(source, home)
    for further in uses_of(codebase(context), AsyncChanged(caller, caller, home, home)):
        if further.certainty is not Certainty.RESOLVED or not (more := _awaited(context, further, converted)):
            return []
        found += more
    return found


def _may_become_async(use: Use, function: ast.FunctionDef) -> bool:
    """Python, a test runner or a decorator would go on calling it as before."""
    is_generator = any(isinstance(node, ast.Yield | ast.YieldFrom) for node in own_nodes(function))
    is_called_by_others = function.name.endswith("__") or decorators(function) - {"staticmethod", "classmethod"}
    return not (is_generator or is_called_by_others or is_test(use.source.path))


def _not_awaited(use: Use) -> UseEdit:
    assert use.call
    source, awaited = use.source, scopes_of(use.source).parents[use.call]
    assert isinstance(awaited, ast.Await)
    start, end = source.start(awaited), source.end(awaited)
    is_bracketed = source.text[start - 1] == "(" and source.text[end : end + 2] in (").", ")[")
    is_needless = is_bracketed and isinstance(scopes_of(source).parents[awaited], ast.Attribute | ast.Subscript)
    keyword = len(source.text[start:end]) - len(source.text[start:end].removeprefix("await").lstrip(" "))
    edits = [
        Edit(source.path, start - is_needless, start + keyword, ""),
        *[Edit(source.path, end, end + 1, "")] * is_needless,
    ]
    return follow_ups.edit_of(use, edits, Evidence(Basis.SAME_BEHAVIOUR))
