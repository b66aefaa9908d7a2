"""Suggests a new name for the documents and docstrings that still use the old one."""

from collections.abc import Iterator

from heal_action.analysis.changes.mentions import stale_mentions
from heal_action.analysis.changes.records import Replaced
from heal_action.repair import Basis, Context, Edit, Evidence, Finding, Kind, Repair, Stage, repairer
from heal_action.repair.support.names.queries import changes, codebase


@repairer("names.renamed-mention", Stage.IMPROVE, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    for change in changes(context).of_name(finding.name) if finding.kind is Kind.STALE_MENTION else ():
        if isinstance(change, Replaced):
            old, new, found = change.name, change.new_name, stale_mentions(codebase(context), change)
            edits = tuple(Edit(source.path, start, start + len(old), new) for source, start in found)
            evidence = Evidence(Basis.SAME_DEFINITION, resolved=False)
            yield Repair(f"Say `{new}` for `{old}` in the documentation", "The change renamed it.", evidence, edits)
