"""Takes four fields where code still unpacks what `getfullargspec` returns as it did `getargspec`'s result."""

import ast
from collections.abc import Iterator

from heal_action.records import Confidence, Finding, Repair
from heal_action.repair.base import Context, repairer
from heal_action.repair.drift import places
from heal_action.workspace.trees import enclosing


@repairer("drift.four-fields", order=23, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    place = finding.failure.place if finding.failure else None
    if "too many values to unpack (expected 4" not in finding.message or not place:
        return
    if not (usage := places.usage_at(finding, context)) or not (chain := enclosing(usage.source, finding.line)):
        return
    if isinstance(chain[-1], ast.Assign) and isinstance(spec := chain[-1].value, ast.Name | ast.Attribute | ast.Call):
        value = place.values.get(ast.unparse(spec.func if isinstance(spec, ast.Call) else spec))
        if value and (value.type == "FullArgSpec" or "argspec" in value.text.lower()):
            edit = usage.source.insert(usage.source.end(spec), "[:4]")
            reason = "`getfullargspec` gives seven fields, of which the first four are those of `getargspec`."
            yield Repair("Unpack only the first four fields", reason, Confidence.SURE, (edit,))
