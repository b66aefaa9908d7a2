"""Learns an edit from the uses that the author has already updated, and matches other uses against it."""

import ast
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from heal_action.analysis.changes.alignment import aligned
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import identifier
from heal_action.project.source import Source


class Example(NamedTuple):
    """Code around a use, before and after the author's edit."""

    old: Source
    use: ast.expr
    before: ast.expr | ast.Expr
    new: Source
    after: ast.expr | None
    """None if the statement was deleted."""
    is_whole: bool
    """Nothing else in the statement changed."""


class Match(NamedTuple):
    node: ast.expr | ast.Expr
    """What stands for the example's `before`."""
    parts: dict[ast.AST, ast.expr]
    """For each node of `after` that was carried over from `before`, what stands for it."""
    dropped: list[ast.expr]
    """What the edit leaves out, where that differs from what the example left out."""


def counterparts(old: Source, node: ast.expr, new: Source) -> list[tuple[ast.AST, ast.AST, bool]]:
    """From its statement inwards, as far as both versions have one shape: each node around `node`, what it became,
    and whether all outside it is as it was."""
    scopes = scopes_of(old)
    statement = scopes.statement_of(node)
    partner: ast.AST | None = aligned(old, new).successors.get(statement)
    path = [node, *scopes.ancestors(node)]
    found: list[tuple[ast.AST, ast.AST, bool]] = []
    is_whole = True
    for outer, inner in pairwise([*path[path.index(statement) :: -1], None]):
        if partner is None or outer is None:
            break
        found.append((outer, partner, is_whole))
        partner, differing = _step(outer, inner, partner)
        is_whole &= all(_mentions(part, identifier(node)) for part in differing)
        if differing and getattr(outer, "func", None) is node:  # Its own arguments changed too.
            break
    return found


def _step(outer: ast.AST, inner: ast.AST | None, partner: ast.AST) -> tuple[ast.AST | None, list[ast.AST]]:
    """What became of `inner`, and its siblings that changed."""
    if type(outer) is not type(partner) or _label(outer) != _label(partner):
        return None, []
    was, now = (_children(each) for each in (outer, partner))
    if [field for field, _ in was] != [field for field, _ in now]:
        return None, []
    pairs = [(one, other) for (_, one), (_, other) in zip(was, now, strict=True)]
    differing = [one for one, other in pairs if one is not inner and ast.dump(one) != ast.dump(other)]
    return next((other for one, other in pairs if one is inner), None), differing


def _label(node: ast.AST) -> list[object]:
    return [repr(value) for _, value in ast.iter_fields(node) if not isinstance(value, ast.AST | list)]


def _children(node: ast.AST) -> list[tuple[str, ast.AST]]:
    """Without the blocks of a statement."""
    values = ((field, value if isinstance(value, list) else [value]) for field, value in ast.iter_fields(node))
    parts = ((field, part) for field, listed in values for part in listed if isinstance(part, ast.AST))
    return [(field, part) for field, part in parts if not isinstance(part, ast.stmt | ast.ExceptHandler)]


def _mentions(node: ast.AST, name: str) -> bool:
    return any(identifier(part) == name for part in ast.walk(node))


def examples_at(old: Source, use: ast.expr, new: Source) -> Iterator[Example]:
    """The widest first, since it is the less likely to match by chance."""
    scopes, deleted = scopes_of(old), aligned(old, new).deleted
    statement = scopes.statement_of(use)
    if isinstance(statement, ast.Expr) and statement in deleted:
        yield Example(old, use, statement, new, None, is_whole=deleted[statement])
    found = counterparts(old, use, new)
    widest = [pair for pair in found if pair[2]][-1:]
    # `in ALL` became `== ONE`, so the name does not change by itself.
    is_operand = isinstance(scopes.parents[use], ast.Compare | ast.BinOp) and not any(pair[2] for pair in found[-1:])
    for before, after, is_whole in dict.fromkeys([*widest, *found[-1:] * (not is_operand)]):
        is_left = any(ast.dump(part) == ast.dump(use) for part in ast.walk(after))
        if isinstance(before, ast.expr) and isinstance(after, ast.expr) and not is_left:
            yield Example(old, use, before, new, after, is_whole)


def match(example: Example, source: Source, use: ast.expr, *, is_member: bool) -> Match | None:
    levels = [example.use, *scopes_of(example.old).ancestors(example.use)].index(example.before)
    around = [use, *scopes_of(source).ancestors(use)]
    node = around[min(levels, len(around) - 1)]
    matcher = _Matcher(example, use, is_member)
    if not isinstance(node, ast.expr | ast.Expr) or not matcher.unify(example.before, node):
        return None
    inner = ast.walk(example.after) if example.after else ()
    parts = {part: matcher.holes[text] for part in inner if (text := ast.dump(part)) in matcher.holes}
    return Match(node, parts, matcher.dropped)


class _Matcher:
    """What the author carried over into the new code may be anything in another use. The rest must be the same."""

    def __init__(self, example: Example, use: ast.expr, is_member: bool) -> None:
        self._example, self._use, self._is_member = example, use, is_member
        self._kept = {ast.dump(part) for part in ast.walk(example.after)} if example.after else set()
        self._parents = scopes_of(example.old).parents
        self._around = {example.use, *scopes_of(example.old).ancestors(example.use)}
        self.holes: dict[str, ast.expr] = {}
        self.dropped: list[ast.expr] = []

    def unify(self, pattern: ast.AST, node: ast.AST) -> bool:
        if pattern is self._example.use and (node is not self._use or not self._is_member):
            return node is self._use
        parent, text = self._parents.get(pattern), ast.dump(pattern)
        is_value = pattern not in self._around and getattr(parent, "func", None) is not pattern
        if is_value and isinstance(pattern, ast.expr) and isinstance(node, ast.expr):
            if isinstance(node, ast.Starred) != isinstance(pattern, ast.Starred):
                return False
            if text in self._kept and not isinstance(pattern, ast.Starred):
                return ast.dump(self.holes.setdefault(text, node)) == ast.dump(node)
            if self._is_left_out(pattern):
                self.dropped += [node] * (text != ast.dump(node))
                return True
        if type(pattern) is not type(node) or _label(pattern) != _label(node):
            return False
        was, now = _children(pattern), _children(node)
        is_alike = [field for field, _ in was] == [field for field, _ in now]
        return is_alike and all(self.unify(one, other) for (_, one), (_, other) in zip(was, now, strict=True))

    def _is_left_out(self, pattern: ast.expr) -> bool:
        """The receiver or an argument of the use, of which the new code has nothing. A constant may have decided it."""
        parent, use = self._parents[pattern], self._example.use
        call = self._parents[parent] if isinstance(parent, ast.keyword) else parent
        if parent is not use and getattr(call, "func", None) is not use:
            return False
        parts = (part for part in ast.walk(pattern) if isinstance(part, ast.expr))
        is_decisive = isinstance(pattern, ast.Constant) and self._example.after is not None
        return not is_decisive and self._kept.isdisjoint(map(ast.dump, parts))


def variables_as_in(pattern: ast.expr, node: ast.expr) -> dict[str, ast.expr]:
    """What stands in `node` for `pattern`, and for each thing of which it takes an attribute or an item."""
    found = {ast.dump(pattern): node}
    while isinstance(pattern, ast.Attribute | ast.Subscript) and isinstance(node, ast.Attribute | ast.Subscript):
        if ast.unparse(pattern).removeprefix(ast.unparse(pattern.value)) != ast.unparse(node).removeprefix(
            ast.unparse(node.value)
        ):
            break
        pattern, node = pattern.value, node.value
        found[ast.dump(pattern)] = node
    return found
