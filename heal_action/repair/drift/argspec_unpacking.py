"""Slices the result of `getfullargspec` where code still unpacks it into the four fields of `getargspec`."""

import ast
from collections.abc import Iterator

from heal_action.analysis.syntax_tree import enclosing
from heal_action.repair import Confidence, Context, Finding, Kind, Repair, Tier, repairer
from heal_action.repair.support.drift import locations


@repairer("drift.four-fields", tier=Tier.KNOWN, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    place = finding.failure.place if finding.failure else None
    if finding.kind is not Kind.TOO_MANY_TO_UNPACK or finding.facts.expected != 4 or not place:
        return
    if not (source := locations.source_of(finding, context)) or not (chain := enclosing(source, finding.line)):
        return
    if isinstance(chain[-1], ast.Assign) and isinstance(spec := chain[-1].value, ast.Name | ast.Attribute | ast.Call):
        value = place.values.get(ast.unparse(spec.func if isinstance(spec, ast.Call) else spec))
        if value and (value.type == "FullArgSpec" or "argspec" in value.text.lower()):
            edit = source.insert(source.end(spec), "[:4]")
            reason = "`getfullargspec` gives seven fields, of which the first four are those of `getargspec`."
            yield Repair("Unpack only the first four fields", reason, Confidence.SURE, (edit,))
