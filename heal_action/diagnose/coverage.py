"""Which statements the tests run, as the probe saw it."""

import ast
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from heal_action.core.memo import memoize
from heal_action.core.records import CommandRun, Span
from heal_action.execute.runner import CannotRunError, Runner
from heal_action.execute.session import Session
from heal_action.project import diffs
from heal_action.project.source import Source

_NOT_FOR_TESTS = re.compile(r"pragma:? *no ?cover|\bTYPE_CHECKING\b|__name__ *== *.__main__|raise NotImplementedError")


class Statement(NamedTuple):
    span: Span
    """The whole of a simple statement, or the header of a block."""
    excluded: bool
    """No test is meant to run it."""


def statements(source: Source, lines: Set[int] | None = None) -> list[Statement]:
    """All, or those on any of these lines."""
    tree = source.transient_tree()
    return sorted(_statements(source, tree.body, lines)) if tree else []


def _statements(source: Source, body: Sequence[ast.stmt], lines: Set[int] | None) -> Iterator[Statement]:
    def is_wanted(first: int, last: int) -> bool:
        return lines is None or not lines.isdisjoint(range(first, last + 1))

    pending: list[tuple[ast.stmt | ast.ExceptHandler, bool]] = [(node, False) for node in body]
    while pending:
        node, excluded = pending.pop()
        if not is_wanted(node.lineno, node.end_lineno or node.lineno):
            continue
        inner = [child for block in ("body", "handlers", "orelse", "finalbody") for child in getattr(node, block, ())]
        inner += [child for case in getattr(node, "cases", ()) for child in case.body]
        excluded = excluded or bool(_NOT_FOR_TESTS.search(source.line(node.lineno)))
        last = max(inner[0].lineno - 1, node.lineno) if inner else node.end_lineno or node.lineno
        if _runs_code(node) and is_wanted(node.lineno, last):
            yield Statement(Span(source.path, node.lineno, last), excluded)
        pending += [(child, excluded) for child in inner]


def _runs_code(node: ast.AST) -> bool:
    if isinstance(node, ast.Expr):
        return not isinstance(node.value, ast.Constant)
    if isinstance(node, ast.AnnAssign):
        return node.value is not None
    return not isinstance(node, ast.Global | ast.Nonlocal | ast.Pass | ast.Try | ast.TryStar)


class Coverage:
    def __init__(self, watched: Mapping[Source, Sequence[Statement]], runs: Sequence[CommandRun]) -> None:
        self._watched = {source.path: (source, found) for source, found in watched.items()}
        tested = [run for run in runs if run.outcomes or run.cached or not run.command.discovered]
        self.conclusive = any(run.reached is not None for run in tested) and all(
            run.ok and not (run.partial or run.cut) and (run.reached is not None or not run.outcomes) for run in runs
        )
        """A failing suite, or one under another tracer, does not show which lines it misses."""
        self._reached = {span for run in runs for span in run.reached or ()}

    def ran(self, source: Source, first: int, last: int) -> bool:
        """Whether every statement on these lines ran. `source` may be a later version than the one watched."""
        if not self.conclusive or source.path not in self._watched:
            return False
        old, found = self._watched[source.path]
        if old is not source:
            hunks = diffs.hunks(old.lines, source.lines)
            first, last = diffs.old_line(hunks, first), diffs.old_line(hunks, last)
        if overlapping := [span for span, _ in found if span.first <= last and first <= span.last]:
            return self._reached.issuperset(overlapping)
        # These lines run no code of their own, so they go by the statement before them, or else by the first.
        nearest = [span for span, _ in found if span.first < first][-1:] or [span for span, _ in found[:1]]
        return bool(self._reached.intersection(nearest))

    def missed(self) -> Iterator[tuple[Source, list[Span]]]:
        """Each group of neighbouring statements that did not run."""
        for source, found in self._watched.values() if self.conclusive else ():
            group: list[Span] = []
            for span, excluded in found:
                ends = excluded or span in self._reached
                if group and (ends or span.first > group[-1].last + 3):
                    yield source, group
                    group = []
                group += [] if ends else [span]
            if group:
                yield source, group

    def percentage(self, paths: Iterable[str]) -> float | None:
        found = (statement for path in paths if path in self._watched for statement in self._watched[path][1])
        ran = [span in self._reached for span, excluded in found if not excluded]
        return round(100 * sum(ran) / len(ran), 1) if ran and self.conclusive else None


def spans(watched: Mapping[Source, Sequence[Statement]]) -> list[Span]:
    return sorted({statement.span for found in watched.values() for statement in found})


def measure(runner: Runner, sources: Iterable[Source]) -> Coverage:
    """Runs the commands, traced. The files on disk must hold `sources`."""
    watched = {source: statements(source) for source in sources}
    try:
        runs = [runner.run(command, watch=spans(watched)) for command in runner.commands if command.repeatable]
    except CannotRunError:
        runs = []
    return Coverage(watched, runs)


@memoize
def before_refactoring(session: Session) -> list[Coverage]:
    """What the tests reached before the run's first refactoring; empty until that is measured."""
    return []
