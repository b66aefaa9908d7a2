"""Adapts the code that reads the result of `inspect.getargspec` to the longer result of `getfullargspec`."""

import ast
import re

from heal_action.analysis.scopes import scopes_of
from heal_action.project.source import Source
from heal_action.repair import Edit

CAVEAT = "its result has seven fields, and `keywords` is now `varkw`, which matters if code elsewhere reads them"
_UNCHANGED_FIELDS = ("args", "varargs", "defaults")


def result_edits(source: Source, function: ast.expr) -> list[Edit] | None:
    """For one use of the function. None if the result reaches code that cannot be followed."""
    call = scopes_of(source).parents[function]
    return _reader_edits(source, call) if isinstance(call, ast.Call) and call.func is function else None


def _reader_edits(source: Source, spec: ast.expr, *, follow: bool = True) -> list[Edit] | None:
    scopes = scopes_of(source)
    reader = scopes.parents[spec]
    if isinstance(reader, ast.Attribute) and reader.attr == "keywords":
        return [Edit(source.path, source.end(reader) - len(reader.attr), source.end(reader), "varkw")]
    if isinstance(reader, ast.Attribute):
        return [] if reader.attr in _UNCHANGED_FIELDS else None
    if isinstance(reader, ast.Subscript) and re.fullmatch(r"[0-3]|[0-3]?:[0-4]", ast.unparse(reader.slice)):
        return []
    targets = reader.targets if isinstance(reader, ast.Assign) else []
    is_unpacked = bool(targets) and all(isinstance(target, ast.Tuple | ast.List) for target in targets)
    if is_unpacked or isinstance(reader, ast.Starred | ast.Subscript):
        return [source.insert(source.end(spec), "[:4]")]
    if follow and len(targets) == 1 and isinstance(variable := targets[0], ast.Name):
        scope = scopes.binder(variable, variable.id)
        if scope is not scopes.tree:
            parts = [_reader_edits(source, read, follow=False) for read in scopes.reads(scope, variable.id)]
            return None if None in parts else [edit for part in parts for edit in part or ()]
    return [] if isinstance(reader, ast.Expr | ast.If | ast.UnaryOp) else None
