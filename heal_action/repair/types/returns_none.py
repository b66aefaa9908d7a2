"""Adds `-> None` to a function that returns nothing."""

import ast
import tokenize
from collections.abc import Iterator

from heal_action.core.records import Confidence, Finding, Repair
from heal_action.diagnose.context import Context
from heal_action.diagnose.removals.usage import Usage, usage_of
from heal_action.project.source import Source
from heal_action.repair import repairer

Function = ast.FunctionDef | ast.AsyncFunctionDef


@repairer("types.returns-none", mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    if finding.source != "mypy" or "missing a return type annotation" not in finding.message:
        return
    usage = usage_of(context.project.source(finding.path))
    for node in usage.nodes:
        if isinstance(node, Function) and node.lineno == finding.line and _returns_nothing(usage, node):
            edit = usage.source.insert(_end_of_parameters(usage.source, node), " -> None")
            yield Repair(f"Add `-> None` to `{node.name}`", "It returns no value.", Confidence.SURE, (edit,))


def _returns_nothing(usage: Usage, function: Function) -> bool:
    """A placeholder says nothing of what its overrides return."""
    body = function.body[ast.get_docstring(function) is not None :]
    is_placeholder = not body or isinstance(body[-1], ast.Raise) or ast.unparse(body[0]) == "..."
    if function.name != "__init__" and (
        is_placeholder or "abstract" in " ".join(map(ast.unparse, function.decorator_list))
    ):
        return False
    own = (node for node in ast.walk(function) if usage.scope(node) is function)
    return not any(
        isinstance(node, ast.Yield | ast.YieldFrom)
        or (isinstance(node, ast.Return) and node.value and ast.unparse(node.value) != "None")
        for node in own
    )


def _end_of_parameters(source: Source, function: Function) -> int:
    lines, depth = iter(source.lines[function.lineno - 1 :]), 0
    for token in tokenize.generate_tokens(lambda: next(lines, "")):
        if token.type == tokenize.OP:
            depth += (token.string in "([{") - (token.string in ")]}")
            if token.string == ")" and not depth:
                break
    return source.offset(function.lineno + token.end[0] - 1, token.end[1])
