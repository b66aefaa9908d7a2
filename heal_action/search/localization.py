"""Fault localisation: ranks statements by coverage (Ochiai), by nearness to the change, and by the tracebacks."""

import ast
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import sqrt
from typing import NamedTuple

from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import Function, identifier, is_docstring, line_range
from heal_action.core.records import Failure, Frame
from heal_action.execute.fork_server import Lines
from heal_action.project.project import Project, is_test
from heal_action.project.source import Source
from heal_action.search.lookups import function_at, names_bound
from heal_action.search.suspect_change import SuspectChange

CHANGED_LINE, CHANGED_FUNCTION, UNCHANGED = 1.0, 0.3, 0.06
ON_THE_STACK, RAISED = 1.3, 2.0
ON_IMPORT = 0.4
"""A line that ran on import counts as if this share of the failing tests had run it."""
MAX_FILES = 60
_NOT_MUTATED = ast.Import | ast.ImportFrom | ast.Pass | ast.Global | ast.Nonlocal | ast.ClassDef | ast.Assert


class Suspect(NamedTuple):
    path: str
    line: int
    score: float
    """Its suspiciousness: 1 for the most suspicious."""


class Coverage(NamedTuple):
    failing: Sequence[Lines] = ()
    passing: Sequence[Lines] = ()
    on_import: Mapping[str, set[int]] = {}


def rank(project: Project, change: SuspectChange, failures: Sequence[Failure], coverage: Coverage) -> list[Suspect]:
    frames = [[at for at in failure.frames if at.in_project and not is_test(at.path)] for failure in failures]
    failing = [lines for lines in coverage.failing if lines] or [_assumed_coverage(project, change, frames)]
    stack_weights = {(frame.path, frame.line): ON_THE_STACK for stack in frames for frame in stack}
    stack_weights |= {(stack[-1].path, stack[-1].line): RAISED for stack in frames if stack}
    reached = Counter(path for lines in failing for path in lines)
    paths = [*change.code, *(path for path, _ in stack_weights), *(path for path, _ in reached.most_common())]
    scores: dict[tuple[str, int], float] = {}
    covered = [path for path in dict.fromkeys(paths) if path in reached or path in coverage.on_import]
    for path in covered[:MAX_FILES]:
        if is_test(path) or project.excludes(path) or not (source := project.readable(path)):
            continue
        scopes = scopes_of(source)
        failed, passed = _counts(source, failing), _counts(source, coverage.passing)
        written = _statements(source, change.written(path))
        edited = {function for statement in written for function in scopes.functions_around(statement)}
        shares = dict.fromkeys(_used_on_import(source, coverage, failed, written), ON_IMPORT * len(failing)) | failed
        weights = {scopes.statements.get(line): weight for (at, line), weight in stack_weights.items() if at == path}
        for statement, count in shares.items():
            if not _has_nothing_to_mutate(statement):
                is_near = edited.intersection(scopes.functions_around(statement)) or weights.get(statement) == RAISED
                nearness = CHANGED_LINE if statement in written else CHANGED_FUNCTION if is_near else UNCHANGED
                ochiai = count / sqrt(len(failing) * (count + passed.get(statement, 0)))
                scores[path, statement.lineno] = ochiai * nearness * weights.get(statement, 1)
    top = max(scores.values(), default=1)
    return sorted((Suspect(*place, score / top) for place, score in scores.items()), key=lambda suspect: -suspect.score)


def _assumed_coverage(project: Project, change: SuspectChange, frames: Iterable[Sequence[Frame]]) -> Lines:
    """With no trace to go by: the change, and the functions on the failing stacks."""
    lines = {path: change.written(path) for path in change.code}
    for frame in (frame for stack in frames for frame in stack):
        if source := project.readable(frame.path):
            function = function_at(source, frame.line)
            lines.setdefault(frame.path, set()).update(line_range(function) if function else [frame.line])
    return lines


def _statements(source: Source, lines: Iterable[int]) -> dict[ast.stmt, None]:
    statements = scopes_of(source).statements
    return dict.fromkeys(statements[line] for line in sorted(lines) if line in statements)


def _counts(source: Source, tests: Sequence[Lines]) -> dict[ast.stmt, float]:
    return dict(Counter(statement for lines in tests for statement in _statements(source, lines.get(source.path, ()))))


def _used_on_import(
    source: Source, coverage: Coverage, failed: Iterable[ast.stmt], written: Mapping[ast.stmt, None]
) -> Iterator[ast.stmt]:
    """What ran on import and was just written, and the constants that the failing tests read."""
    scopes = scopes_of(source)
    functions = {function for statement in failed for function in scopes.functions_around(statement)}
    read = {identifier(node) for function in functions for node in ast.walk(function)}
    for statement in _statements(source, coverage.on_import.get(source.path, ())):
        is_constant = isinstance(statement, ast.Assign | ast.AnnAssign) and not scopes.functions_around(statement)
        if isinstance(statement, Function):
            # The body of one that was called, but never awaited, does not run.
            if statement in written and (statement in functions or statement.name in read):
                yield statement
        elif statement in written or (is_constant and read.intersection(names_bound(statement))):
            yield statement


def _has_nothing_to_mutate(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.FunctionDef):
        return not (statement.args.defaults or any(statement.args.kw_defaults) or statement.decorator_list)
    return isinstance(statement, _NOT_MUTATED) or is_docstring(statement)
