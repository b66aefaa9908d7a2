"""Which statements of a file the change left alone, and what became of the others."""

import ast
import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from heal_action.analysis.codebase import Codebase
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import is_docstring
from heal_action.core.memo import memoize
from heal_action.project import diffs
from heal_action.project.source import Source

MIN_LIKENESS = 0.45
MAX_PAIRS = 2500
_BLOCKS = (ast.stmt, ast.ExceptHandler, ast.match_case)


def is_unchanged(codebase: Codebase, source: Source, node: ast.AST) -> bool:
    """Whether the same function held this code before the change. A statement counts without its blocks."""
    earlier = codebase.earlier(source)
    if not earlier or earlier.data == source.data:
        return bool(earlier)
    place, text = scopes_of(source).qualified(node), _text(node)
    before = scopes_of(earlier)
    return any(before.qualified(old) == place and _text(old) == text for old in before.all(type(node)))


def _text(node: ast.AST) -> str:
    if not isinstance(node, ast.stmt):
        return ast.unparse(node)
    parts = (part for part in ast.iter_child_nodes(node) if not isinstance(part, _BLOCKS))
    return " ".join([type(node).__name__, getattr(node, "name", ""), *map(ast.unparse, parts)])


@memoize
def _statements(source: Source) -> list[ast.stmt]:
    found = (node for node in scopes_of(source).nodes if isinstance(node, ast.stmt))
    code = (node for node in found if not isinstance(node, ast.Import | ast.ImportFrom) and not is_docstring(node))
    return sorted(code, key=lambda node: (node.lineno, node.col_offset))


class Alignment(NamedTuple):
    successors: dict[ast.stmt, ast.stmt]
    """What each edited statement became."""
    deleted: dict[ast.stmt, bool]
    """Those that went from a block that stays, and whether no new code stands in their place."""


@memoize
def aligned(old: Source, new: Source) -> Alignment:
    before, after = _statements(old), _statements(new)
    texts = {node: _text(node) for node in (*before, *after)}
    successors: dict[ast.stmt, ast.stmt] = {}
    gone: dict[ast.stmt, bool] = {}
    for hunk in diffs.hunks([texts[node] for node in before], [texts[node] for node in after]):
        taken, put = before[hunk.old_start : hunk.old_end], after[hunk.new_start : hunk.new_end]
        successors |= (pairs := _paired(taken, put, texts))
        is_clean = all(isinstance(node, ast.Pass) for node in put if node not in pairs.values())
        gone |= {node: is_clean for node in taken if node not in pairs}
    parents = scopes_of(old).parents
    return Alignment(successors, {node: is_clean for node, is_clean in gone.items() if parents[node] not in gone})


def same_places(old: Source, new: Source) -> Iterator[tuple[ast.AST, ast.AST]]:
    """The nodes that stand in the same place in two versions of a statement."""
    pairs: list[tuple[ast.AST, ast.AST]] = list(aligned(old, new).successors.items())
    for was, now in pairs:
        yield was, now
        if type(was) is type(now):
            parts = [
                [part for part in ast.iter_child_nodes(each) if not isinstance(part, ast.stmt)] for each in (was, now)
            ]
            pairs += zip(*parts, strict=True) if len(parts[0]) == len(parts[1]) else ()


def _paired(gone: list[ast.stmt], put: list[ast.stmt], texts: dict[ast.stmt, str]) -> dict[ast.stmt, ast.stmt]:
    if len(gone) * len(put) > MAX_PAIRS:
        return {}
    words = {node: re.findall(r"\w+|\S", texts[node])[:200] for node in (*gone, *put)}
    alike = [(one, other) for one in gone for other in put if type(one) is type(other)]
    likeness = {pair: SequenceMatcher(None, words[pair[0]], words[pair[1]], autojunk=False).ratio() for pair in alike}
    pairs: dict[ast.stmt, ast.stmt] = {}
    for one, other in sorted(alike, key=lambda pair: -likeness[pair]):
        is_close = likeness[one, other] >= MIN_LIKENESS or len(gone) == len(put) == 1
        if is_close and one not in pairs and other not in pairs.values():
            pairs[one] = other
    return pairs
