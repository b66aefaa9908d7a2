"""Whether code is meant for some versions only. Such code may use a removed name on purpose."""

import ast
import re
from collections.abc import Iterator

from heal_action.diagnose.removals.usage import Usage

Condition = tuple[ast.AST, str]
"""A test, and which of its branches is meant."""

_VERSION_TEST = re.compile(
    r"version|(?<![a-z])(py(thon)?_?\d|pypy|jython|legacy)|sys\.platform|os\.name|TYPE_CHECKING|\bfind_spec\("
    r"|\bis (not )?bytes\b|\bbytes (is|==|!=)|_(lt|le|gt|ge)_?\d|(?-i:\bHA(S|VE)_)",
    re.IGNORECASE,
)
_CHANGED_METHOD = re.compile(r"assert|iter|view|func_|im_|has_key|is_?[Aa]live|tobytes|tostring|read_?f|(apply)?map$")
_FEATURE_TESTS = ("builtins.hasattr", "builtins.getattr", "builtins.dir")
_FALLS_BACK_ON = re.compile(r"\b(Import|ModuleNotFound|Attribute|Name)Error\b")
_OLD_VERSION_FILE = re.compile(r"(?<![a-z])(py|python|compat)_?2\d?(?!\d)", re.IGNORECASE)


def conditions(usage: Usage, node: ast.AST) -> set[Condition]:
    found: set[Condition] = {(usage.tree, "file")} if _OLD_VERSION_FILE.search(usage.source.path) else set()
    for child, parent in usage.ancestry(node):
        for field, value in ast.iter_fields(parent):
            if value is child or (isinstance(value, list) and child in value):
                earlier = value[: value.index(child)] if isinstance(value, list) else []
                if _is_conditional(usage, parent, field, earlier):
                    found.add((parent, field))
                found.update(_early_exits(usage, earlier))
    return found


def _is_conditional(usage: Usage, node: ast.AST, field: str, earlier: list[ast.AST]) -> bool:
    if isinstance(node, ast.If | ast.IfExp):
        return field != "test" and _tests_version(usage, node.test)
    if isinstance(node, ast.BoolOp):
        return any(_tests_version(usage, each) for each in earlier)
    if isinstance(node, ast.Try):
        return field != "finalbody" and any(_is_fallback(usage, node, each) for each in node.handlers)
    if isinstance(node, ast.With):
        return any(_FALLS_BACK_ON.search(usage.source.segment(item.context_expr)) for item in node.items)
    decorators = map(usage.source.segment, getattr(node, "decorator_list", ()))
    return field == "body" and any(re.search("skip|requires|only", each, re.IGNORECASE) for each in decorators)


def _is_fallback(usage: Usage, attempt: ast.Try, handler: ast.ExceptHandler) -> bool:
    caught = usage.source.segment(handler.type) if handler.type else "Exception"
    is_a_probe = all(isinstance(each, ast.Import | ast.ImportFrom) or _calls_nothing(each) for each in attempt.body)
    return bool(_FALLS_BACK_ON.search(caught)) or (is_a_probe and caught in ("Exception", "BaseException"))


def _calls_nothing(statement: ast.stmt) -> bool:
    return not any(isinstance(node, ast.Call) for node in ast.walk(statement))


def _early_exits(usage: Usage, earlier: list[ast.AST]) -> Iterator[Condition]:
    for node in earlier:
        if isinstance(node, ast.If) and isinstance(node.body[-1], ast.Return) and _tests_version(usage, node.test):
            yield node, "after"
        elif isinstance(node, ast.Try) and isinstance(node.body[-1], ast.Return):
            yield from ((node, "after") for each in node.handlers if _is_fallback(usage, node, each))


def _tests_version(usage: Usage, test: ast.AST) -> bool:
    if isinstance(test, ast.expr) and _VERSION_TEST.search(usage.source.segment(test)):
        return True
    calls = (node for node in ast.walk(test) if isinstance(node, ast.Call) and node.args)
    return any(usage.names.get(call.func) in _FEATURE_TESTS and _asks_about_a_feature(usage, call) for call in calls)


def _asks_about_a_feature(usage: Usage, call: ast.Call) -> bool:
    """Of a module or a class, or about a method that came or went. Other such tests are duck typing."""
    member = str(getattr(call.args[1], "value", "")) if len(call.args) > 1 else ""
    return call.args[0] in usage.names or bool(_CHANGED_METHOD.match(member))
