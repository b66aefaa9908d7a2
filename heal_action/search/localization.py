"""Ranks statements by the tests that run them, by nearness to the change, and by the tracebacks."""

import ast
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import sqrt
from typing import NamedTuple

from heal_action.core.records import Failure, Frame
from heal_action.execute.fork_server import Lines
from heal_action.project.project import Project, is_test
from heal_action.search.outline import Function, Outline, bindings, is_docstring, lines_of, outline
from heal_action.search.suspect_change import Change

WRITTEN, NEAR, FAR = 1.0, 0.3, 0.06
ON_THE_STACK, RAISED = 1.3, 2.0
ON_IMPORT = 0.4
"""A line that ran on import counts as if this share of the failing tests had run it."""
MOST_FILES = 60
_INERT = ast.Import | ast.ImportFrom | ast.Pass | ast.Global | ast.Nonlocal | ast.ClassDef | ast.Assert


class Suspect(NamedTuple):
    path: str
    line: int
    score: float
    """1 for the most suspicious."""


class Coverage(NamedTuple):
    failing: Sequence[Lines] = ()
    passing: Sequence[Lines] = ()
    on_import: Mapping[str, set[int]] = {}


def rank(project: Project, change: Change, failures: Sequence[Failure], coverage: Coverage) -> list[Suspect]:
    frames = [[f for f in failure.frames if f.in_project and not is_test(f.path)] for failure in failures]
    failing = [lines for lines in coverage.failing if lines] or [_unseen(project, change, frames)]
    blame = {(frame.path, frame.line): ON_THE_STACK for stack in frames for frame in stack}
    blame |= {(stack[-1].path, stack[-1].line): RAISED for stack in frames if stack}
    reached = Counter(path for lines in failing for path in lines)
    paths = [*change.code, *(path for path, _ in blame), *(path for path, _ in reached.most_common())]
    scores: dict[tuple[str, int], float] = {}
    for path in list(dict.fromkeys(path for path in paths if path in reached or path in coverage.on_import))[
        :MOST_FILES
    ]:
        if is_test(path) or project.excludes(path) or not (source := project.readable(path)):
            continue
        file = outline(source)
        failed, passed = _counts(file, failing), _counts(file, coverage.passing)
        written = _statements(file, change.written(path))
        edited = {function for each in written for function in file.functions(each)}
        shares = dict.fromkeys(_used_on_import(file, coverage, failed, written), ON_IMPORT * len(failing)) | failed
        blamed = {file.statements.get(line): weight for (at, line), weight in blame.items() if at == path}
        for statement, count in shares.items():
            if not _is_inert(statement):
                near = NEAR if edited.intersection(file.functions(statement)) else FAR
                spectrum = count / sqrt(len(failing) * (count + passed.get(statement, 0)))
                nearness = WRITTEN if statement in written else max(near, NEAR * (blamed.get(statement) == RAISED))
                scores[path, statement.lineno] = spectrum * nearness * blamed.get(statement, 1)
    top = max(scores.values(), default=1)
    return sorted((Suspect(*place, score / top) for place, score in scores.items()), key=lambda each: -each.score)


def _unseen(project: Project, change: Change, frames: Iterable[Sequence[Frame]]) -> Lines:
    """With no trace to go by: the change, and the functions on the failing stacks."""
    lines = {path: change.written(path) for path in change.code}
    for frame in (frame for stack in frames for frame in stack):
        if source := project.readable(frame.path):
            function = outline(source).function_at(frame.line)
            lines.setdefault(frame.path, set()).update(lines_of(function) if function else [frame.line])
    return lines


def _statements(file: Outline, lines: Iterable[int]) -> dict[ast.stmt, None]:
    return dict.fromkeys(file.statements[line] for line in sorted(lines) if line in file.statements)


def _counts(file: Outline, tests: Sequence[Lines]) -> dict[ast.stmt, float]:
    return dict(Counter(each for lines in tests for each in _statements(file, lines.get(file.source.path, ()))))


def _used_on_import(
    file: Outline, coverage: Coverage, failed: Iterable[ast.stmt], written: Mapping[ast.stmt, None]
) -> Iterator[ast.stmt]:
    """What ran on import and was just written, and the constants that the failing tests read."""
    functions = {function for statement in failed for function in file.functions(statement)}
    read = {getattr(node, "id", getattr(node, "attr", "")) for each in functions for node in ast.walk(each)}
    for statement in _statements(file, coverage.on_import.get(file.source.path, ())):
        is_constant = isinstance(statement, ast.Assign | ast.AnnAssign) and not file.functions(statement)
        if isinstance(statement, Function):
            # The body of one that was called, but never awaited, does not run.
            if statement in written and (statement in functions or statement.name in read):
                yield statement
        elif statement in written or (is_constant and read.intersection(bindings(statement))):
            yield statement


def _is_inert(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.FunctionDef):
        return not (statement.args.defaults or any(statement.args.kw_defaults) or statement.decorator_list)
    return isinstance(statement, _INERT) or is_docstring(statement)
