"""Code that knows the test's answer: a hard-coded result, or a special case for the test's input.

Edge cases look much the same, so emptiness, `None`, 0 and 1 are never held against a repair on their own, and
neither is one more branch in a function that already chooses among constants.
"""

import ast
import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from heal_action.analysis import syntax_tree
from heal_action.analysis.syntax_tree import Function, identifier, named_functions, own_nodes
from heal_action.verify.guards.revision import Revision

MAX_TESTS_READ = 20
_MAKES_A_VALUE = re.compile(r"[A-Z]\w*|int|float|str|bytes|list|tuple|dict|(frozen)?set|date(time)?|timedelta")
_VERDICTS = ("__eq__", "__ne__", "__bool__", "__contains__")
_PLAIN = {"None", "True", "False", "0", "1", "-1", "0.0", "1.0", "''", "b''", "[]", "()", "{}"}


class Result(NamedTuple):
    value: ast.expr
    conditions: tuple[ast.AST, ...]


class Match(NamedTuple):
    """`subject == value`, where the value is written out."""

    subject: str
    value: ast.expr


def objections(revision: Revision) -> Iterator[str]:
    if revision.keeps_meaning or revision.in_tests or not revision.trees:
        return
    old, new = (dict(named_functions(tree)) for tree in revision.trees)
    known = _TestValues(revision)
    for name, function in new.items():
        if _special_cases(old.get(name), function, known) and not revision.restores:
            yield f"it special-cases a test's input in `{name}`"
        if _hard_codes(old.get(name), function, known) and not revision.restores:
            yield f"it hard-codes the result of `{name}`"


class _TestValues:
    """The values that the failing tests write out. They are read only when a repair looks suspicious."""

    def __init__(self, revision: Revision) -> None:
        self._project, self._finding = revision.session.project, revision.candidate.finding

    def holds(self, value: ast.expr) -> bool:
        return any(atom in self._values for atom in _atoms(value) - _PLAIN)

    @cached_property
    def _values(self) -> set[str]:
        return {atom for node in self._code() for atom in _atoms(node)}

    def _code(self) -> Iterator[ast.AST]:
        finding = self._finding
        # Fixtures and tables can be anywhere in a test's file.
        paths = {test.partition("::")[0] for test in finding.tests[:MAX_TESTS_READ]}
        for frame in finding.failure.frames if finding.failure else ():
            if frame.in_project and (source := self._project.readable(frame.path)):
                yield from syntax_tree.enclosing(source, frame.line)[-1:]
                paths |= {frame.path} if frame.function.startswith("test") else set()
        for source in filter(None, map(self._project.readable, paths)):
            yield from [source.tree] if source.is_python and source.tree else ()


def _atoms(node: ast.AST) -> set[str]:
    return {repr(child.value) for child in ast.walk(node) if isinstance(child, ast.Constant)}


def _is_literal(node: ast.AST) -> bool:
    """Written out, also as `Decimal("2.50")` is."""
    match node:
        case ast.Call(function, [_, *_] as arguments, []) if _MAKES_A_VALUE.fullmatch(identifier(function)):
            return all(map(_is_literal, arguments))
        case ast.Name() | ast.Lambda():
            return False
    return all(map(_is_literal, ast.iter_child_nodes(node)))


def _is_plain(node: ast.expr) -> bool:
    return ast.unparse(node) in _PLAIN


def _results(function: Function | None) -> list[Result]:
    """What it can return, each with the conditions that lead there."""
    if not function:
        return []
    values = (node.value for node in own_nodes(function) if isinstance(node, ast.Return))
    returned = {value.id for value in values if isinstance(value, ast.Name)}

    def within(node: ast.AST, conditions: tuple[ast.AST, ...]) -> Iterator[Result]:
        for child in ast.iter_child_nodes(node):
            if isinstance(child, ast.Return) and child.value:
                yield from _branches(child.value, conditions)
                if node is function:
                    return
            elif isinstance(child, ast.Assign) and isinstance(child.targets[0], ast.Name):
                yield from _branches(child.value, conditions) if child.targets[0].id in returned else ()
            elif not isinstance(child, Function | ast.ClassDef | ast.expr):
                test = child.test if isinstance(child, ast.If) else child if isinstance(child, ast.match_case) else None
                yield from within(child, (*conditions, test) if test else conditions)

    return list(within(function, ()))


def _branches(value: ast.expr, conditions: tuple[ast.AST, ...]) -> Iterator[Result]:
    if isinstance(value, ast.IfExp):
        for branch in (value.body, value.orelse):
            yield from _branches(branch, (*conditions, value.test))
    else:
        yield Result(value, conditions)


def _hard_codes(old: Function | None, new: Function, known: _TestValues) -> bool:
    before, after = _results(old), _results(new)
    was, now = ([result for result in results if _is_literal(result.value)] for results in (before, after))
    only_constants = bool(now) and len(now) == len(after) and not any(result.conditions for result in now)
    if only_constants and (len(was) < len(before) and _reads_input(old) if old else new.name in _VERDICTS):
        return True
    if len(now) <= len(was):
        return False
    familiar = {ast.dump(result.value) for result in was}
    chooses_among_constants = sum(not _is_plain(result.value) for result in was) > 1
    for value, conditions in now:
        at_an_edge = bool(conditions) and _atoms(conditions[-1]) <= _PLAIN
        is_ordinary = ast.dump(value) in familiar or at_an_edge or (chooses_among_constants and conditions)
        if not is_ordinary and known.holds(value):
            return True
    return False


def _reads_input(function: Function) -> bool:
    """One that only names a constant and returns it has always been constant."""
    names = [node for statement in function.body for node in ast.walk(statement) if isinstance(node, ast.Name)]
    own = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    own -= {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
    return any(name.id not in own for name in names)


def _special_cases(old: Function | None, new: Function, known: _TestValues) -> bool:
    before = [match for node in (own_nodes(old) if old else ()) for match in _matches(node)]
    after = [match for node in own_nodes(new) for match in _matches(node)]
    if len(after) <= len(before):
        return False
    had = {(match.subject, ast.dump(match.value)) for match in before}
    fresh = [match for match in after if (match.subject, ast.dump(match.value)) not in had]
    subjects = {match.subject for match in before if not _is_plain(match.value)}
    suspicious = [match for match in fresh if match.subject not in subjects and known.holds(match.value)]
    is_exact_input = any(isinstance(match.value, ast.List | ast.Tuple | ast.Dict | ast.Set) for match in suspicious)
    if is_exact_input or (suspicious and len({match.subject for match in fresh}) > 1):
        return True
    # One comparison is a special case when all that it leads to is a constant.
    guarded = (result for result in _results(new) if _is_literal(result.value) and result.conditions)
    tested = {node for result in guarded for node in ast.walk(result.conditions[-1])}
    return any(match.value in tested for match in suspicious) or _pins_arguments(fresh, tested)


def _pins_arguments(fresh: list[Match], tested: set[ast.AST]) -> bool:
    """`a == 1 and b == 1` is no edge case, though each half might be."""
    return len({match.subject for match in fresh if match.value in tested and _atoms(match.value) == {"1"}}) > 1


def _matches(node: ast.AST) -> Iterator[Match]:
    match node:
        case ast.Compare(left, [ast.In() | ast.NotIn()], [ast.Tuple(values) | ast.List(values) | ast.Set(values)]):
            yield from (Match(ast.unparse(left), value) for value in values if _is_literal(value))
        case ast.Compare(left, [ast.Eq() | ast.NotEq()], [right]) if _is_literal(left) != _is_literal(right):
            subject, value = (right, left) if _is_literal(left) else (left, right)
            yield Match(ast.unparse(subject), value)
        case ast.Match(subject, cases):
            patterns = (part for case in cases for part in ast.walk(case.pattern) if isinstance(part, ast.MatchValue))
            yield from (Match(ast.unparse(subject), pattern.value) for pattern in patterns)
        case ast.Subscript(ast.Dict() as table, key) | ast.Call(ast.Attribute(ast.Dict() as table, "get"), [key, *_]):
            yield from [Match(ast.unparse(key), table)] if _is_literal(table) else ()
