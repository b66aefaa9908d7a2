"""Signs that the author expects a lookup to fail, or means a string as data, so that it is not a stale reference."""

import ast
import re

from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import last_name, version_guarded
from heal_action.project.source import Source

_EXPECTS_ERRORS = re.compile(r"raises|suppress|xfail", re.IGNORECASE)
_LOOKUP_ERRORS = re.compile(r"\b(Base)?Exception\b|(Import|ModuleNotFound|Attribute|Name|Type)Error")
_SILENCED = re.compile(r"#.*(type: *ignore|noqa(?!:)|no-member)")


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
    line = getattr(node, "lineno", 0)
    return version_guarded(source, line) or bool(_SILENCED.search(source.line(line)))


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
    return is_key or any(
        isinstance(outer, ast.Assert | ast.Compare) or last_name(outer).startswith("assert") for outer in around
    )
