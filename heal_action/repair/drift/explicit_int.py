"""Makes explicit the conversions to int that Python no longer does by itself."""

import ast
import re
from collections.abc import Iterator

from heal_action.core.records import Confidence, Edit, Finding, Repair, Value
from heal_action.diagnose.context import Context
from heal_action.diagnose.removals.usage import Usage
from heal_action.repair import Tier, repairer
from heal_action.repair.support.drift import locations

_REFUSAL = re.compile(r"'(?:\w+\.)?(\w+)' object cannot be interpreted as an integer")
_TOOK_WHOLE_FLOATS = ("random.randrange", "random.randint", "math.factorial")
_NEVER_CONVERTED = ("builtins.", "itertools.")


@repairer("drift.whole-number", tier=Tier.KNOWN, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    refused = _REFUSAL.search(finding.message)
    place = finding.failure.place if finding.failure else None
    if not refused or not place or not (usage := locations.usage_at(finding, context)):
        return
    # On a line that the author has just written, the mistake is theirs, and a conversion may only hide it.
    if not context.project.scope.everything and finding.line in context.project.changed_lines(finding.path):
        return
    kind, source = refused[1], usage.source
    calls = [node for node in locations.nodes_at(finding, usage) if isinstance(node, ast.Call)]
    suspects = [(call, found) for call in calls if (found := _arguments_of_type(usage, call, kind, place.values))]
    for call, arguments in reversed(suspects):
        callee = usage.names.get(call.func, "")
        if kind == "float" and callee not in _TOOK_WHOLE_FLOATS:
            if divisions := [edit for each in arguments for edit in _floor_divisions(usage, each)]:
                reason = "An integer is needed here, and `/` gave one in Python 2."
                yield Repair("Divide with `//`", reason, Confidence.LIKELY, tuple(divisions))
            is_drift = False
        else:
            is_drift = kind in ("float", "Decimal", "Fraction") and not callee.startswith(_NEVER_CONVERTED)
        edits = [source.replace(each, f"int({source.segment(each)})") for each in arguments]
        confidence = Confidence.GUESS if not is_drift else Confidence.SURE if len(suspects) == 1 else Confidence.LIKELY
        reason = f"A {kind} is passed where an integer is needed" + (
            ", which Python used to convert." if is_drift else "."
        )
        shown = ", ".join(f"`{source.segment(each)}`" for each in arguments)
        yield Repair(f"Convert {shown} to int", reason, confidence, tuple(edits))


def _arguments_of_type(usage: Usage, call: ast.Call, kind: str, values: dict[str, Value]) -> list[ast.expr]:
    def has_type(node: ast.expr) -> bool:
        if isinstance(node, ast.BinOp):
            return has_type(node.left) or has_type(node.right) or (kind == "float" and isinstance(node.op, ast.Div))
        if isinstance(node, ast.UnaryOp):
            return has_type(node.operand)
        if isinstance(node, ast.Constant):
            return type(node.value).__name__ == kind
        value = values.get(ast.unparse(node))
        return value is not None and value.type == kind

    converts = usage.names.get(call.func) in ("builtins.int", "builtins.float", "builtins.abs", "builtins.str")
    return [] if converts else [each for each in (*call.args, *(k.value for k in call.keywords)) if has_type(each)]


def _floor_divisions(usage: Usage, node: ast.expr) -> Iterator[Edit]:
    source = usage.source
    if isinstance(node, ast.BinOp) and "__future__.division" not in (each.loaded for each in usage.bindings):
        if isinstance(node.op, ast.Div):
            yield source.insert(source.text.index("/", source.end(node.left)), "/")
        yield from (edit for side in (node.left, node.right) for edit in _floor_divisions(usage, side))
