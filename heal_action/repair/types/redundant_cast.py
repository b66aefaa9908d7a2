"""Removes a `cast` to the type that a value has already."""

import ast
from collections.abc import Iterator

from heal_action.analysis.references import qualified_uses, uses_of
from heal_action.edits import templates
from heal_action.edits.name_imports import import_edits
from heal_action.repair import Basis, Context, Evidence, Finding, Kind, Repair, repairer


@repairer("types.redundant-cast", mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    if finding.kind is not Kind.REDUNDANT_CAST:
        return
    source = context.project.source(finding.path)
    casts = [use for use in qualified_uses(source) if use.name == "typing.cast" and use.root.lineno == finding.line]
    if len(casts) != 1 or not (matched := templates.match(source, "typing.cast(typ, val)", casts[0].links[-1][1])):
        return
    call, value = matched[0], matched[1]["val"][0]
    is_simple = (
        isinstance(value, ast.Name | ast.Attribute | ast.Call | ast.Subscript) and value.lineno == value.end_lineno
    )
    if "#" in source.segment(call):
        return
    edit = source.replace(call, source.segment(value) if is_simple else f"({source.segment(value)})")
    imported = casts[0].binding
    unused = [imported] if imported and len(uses_of(source, imported)) == 1 else []
    edits = (edit, *import_edits(source, unused=unused))
    yield Repair(
        "Remove a redundant `cast`", "mypy knows that the value has this type.", Evidence(Basis.PROJECT_TOOL), edits
    )
