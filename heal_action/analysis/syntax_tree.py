"""Questions about a syntax tree that many checks and repairers ask."""

import ast
import re

from heal_action.project.source import Source

_VERSION_TEST = re.compile(r"version|\bPY_?\d|\b(is_?)?py(thon)?_?[23]|_PY\d|sys\.platform|os\.name", re.IGNORECASE)
_COMPATIBILITY_ERRORS = {"ImportError", "ModuleNotFoundError", "AttributeError", "NameError"}


def enclosing(source: Source, line: int) -> list[ast.stmt]:
    """The statements that hold a line, outermost first."""
    chain: list[ast.stmt] = []
    children: list[ast.AST] = list(source.tree.body) if source.tree else []
    while children:
        node = children.pop()
        if isinstance(node, ast.ExceptHandler | ast.match_case):
            children += node.body
        elif isinstance(node, ast.stmt):
            first = min([node.lineno, *(decorator.lineno for decorator in getattr(node, "decorator_list", ()))])
            if first <= line <= (node.end_lineno or node.lineno):
                chain.append(node)
                children = list(ast.iter_child_nodes(node))
    return chain


def statement_lines(source: Source, line: int) -> tuple[int, int]:
    """The first and last line of the simple statement, or the block header, at a line."""
    chain = enclosing(source, line)
    if not chain:
        return line, line
    statement = chain[-1]
    if body := getattr(statement, "body", None):
        header_end = max(body[0].lineno - 1, statement.lineno)
        # `else:` and its like run no code of their own, so the next line stands for them.
        return (min(line, statement.lineno), header_end) if line <= header_end else (line, line + 1)
    return statement.lineno, statement.end_lineno or line


def version_guarded(source: Source, line: int) -> bool:
    """Whether a line is meant for some versions or platforms only: under such a test, or in a try with a fallback."""
    for statement in enclosing(source, line):
        if isinstance(statement, ast.If) and _VERSION_TEST.search(source.segment(statement.test)):
            return True
        if isinstance(statement, ast.Try):
            caught = " ".join(source.segment(handler.type) for handler in statement.handlers if handler.type)
            if _COMPATIBILITY_ERRORS.intersection(re.findall(r"\w+", caught)):
                return True
    return False
