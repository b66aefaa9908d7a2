"""Signs that code is as its author meant it: it allows for an error, is for some versions only, or is data."""

import ast
import re
from collections.abc import Iterator

from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import dotted_name, enclosing, identifier, is_type_checking, last_name
from heal_action.core.lazy_regex import lazy_regex
from heal_action.project.source import Source

_EXPECTS_ERRORS = lazy_regex(r"raises|suppress|xfail", re.IGNORECASE)
_LOOKUP_ERRORS = lazy_regex(r"\b(Base)?Exception\b|(Import|ModuleNotFound|Attribute|Name|Type)Error")
_SILENCED = lazy_regex(r"#.*(type: *ignore|noqa(?!:)|no-member)")
VersionGuard = tuple[ast.AST, str]
"""The node that makes the test, and which of its branches is meant."""

_VERSION_TEST = lazy_regex(
    r"(?<!con)(?<!in)(?<!re)(?<!di)(?<!sub)version|(?<![a-z])(py(thon)?_?\d|pypy|jython|legacy)"
    r"|\b_?sys\.platform|\b_?os\.name\b|TYPE_CHECKING|\bfind_spec\("
    r"|\bis (not )?bytes\b|\bbytes (is|==|!=)|_(lt|le|gt|ge)_?\d|(?-i:\bHA(S|VE)_)",
    re.IGNORECASE,
)
_CHANGED_METHOD = lazy_regex(r"assert|iter|view|func_|im_|has_key|is_?[Aa]live|tobytes|tostring|read_?f|(apply)?map$")
_FEATURE_TESTS = ("hasattr", "getattr", "dir")
_MISSING_NAME_ERROR = lazy_regex(r"\b(Import|ModuleNotFound|Attribute|Name)Error\b")
_OLD_VERSION_FILE = lazy_regex(r"(?<![a-z])(py|python|compat)_?2\d?(?!\d)", re.IGNORECASE)


def is_guarded(source: Source, node: ast.AST) -> bool:
    """Whether the author allowed for an error here, or meant the code for some versions only."""
    for inner, outer in scopes_of(source).ancestry(node):
        if isinstance(outer, ast.Try) and inner in outer.body and any(map(_catches_lookups, outer.handlers)):
            return True
        heads = [item.context_expr for item in outer.items] if isinstance(outer, ast.With) else []
        heads += [outer] if isinstance(outer, ast.Call) else getattr(outer, "decorator_list", [])
        if any(_EXPECTS_ERRORS.search(last_name(head)) and not _expects_other_error(head) for head in heads):
            return True
        if isinstance(outer, ast.If | ast.IfExp) and "hasattr" in source.segment(outer.test):
            return True
    return _is_in_version_branch(source, node) or bool(_SILENCED.search(source.line(getattr(node, "lineno", 0))))


def _catches_lookups(handler: ast.ExceptHandler) -> bool:
    return handler.type is None or bool(_LOOKUP_ERRORS.search(ast.unparse(handler.type)))


def _expects_other_error(head: ast.expr) -> bool:
    expected = ast.unparse(head.args[0]) if isinstance(head, ast.Call) and head.args else ""
    return expected.endswith("Error") and not _LOOKUP_ERRORS.search(expected)


def is_compared(source: Source, text: ast.AST) -> bool:
    """Whether a string is compared, asserted or a dictionary key. It may then be an expected value, or stored data."""
    scopes = scopes_of(source)
    is_key = text in getattr(scopes.parents[text], "keys", ())
    around = scopes.ancestors(text)
    is_checked = (isinstance(node, ast.Assert | ast.Compare) or last_name(node).startswith("assert") for node in around)
    return is_key or any(is_checked)


def version_guarded(source: Source, line: int) -> bool:
    """Whether a line is meant for some versions or platforms only: under such a test, or in a try with a fallback."""
    names = (node for node in scopes_of(source).all(ast.Name) if node.lineno == line)
    return any(_is_in_version_branch(source, node) for node in (*enclosing(source, line)[-1:], *names))


def is_under_version_test(source: Source, node: ast.AST) -> bool:
    guards = (guard for guard, branch in version_guards(source, node) if branch != "after")
    return any(isinstance(guard, ast.If | ast.BoolOp) and not is_type_checking(guard) for guard in guards)


def _is_in_version_branch(source: Source, node: ast.AST) -> bool:
    """The weaker guards, such as a skipped test or `TYPE_CHECKING`, do not excuse a name that exists nowhere."""
    return any(
        isinstance(guard, ast.If | ast.BoolOp | ast.Try) and branch != "after" and not is_type_checking(guard)
        for guard, branch in version_guards(source, node)
    )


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
    text = source.segment(test) if isinstance(test, ast.expr) else ""
    # `args.version` asks whether there is one, not which.
    text = text if re.search(r"[<>=]", text) else re.sub(r"""(?<=[."'-])version\b(?![.(\[]| in )""", "", text)
    if _VERSION_TEST.search(text):
        return True
    calls = (node for node in ast.walk(test) if isinstance(node, ast.Call) and node.args)
    return any(identifier(call.func) in _FEATURE_TESTS and _asks_about_a_feature(source, call) for call in calls)


def _asks_about_a_feature(source: Source, call: ast.Call) -> bool:
    """It tests a module, a class, or for a method that was added or removed. Other such tests are duck typing."""
    member = str(getattr(call.args[1], "value", "")) if len(call.args) > 1 else ""
    root = dotted_name(call.args[0]).partition(".")[0]
    is_imported_or_built_in = bool(root) and scopes_of(source).imports_behind(call, root) is not None
    return is_imported_or_built_in or bool(_CHANGED_METHOD.match(member))
