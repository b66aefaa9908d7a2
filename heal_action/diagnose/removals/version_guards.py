"""Finds the conditions that limit code to some versions. Such code may use a removed name on purpose."""

import ast
import re
from collections.abc import Iterator

from heal_action.analysis.references import qualified_names
from heal_action.analysis.scopes import scopes_of
from heal_action.project.source import Source

VersionGuard = tuple[ast.AST, str]
"""The node that makes the test, and which of its branches is meant."""

_VERSION_TEST = re.compile(
    r"version|(?<![a-z])(py(thon)?_?\d|pypy|jython|legacy)|sys\.platform|os\.name|TYPE_CHECKING|\bfind_spec\("
    r"|\bis (not )?bytes\b|\bbytes (is|==|!=)|_(lt|le|gt|ge)_?\d|(?-i:\bHA(S|VE)_)",
    re.IGNORECASE,
)
_CHANGED_METHOD = re.compile(r"assert|iter|view|func_|im_|has_key|is_?[Aa]live|tobytes|tostring|read_?f|(apply)?map$")
_FEATURE_TESTS = ("builtins.hasattr", "builtins.getattr", "builtins.dir")
_MISSING_NAME_ERROR = re.compile(r"\b(Import|ModuleNotFound|Attribute|Name)Error\b")
_OLD_VERSION_FILE = re.compile(r"(?<![a-z])(py|python|compat)_?2\d?(?!\d)", re.IGNORECASE)


def version_guards(source: Source, node: ast.AST) -> set[VersionGuard]:
    found: set[VersionGuard] = {(scopes_of(source).tree, "file")} if _OLD_VERSION_FILE.search(source.path) else set()
    for child, parent in scopes_of(source).ancestry(node):
        for field, value in ast.iter_fields(parent):
            if value is child or (isinstance(value, list) and child in value):
                earlier = value[: value.index(child)] if isinstance(value, list) else []
                if _is_conditional(source, parent, field, earlier):
                    found.add((parent, field))
                found.update(_early_exits(source, earlier))
    return found


def _is_conditional(source: Source, node: ast.AST, field: str, earlier: list[ast.AST]) -> bool:
    if isinstance(node, ast.If | ast.IfExp):
        return field != "test" and _tests_version(source, node.test)
    if isinstance(node, ast.BoolOp):
        return any(_tests_version(source, operand) for operand in earlier)
    if isinstance(node, ast.Try):
        return field != "finalbody" and any(_is_fallback(source, node, handler) for handler in node.handlers)
    if isinstance(node, ast.With):
        return any(_MISSING_NAME_ERROR.search(source.segment(item.context_expr)) for item in node.items)
    decorators = map(source.segment, getattr(node, "decorator_list", ()))
    return field == "body" and any(re.search("skip|requires|only", text, re.IGNORECASE) for text in decorators)


def _is_fallback(source: Source, attempt: ast.Try, handler: ast.ExceptHandler) -> bool:
    caught = source.segment(handler.type) if handler.type else "Exception"
    only_tries_names = all(not isinstance(node, ast.Call) for statement in attempt.body for node in ast.walk(statement))
    return bool(_MISSING_NAME_ERROR.search(caught)) or (only_tries_names and caught in ("Exception", "BaseException"))


def _early_exits(source: Source, earlier: list[ast.AST]) -> Iterator[VersionGuard]:
    for node in earlier:
        if isinstance(node, ast.If) and isinstance(node.body[-1], ast.Return) and _tests_version(source, node.test):
            yield node, "after"
        elif isinstance(node, ast.Try) and isinstance(node.body[-1], ast.Return):
            yield from ((node, "after") for handler in node.handlers if _is_fallback(source, node, handler))


def _tests_version(source: Source, test: ast.AST) -> bool:
    if isinstance(test, ast.expr) and _VERSION_TEST.search(source.segment(test)):
        return True
    calls = (node for node in ast.walk(test) if isinstance(node, ast.Call) and node.args)
    return any(
        qualified_names(source).get(call.func) in _FEATURE_TESTS and _asks_about_a_feature(source, call)
        for call in calls
    )


def _asks_about_a_feature(source: Source, call: ast.Call) -> bool:
    """It tests a module, a class, or for a method that was added or removed. Other such tests are duck typing."""
    member = str(getattr(call.args[1], "value", "")) if len(call.args) > 1 else ""
    return call.args[0] in qualified_names(source) or bool(_CHANGED_METHOD.match(member))
