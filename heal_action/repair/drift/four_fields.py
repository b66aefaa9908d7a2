"""Takes four fields where code still unpacks what `getfullargspec` returns as it did `getargspec`'s result."""

import ast
from collections.abc import Iterator

from heal_action.analysis.syntax_tree import enclosing
from heal_action.core.records import Confidence, Finding, Repair
from heal_action.diagnose.context import Context
from heal_action.repair import Tier, repairer
from heal_action.repair.support.drift import locations


@repairer("drift.four-fields", tier=Tier.KNOWN, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    place = finding.failure.place if finding.failure else None
    if "too many values to unpack (expected 4" not in finding.message or not place:
        return
    if not (usage := locations.usage_at(finding, context)) or not (chain := enclosing(usage.source, finding.line)):
        return
    if isinstance(chain[-1], ast.Assign) and isinstance(spec := chain[-1].value, ast.Name | ast.Attribute | ast.Call):
        value = place.values.get(ast.unparse(spec.func if isinstance(spec, ast.Call) else spec))
        if value and (value.type == "FullArgSpec" or "argspec" in value.text.lower()):
            edit = usage.source.insert(usage.source.end(spec), "[:4]")
            reason = "`getfullargspec` gives seven fields, of which the first four are those of `getargspec`."
            yield Repair("Unpack only the first four fields", reason, Confidence.SURE, (edit,))
