"""Rewrites pandas' removed `append` as `concat`. What is appended decides how, so its live value is needed."""

import ast
import re
from collections.abc import Iterator

from heal_action.core.records import Explanation, Finding, Repair, Value
from heal_action.diagnose.context import Context
from heal_action.diagnose.removals.rules import Rule
from heal_action.diagnose.removals.usage import Usage
from heal_action.repair import Tier, repairer
from heal_action.repair.drift import changed_call
from heal_action.repair.support.drift import locations
from heal_action.repair.support.drift.use_edits import repair

_OLD = "self.append(other, *rest)"
_ALIKE = Rule(_OLD, "pandas.concat([self, other], *rest)")
_SEVERAL = Rule(_OLD, "pandas.concat([self] + other, *rest)")
_ROW = Rule(_OLD, "pandas.concat([self, pandas.DataFrame([other])], *rest)")


@repairer("drift.frame-append", tier=Tier.KNOWN, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair | Explanation]:
    failed = re.match(r"'(DataFrame|Series)' object has no attribute 'append'", finding.message)
    place = finding.failure.place if finding.failure else None
    if not failed or not place or not (usage := locations.usage_at(finding, context)):
        return
    calls = [
        (node, node.func)
        for node in locations.nodes_at(finding, usage)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr == "append"
        if node.args and _kind(usage, node.func.value, place.values) in ("", failed[1])
    ]
    if calls and isinstance(usage.parents[calls[-1][0]], ast.Expr):
        cause = "pandas removed `append`, and this call's result was never used, so it never added anything."
        yield Explanation(cause, "Assign the result of `pandas.concat`.", final=True)
        return
    for call, method in calls[-1:]:
        for rule in _readings(failed[1], _kind(usage, call.args[0], place.values)):
            if mend := changed_call.mend_by(context, usage, method, rule):
                yield repair(context, [mend], f"pandas 2 removed `{failed[1]}.append`, which called `concat`.")
    yield Explanation("pandas 2 removed `append`.", "Use `pandas.concat`; a row must first be made a frame.")


def _kind(usage: Usage, node: ast.expr, values: dict[str, Value]) -> str:
    """A type's name; empty if it cannot be told."""
    if value := values.get(ast.unparse(node)):
        return value.type
    frame = values.get(ast.unparse(node.value)) if isinstance(node, ast.Attribute | ast.Subscript) else None
    if frame and frame.type == "DataFrame" and _names_a_column(node, frame):
        return "Series"
    if isinstance(node, ast.Dict | ast.DictComp):
        return "dict"
    if isinstance(node, ast.List) and all(_kind(usage, each, values) == "DataFrame" for each in node.elts):
        return "frames"
    maker = usage.names.get(node.func, "") if isinstance(node, ast.Call) else ""
    return maker.rpartition(".")[2] if maker in ("pandas.DataFrame", "pandas.Series", "builtins.dict") else ""


def _names_a_column(node: ast.expr, frame: Value) -> bool:

    if isinstance(node, ast.Subscript):
        return isinstance(node.slice, ast.Constant) and node.slice.value in frame.attributes
    return isinstance(node, ast.Attribute) and node.attr not in ("T", "values", "index", "columns")


def _readings(owner: str, other: str) -> list[Rule]:
    if other == owner:
        return [_ALIKE]
    if owner == "DataFrame" and other in ("dict", "Series", "frames"):
        return [_SEVERAL if other == "frames" else _ROW]
    readings = [_SEVERAL] if other == "list" else [_ALIKE, _ROW] if owner == "DataFrame" else [_ALIKE]
    return [rule._replace(caveat="the type of what is appended could not be seen") for rule in readings]
