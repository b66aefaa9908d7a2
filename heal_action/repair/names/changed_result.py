"""Unpacks the values that a function now returns, so that each variable gets the value that it got before."""

import ast
from collections.abc import Iterator

from heal_action.analysis.changes.function_uses import Use
from heal_action.analysis.changes.records import ResultChanged
from heal_action.analysis.changes.stale_uses import index_taken, receiving
from heal_action.analysis.scopes import scopes_of
from heal_action.repair import Basis, Context, Evidence, Explanation, Finding, Repair, Trait, repairer
from heal_action.repair.support.names import follow_ups
from heal_action.repair.support.names.follow_ups import UseEdit


@repairer("names.changed-result", mechanical=True, traits=(Trait.FOLLOW_UP,))
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    for change in follow_ups.changes_behind(finding, context, ResultChanged):
        edits = {use: _unpacked(change, use) for use in follow_ups.stale_uses_of(context, change)}
        reason = f"The change has `{change.label}` return {len(change.origins)} in place of {change.old_size}."
        summary = f"Finish changing the values that `{change.label}` returns"
        yield from follow_ups.gathered(context, finding, summary, reason, list(filter(None, edits.values())))
        if left := [use for use, edit in edits.items() if not edit]:
            cause = f"{reason} These callers use a value that it no longer returns, or that heal cannot recognise."
            yield Explanation(cause, "Update them.", evidence="\n".join(follow_ups.listing(left)))


def _unpacked(change: ResultChanged, use: Use) -> UseEdit | None:
    source, scopes, target = use.source, scopes_of(use.source), receiving(use)
    if not target:
        index = index_taken(use)
        if not index or index[1] not in change.origins or len(change.origins) == 1:
            return None
        edit = source.replace(index[0], str(change.origins.index(index[1])))
        return follow_ups.edit_of(use, [edit], Evidence(Basis.SAME_DEFINITION))
    old = target.elts if change.old_size > 1 and isinstance(target, ast.Tuple | ast.List) else [target]
    for dropped in (node for at, node in enumerate(old) if at not in change.origins):
        if not isinstance(dropped, ast.Name) or scopes.reads(scopes.binder(dropped, dropped.id), dropped.id):
            return None
    # `_` may be gettext's.
    is_read = any(node.id == "_" and isinstance(node.ctx, ast.Load) for node in scopes.all(ast.Name))
    texts = [
        f"({source.segment(node)})" if node is target and hasattr(node, "elts") else source.segment(node)
        for node in old
    ]
    text = ", ".join("_unused" if at is None and is_read else "_" if at is None else texts[at] for at in change.origins)
    doubt = "the caller may have to do something with the new value"
    evidence = Evidence(Basis.SAME_DEFINITION).with_doubt(doubt, when=None in change.origins or change.old_size == 1)
    return follow_ups.edit_of(use, [source.replace(target, text)], evidence)
