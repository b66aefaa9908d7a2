"""Removes a `cast` to the type that a value has already."""

import ast
from collections.abc import Iterator

from heal_action.core.records import Confidence, Finding, Repair
from heal_action.diagnose.context import Context
from heal_action.diagnose.removals.usage import usage_of
from heal_action.repair import repairer
from heal_action.repair.support.drift import templates
from heal_action.repair.support.drift.importing import import_edits


@repairer("types.redundant-cast", mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    if finding.source != "mypy" or finding.code != "redundant-cast":
        return
    usage = usage_of(context.project.source(finding.path))
    casts = [use for use in usage.uses if use.name == "typing.cast" and use.root.lineno == finding.line]
    if len(casts) != 1 or not (matched := templates.match(usage, "typing.cast(typ, val)", casts[0].links[-1][1])):
        return
    call, value = matched[0], matched[1]["val"][0]
    is_simple = (
        isinstance(value, ast.Name | ast.Attribute | ast.Call | ast.Subscript) and value.lineno == value.end_lineno
    )
    if "#" in usage.source.segment(call):
        return
    edit = usage.source.replace(call, usage.source.segment(value) if is_simple else f"({usage.source.segment(value)})")
    spent = [each for each in [casts[0].binding] if each and len(usage.uses_of(each)) == 1]
    edits = (edit, *import_edits(usage, (), (), spent))
    yield Repair("Remove a redundant `cast`", "mypy knows that the value has this type.", Confidence.SURE, edits)
