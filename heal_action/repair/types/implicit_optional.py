"""Admits None in the annotation of a parameter or variable whose default is None."""

import ast
import re
from collections.abc import Iterator

from heal_action.core.records import Confidence, Edit, Finding, Repair
from heal_action.diagnose.context import Context
from heal_action.diagnose.removals.usage import Usage, usage_of
from heal_action.edits.imports import add_import
from heal_action.repair import repairer
from heal_action.repair.support.drift.oldest_python import oldest_python

_NONE_DEFAULT = re.compile(r'default for \w+ "(\w+)" \(default has type "None"|\(expression has type "None"')


@repairer("types.implicit-optional", mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    if finding.source != "mypy" or not (said := _NONE_DEFAULT.search(finding.message)):
        return
    usage = usage_of(context.project.source(finding.path))
    for name, annotation, first, last in _none_defaults(usage):
        if first <= finding.line <= last and said[1] in (name, None):
            if edits := _widened(context, usage, annotation):
                reason = "Its default is None, which its annotation did not allow."
                yield Repair(f"Allow None for `{name}`", reason, Confidence.SURE, edits)
            return


def _none_defaults(usage: Usage) -> Iterator[tuple[str, ast.expr, int, int]]:
    """Names, annotations, and the lines on which mypy may report them."""
    for node in usage.nodes:
        if isinstance(node, ast.AnnAssign) and _is_none(node.value):
            yield ast.unparse(node.target), node.annotation, node.lineno, node.end_lineno or node.lineno
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            signature = node.args
            positional = zip((*signature.posonlyargs, *signature.args)[::-1], signature.defaults[::-1], strict=False)
            for parameter, default in (*positional, *zip(signature.kwonlyargs, signature.kw_defaults, strict=True)):
                if parameter.annotation and default and _is_none(default):
                    yield parameter.arg, parameter.annotation, node.lineno, default.lineno


def _is_none(node: ast.expr | None) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def _widened(context: Context, usage: Usage, annotation: ast.expr) -> tuple[Edit, ...]:
    source = usage.source
    start, end = source.start(annotation), source.end(annotation)
    if isinstance(annotation, ast.Constant):
        if not re.fullmatch(r"""(['"])[^'"]+\1""", source.segment(annotation)):
            return ()
        start, end = start + 1, end - 1
    imported = {each.bound: each.local for each in usage.bindings if usage.parents[each.statement] is usage.tree}
    if "typing.Optional" not in {*imported, *usage.names.values()} and _may_use_a_bar(context, usage):
        return (source.insert(end, " | None"),)
    optional = imported.get("typing.Optional") or (f"{imported['typing']}.Optional" if "typing" in imported else "")
    if not optional and usage.lookup("Optional", annotation):
        return ()
    imports = () if optional else add_import(source, "typing", "Optional", used_at=annotation.lineno)
    return *imports, source.insert(start, f"{optional or 'Optional'}["), source.insert(end, "]")


def _may_use_a_bar(context: Context, usage: Usage) -> bool:
    """Before Python 3.10 it fails wherever annotations are evaluated."""
    annotations = (getattr(node, "annotation", None) or getattr(node, "returns", None) for node in usage.nodes)
    has_one = any(isinstance(each, ast.BinOp) for each in annotations)
    return has_one or usage.source.path.endswith(".pyi") or (oldest_python(context.project) or (3, 0)) >= (3, 10)
