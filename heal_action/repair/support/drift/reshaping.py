"""Replacements that change the code around a name too: `getargspec`'s result, and generator coroutines."""

import ast
import re
from collections.abc import Iterator

from heal_action.core.records import Edit
from heal_action.diagnose.removals.usage import Usage

_SAME_FIELDS = ("args", "varargs", "defaults")


def argument_spec_edits(usage: Usage, function: ast.expr) -> list[Edit] | None:
    """Makes the users of a `getargspec` call read a `FullArgSpec`. None if the result goes out of sight."""
    call = usage.parents[function]
    return _reader_edits(usage, call) if isinstance(call, ast.Call) and call.func is function else None


def _reader_edits(usage: Usage, spec: ast.expr, *, follow: bool = True) -> list[Edit] | None:
    source, reader = usage.source, usage.parents[spec]
    if isinstance(reader, ast.Attribute) and reader.attr == "keywords":
        return [Edit(source.path, source.end(reader) - len(reader.attr), source.end(reader), "varkw")]
    if isinstance(reader, ast.Attribute):
        return [] if reader.attr in _SAME_FIELDS else None
    if isinstance(reader, ast.Subscript) and re.fullmatch(r"[0-3]|[0-3]?:[0-4]", ast.unparse(reader.slice)):
        return []
    targets = reader.targets if isinstance(reader, ast.Assign) else []
    is_sequence = bool(targets) and all(isinstance(each, ast.Tuple | ast.List) for each in targets)
    if is_sequence or isinstance(reader, ast.Starred | ast.Subscript):
        return [source.insert(source.end(spec), "[:4]")]
    if follow and len(targets) == 1 and isinstance(targets[0], ast.Name) and usage.scope(spec) is not usage.tree:
        return _variable_edits(usage, targets[0])
    return [] if isinstance(reader, ast.Expr | ast.If | ast.UnaryOp) else None


def _variable_edits(usage: Usage, variable: ast.Name) -> list[Edit] | None:
    edits = []
    for node in ast.walk(usage.scope(variable)):
        if isinstance(node, ast.Name) and node.id == variable.id and isinstance(node.ctx, ast.Load):
            if (more := _reader_edits(usage, node, follow=False)) is None:
                return None
            edits += more
    return edits


def coroutine_edits(usage: Usage, decorator: ast.expr) -> list[Edit] | None:
    """None unless the function yields only from other coroutines."""
    source, function = usage.source, usage.parents[decorator]
    if not isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef) or decorator is not function.decorator_list[-1]:
        return None
    edits = [source.replace_lines(decorator.lineno, decorator.lineno, "")]
    if isinstance(function, ast.FunctionDef):
        edits.append(source.insert(source.start(function), "async "))
    for node in (each for each in ast.walk(function) if usage.scope(each) is function):
        if isinstance(node, ast.Yield):
            return None
        if isinstance(node, ast.YieldFrom):
            edits += _awaiting(usage, node)
    return edits


def _awaiting(usage: Usage, node: ast.YieldFrom) -> Iterator[Edit]:
    source = usage.source
    keywords = re.compile(r"yield[\s\\]+from").match(source.text, source.start(node))
    yield Edit(source.path, source.start(node), keywords.end() if keywords else source.start(node.value), "await")
    if not isinstance(node.value, ast.Call | ast.Name | ast.Attribute | ast.Subscript):
        yield from (source.insert(source.start(node.value), "("), source.insert(source.end(node.value), ")"))
