"""Drops the brackets after a method that became a property, or adds them after a property that became a method."""

import ast
from collections.abc import Iterator

from heal_action.analysis.changes.records import PropertyChanged
from heal_action.analysis.changes.stale_uses import has_same_body
from heal_action.repair import Basis, Context, Edit, Evidence, Finding, Repair, Trait, repairer
from heal_action.repair.support.names import follow_ups


@repairer("names.changed-property", mechanical=True, traits=(Trait.FOLLOW_UP,))
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    for change in follow_ups.changes_behind(finding, context, PropertyChanged):
        evidence = Evidence(Basis.SAME_DEFINITION).with_doubt(
            "its definition changed too", when=not has_same_body(change)
        )
        found = []
        for use in follow_ups.stale_uses_of(context, change):
            end, call = use.source.end(use.node), use.call
            if call and not call.args and not call.keywords:
                found.append(follow_ups.edit_of(use, [Edit(use.source.path, end, use.source.end(call), "")], evidence))
            elif not call and isinstance(getattr(use.node, "ctx", None), ast.Load):
                found.append(follow_ups.edit_of(use, [use.source.insert(end, "()")], evidence))
        kind = "a property" if change.is_property else "a method"
        summary = f"Finish making `{change.label}` {kind}"
        yield from follow_ups.gathered(context, finding, summary, f"The change made it {kind}.", found)
