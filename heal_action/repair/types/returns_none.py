"""Adds `-> None` to a function that returns nothing."""

import ast
import tokenize
from collections.abc import Iterator

from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import Function, own_nodes
from heal_action.project.source import Source
from heal_action.repair import Basis, Context, Evidence, Finding, Kind, Repair, repairer


@repairer("types.returns-none", mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    if finding.kind is not Kind.MISSING_RETURN_TYPE:
        return
    source = context.project.source(finding.path)
    for function in scopes_of(source).functions:
        if function.lineno == finding.line and _returns_nothing(function):
            edit = source.insert(_end_of_parameters(source, function), " -> None")
            yield Repair(
                f"Add `-> None` to `{function.name}`", "It returns no value.", Evidence(Basis.PROJECT_TOOL), (edit,)
            )


def _returns_nothing(function: Function) -> bool:
    """A placeholder says nothing of what its overrides return."""
    body = function.body[ast.get_docstring(function) is not None :]
    is_placeholder = not body or isinstance(body[-1], ast.Raise) or ast.unparse(body[0]) == "..."
    is_abstract = "abstract" in " ".join(map(ast.unparse, function.decorator_list))
    if function.name != "__init__" and (is_placeholder or is_abstract):
        return False
    return not any(
        isinstance(node, ast.Yield | ast.YieldFrom)
        or (isinstance(node, ast.Return) and node.value and ast.unparse(node.value) != "None")
        for node in own_nodes(function)
    )


def _end_of_parameters(source: Source, function: Function) -> int:
    lines, depth = iter(source.lines[function.lineno - 1 :]), 0
    for token in tokenize.generate_tokens(lambda: next(lines, "")):
        if token.type == tokenize.OP:
            depth += (token.string in "([{") - (token.string in ")]}")
            if token.string == ")" and not depth:
                break
    return source.offset(function.lineno + token.end[0] - 1, token.end[1])
