"""Allows None in the annotation of a parameter or variable whose default is None."""

import ast
import re
from collections.abc import Iterator

from heal_action.analysis.imports import Import
from heal_action.analysis.references import qualified_names
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import Function, positional_parameters
from heal_action.edits.imports import add_imports
from heal_action.project.requires_python import oldest_python
from heal_action.project.source import Source
from heal_action.repair import Basis, Context, Edit, Evidence, Finding, Kind, Repair, repairer


@repairer("types.implicit-optional", mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    if finding.kind is not Kind.IMPLICIT_OPTIONAL:
        return
    source = context.project.source(finding.path)
    for name, annotation, first, last in _none_defaults(source):
        if first <= finding.line <= last and finding.facts.name in (name, ""):
            if edits := _widened(context, source, annotation):
                reason = "Its default is None, which its annotation did not allow."
                yield Repair(f"Allow None for `{name}`", reason, Evidence(Basis.PROJECT_TOOL), edits)
            return


def _none_defaults(source: Source) -> Iterator[tuple[str, ast.expr, int, int]]:
    """Names, annotations, and the lines on which mypy may report them."""
    for node in scopes_of(source).nodes:
        if isinstance(node, ast.AnnAssign) and _is_none(node.value):
            yield ast.unparse(node.target), node.annotation, node.lineno, node.end_lineno or node.lineno
        elif isinstance(node, Function):
            signature = node.args
            positional = zip(positional_parameters(node)[::-1], signature.defaults[::-1], strict=False)
            for parameter, default in (*positional, *zip(signature.kwonlyargs, signature.kw_defaults, strict=True)):
                if parameter.annotation and default and _is_none(default):
                    yield parameter.arg, parameter.annotation, node.lineno, default.lineno


def _is_none(node: ast.expr | None) -> bool:
    return isinstance(node, ast.Constant) and node.value is None


def _widened(context: Context, source: Source, annotation: ast.expr) -> tuple[Edit, ...]:
    scopes = scopes_of(source)
    start, end = source.start(annotation), source.end(annotation)
    if isinstance(annotation, ast.Constant):
        if not re.fullmatch(r"""(['"])[^'"]+\1""", source.segment(annotation)):
            return ()
        start, end = start + 1, end - 1
    imported = {name.target: name.local for name in scopes.imports if name.statement in scopes.tree.body}
    uses_optional = "typing.Optional" in {*imported, *qualified_names(source).values()}
    if not uses_optional and _may_use_union_operator(context, source):
        return (source.insert(end, " | None"),)
    optional = imported.get("typing.Optional") or (f"{imported['typing']}.Optional" if "typing" in imported else "")
    if not optional and scopes.lookup(annotation, "Optional"):
        return ()
    imports = () if optional else add_imports(source, [Import("typing", "Optional")], used_at=annotation.lineno)
    return *imports, source.insert(start, f"{optional or 'Optional'}["), source.insert(end, "]")


def _may_use_union_operator(context: Context, source: Source) -> bool:
    """Before Python 3.10, `X | None` fails wherever annotations are evaluated."""
    annotations = (
        getattr(node, "annotation", None) or getattr(node, "returns", None) for node in scopes_of(source).nodes
    )
    is_in_use = any(isinstance(annotation, ast.BinOp) for annotation in annotations)
    return is_in_use or source.path.endswith(".pyi") or (oldest_python(context.project) or (3, 0)) >= (3, 10)
