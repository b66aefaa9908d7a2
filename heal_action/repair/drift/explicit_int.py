"""Makes explicit the conversions to int that Python no longer does by itself."""

import ast
from collections.abc import Iterator

from heal_action.analysis.references import qualified_names
from heal_action.analysis.scopes import scopes_of
from heal_action.core.records import Value
from heal_action.project.source import Source
from heal_action.repair import Basis, Context, Edit, Evidence, Finding, Kind, Repair, Tier, repairer
from heal_action.repair.support.drift import locations

_TOOK_WHOLE_FLOATS = ("random.randrange", "random.randint", "math.factorial")
_CONVERSIONS = ("builtins.int", "builtins.float", "builtins.abs", "builtins.str")
_NEVER_CONVERTED = ("builtins.", "itertools.")


@repairer("drift.whole-number", tier=Tier.KNOWN, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    place = finding.failure.place if finding.failure else None
    if finding.kind is not Kind.NOT_AN_INTEGER or not place or not (source := locations.source_of(finding, context)):
        return
    # On a line that the author has just written, the mistake is theirs, and a conversion may only hide it.
    if not context.project.scope.everything and finding.line in context.project.changed_lines(finding.path):
        return
    type_name = finding.facts.type
    calls = [node for node in locations.nodes_at(finding, source) if isinstance(node, ast.Call)]
    suspects = [(call, found) for call in calls if (found := _arguments_of_type(source, call, type_name, place.values))]
    for call, arguments in reversed(suspects):
        callee = qualified_names(source).get(call.func, "")
        divisions = [edit for argument in arguments for edit in _floor_divisions(source, argument)]
        if type_name == "float" and callee not in _TOOK_WHOLE_FLOATS and divisions:
            reason = "An integer is needed here, and `/` gave one in Python 2."
            evidence = Evidence(Basis.DOCUMENTED, caveat="rounding may be meant")
            yield Repair("Divide with `//`", reason, evidence, tuple(divisions))
        reason, evidence = f"A {type_name} is passed where an integer is needed.", Evidence(Basis.GREEN_RUN)
        if _was_converted(type_name, callee):
            reason += " Python used to convert it."
            evidence = Evidence(Basis.DOCUMENTED).with_caveat("another call may be at fault", when=suspects[1:])
        edits = tuple(source.replace(argument, f"int({source.segment(argument)})") for argument in arguments)
        shown = ", ".join(f"`{source.segment(argument)}`" for argument in arguments)
        yield Repair(f"Convert {shown} to int", reason, evidence, edits)


def _was_converted(type_name: str, callee: str) -> bool:
    if type_name == "float":
        return callee in _TOOK_WHOLE_FLOATS
    return type_name in ("Decimal", "Fraction") and not callee.startswith(_NEVER_CONVERTED)


def _arguments_of_type(source: Source, call: ast.Call, type_name: str, values: dict[str, Value]) -> list[ast.expr]:
    def has_type(node: ast.expr) -> bool:
        if isinstance(node, ast.BinOp):
            is_true_division = type_name == "float" and isinstance(node.op, ast.Div)
            return is_true_division or has_type(node.left) or has_type(node.right)
        if isinstance(node, ast.UnaryOp):
            return has_type(node.operand)
        if isinstance(node, ast.Constant):
            return type(node.value).__name__ == type_name
        value = values.get(ast.unparse(node))
        return value is not None and value.type == type_name

    if qualified_names(source).get(call.func) in _CONVERSIONS:
        return []
    return list(filter(has_type, (*call.args, *(keyword.value for keyword in call.keywords))))


def _floor_divisions(source: Source, node: ast.expr) -> Iterator[Edit]:
    if isinstance(node, ast.BinOp) and "division" not in scopes_of(source).bindings():  # From `__future__`.
        if isinstance(node.op, ast.Div):
            yield source.insert(source.text.index("/", source.end(node.left)), "/")
        yield from (edit for side in (node.left, node.right) for edit in _floor_divisions(source, side))
