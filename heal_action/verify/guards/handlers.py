"""An error may not be swallowed: by a new handler, by a wider one, or by moving code under one."""

import ast
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from heal_action.analysis.syntax_tree import identifier, is_docstring, own_nodes
from heal_action.core.records import Trait
from heal_action.project.source import Source
from heal_action.verify.guards.revision import Revision

_CATCH_ALL = {"Exception", "BaseException"}
_BROAD = {"LookupError", "ArithmeticError", *_CATCH_ALL}
_HANDLER = re.compile(r"^[ \t]*except\b|\bsuppress\(|\bcatch *[({]", re.MULTILINE)


class SilentHandler(NamedTuple):
    caught: list[str]
    body: Sequence[ast.stmt]
    line: int
    is_empty: bool = True


def objections(revision: Revision) -> Iterator[str]:
    if not revision.keeps_meaning and _swallows_more(revision) and not revision.restores:
        yield "it adds a handler that swallows errors"


def blind_lines(tree: ast.Module) -> list[int]:
    """Of the handlers that catch everything or do nothing. An author has good reasons for the others."""
    return [each.line for each in _silent_handlers(tree) if each.is_empty or _CATCH_ALL.intersection(each.caught)]


def _swallows_more(revision: Revision) -> bool:
    if not revision.trees:
        return any(_adds_handler(revision, old, new) for old, new in revision.texts)
    if not (new := list(_silent_handlers(revision.trees[1]))):
        return False
    old = list(_silent_handlers(revision.trees[0]))
    if any(now > was for was, now in zip(_breadth(old), _breadth(new), strict=True)):
        return True
    old_covered, old_exposed = _statements(revision.before, revision.trees[0], old)
    new_covered, new_exposed = _statements(revision.after, revision.trees[1], new)
    return bool((new_covered - old_covered) & (old_exposed - new_exposed))


def _adds_handler(revision: Revision, old: str, new: str) -> bool:
    """Without a tree. A syntax repair may complete a line that the author began, but not write a new one."""
    completes = Trait.SYNTAX in revision.candidate.traits and ("except" in old or new.count("\n") <= old.count("\n"))
    more = len(_HANDLER.findall(new)) > len(_HANDLER.findall(old))
    return more and not completes and not re.search(r"\b(?:raise|throw)\b", new)


def _silent_handlers(tree: ast.Module) -> Iterator[SilentHandler]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Try | ast.TryStar):
            for handler in node.handlers:
                if not _fails(handler.body) and not _imports_instead(node, handler):
                    caught = _caught(handler.type) if handler.type else ["BaseException"]
                    is_empty = all(isinstance(each, ast.Pass) or is_docstring(each) for each in handler.body)
                    yield SilentHandler(caught, node.body, handler.lineno, is_empty)
            if any(isinstance(child, ast.Return) for child in own_nodes(ast.Module(node.finalbody, []))):
                yield SilentHandler(["BaseException"], node.body, node.finalbody[0].lineno)
        elif isinstance(node, ast.With):
            for call in (item.context_expr for item in node.items):
                if isinstance(call, ast.Call) and identifier(call.func) == "suppress":
                    yield SilentHandler(
                        [name for argument in call.args for name in _caught(argument)], node.body, node.lineno
                    )


def _caught(node: ast.expr) -> list[str]:
    parts = node.elts if isinstance(node, ast.Tuple) else node.values if isinstance(node, ast.BoolOp) else None
    return [identifier(node)] if parts is None else [name for part in parts for name in _caught(part)]


def _fails(body: Sequence[ast.stmt]) -> bool:
    """Whether every way through a block ends in an error."""
    for statement in body:
        match statement:
            case ast.Raise():
                return True
            case ast.Expr(ast.Call(function, [_, *_])) if identifier(function) in ("exit", "fail", "error"):
                if identifier(function) != "error" or "parser" in ast.unparse(function):
                    return True
            case ast.If(_, then, otherwise) if _fails(then) and _fails(otherwise):
                return True
        if any(isinstance(node, ast.Return | ast.Continue | ast.Break) for node in (statement, *own_nodes(statement))):
            return False
    return False


def _imports_instead(node: ast.Try | ast.TryStar, handler: ast.ExceptHandler) -> bool:
    """One import that falls back on another still fails if neither works."""
    return all(isinstance(child, ast.Import | ast.ImportFrom) for child in (*node.body, *handler.body))


def _breadth(handlers: list[SilentHandler]) -> tuple[int, int, int]:
    caught = [name for handler in handlers for name in handler.caught]
    return len(caught), sum(name in _BROAD for name in caught), sum(name in _CATCH_ALL for name in caught)


def _statements(source: Source, tree: ast.Module, handlers: list[SilentHandler]) -> tuple[Counter[str], Counter[str]]:
    """The first lines of those whose errors are swallowed, and of the others."""
    inside = {node for handler in handlers for statement in handler.body for node in ast.walk(statement)}
    lines = {node: source.line(node.lineno).strip() for node in ast.walk(tree) if isinstance(node, ast.stmt)}
    covered = Counter(line for node, line in lines.items() if node in inside)
    return covered, Counter(lines.values()) - covered
