"""Finds the changed lines behind failing tests: those that the tests run, and without which they pass."""

import ast
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from heal_action.analysis.syntax_tree import enclosing
from heal_action.diagnose.attribution.reruns import Place, Reruns
from heal_action.execute.fork_server import JobResult, Lines
from heal_action.project import diffs
from heal_action.project.project import Project, is_test
from heal_action.project.source import Source, parse

MAX_FILES = 50
MAX_REVERTS = 12
MAX_LINES_SHOWN = 6


class Origin(NamedTuple):
    path: str
    line: int
    diff: str
    proved: bool
    """The tests pass without it. Otherwise it is only the one changed place that they can depend on."""
    last_line: int = 0


class _Part(NamedTuple):
    """Of the change."""

    old: Source
    new: Source
    hunk: diffs.Hunk

    @property
    def lines(self) -> range:
        """A deletion counts as the lines on both sides of it."""
        start, end = self.hunk.new_start, self.hunk.new_end
        return range(start + 1, end + 1) if end > start else range(max(start, 1), start + 2)

    def ran(self, lines: Lines) -> list[int]:
        return sorted(lines.get(self.new.path, set()).intersection(self.lines))

    @property
    def reverted(self) -> str:
        old, new, hunk = self.old.lines, self.new.lines, self.hunk
        return "".join([*new[: hunk.new_start], *old[hunk.old_start : hunk.old_end], *new[hunk.new_end :]])

    def origin(self, ran: Sequence[int] = (), *, proved: bool) -> Origin:
        hunk = self.hunk
        removed = [f"-{self.old.line(at + 1)}"[:200] for at in range(hunk.old_start, hunk.old_end)]
        added = range(hunk.new_start + 1, hunk.new_end + 1)
        line = max(min(hunk.new_start + 1, len(self.new.lines)), 1)
        if len(added) > MAX_LINES_SHOWN and ran:
            line, removed = ran[0], []
        shown = [f"+{self.new.line(at)}"[:200] for at in added if at >= line]
        diff = "\n".join(removed[:MAX_LINES_SHOWN] + shown[:MAX_LINES_SHOWN])
        return Origin(self.new.path, line, diff, proved, hunk.new_end)


def of_tests(reruns: Reruns, tests: Sequence[str]) -> dict[str, Origin]:
    """Tests with one cause get equal origins. Those whose cause is not clear get none."""
    project = reruns.session.project
    parts = list(_parts(project))
    if len(parts) == len(_changed_paths(project)) == 1 and parts[0].old.exists:
        return dict.fromkeys(tests, parts[0].origin(proved=False))
    parts = [part for part in parts if part.new.is_python]
    if not (parts and tests and reruns.seconds_left):
        return {}
    reruns.session.log.doing("diagnose", "origin", "Looking for the changed line behind the failures")
    with reruns.in_place("imported") as place:
        traced = place.run(tests, trace=True)
        failing = [test for test in tests if test in traced.failed]
        cures = _cures(place, parts, failing, traced)
    found = {test: _origin(part, traced.lines.get(test, {}), proved=True) for test, part in cures.items()}
    for test in (test for test in failing if test not in found):
        lines = traced.lines.get(test, {})
        reached = [part for part in parts if part.ran(lines)]
        # A test that runs into several faults passes without none of them alone.
        culprits = [other for other, part in cures.items() if part in reached]
        if len({cures[other] for other in culprits}) > 1:
            found[test] = found[culprits[0]]
        elif len(reached) == 1:
            found[test] = _origin(reached[0], lines, proved=False)
    return found


def _cures(place: Place, parts: Sequence[_Part], failing: Sequence[str], traced: JobResult) -> Mapping[str, _Part]:
    """For each test, a part without which it passes. Those that most tests ran are tried first."""
    runs = Counter(part for test in failing for part in parts if part.ran(traced.lines.get(test, {})))
    loaded = {path for lines in traced.lines.values() for path in lines}
    likeliest = sorted((part for part in parts if part.new.path in loaded), key=lambda part: -runs[part])
    cures: dict[str, _Part] = {}
    for part in [part for part in likeliest if part.old.exists and parse(part.reverted)][:MAX_REVERTS]:
        left = [test for test in failing if test not in cures]
        passed = place.run(left, {part.new.path: part.reverted}).passed
        cures |= {test: part for test in left if test in passed}
    return cures


def _origin(part: _Part, lines: Lines, *, proved: bool) -> Origin:
    """A long stretch of new code may hold several faults, so there it is the last new function that the test ran."""
    functions = (
        node
        for line in reversed(part.ran(lines))
        for node in enclosing(part.new, line)
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.lineno in part.lines
    )
    function = next(functions, None)
    return part.origin([function.lineno] if function else (), proved=proved)


def _changed_paths(project: Project) -> list[str]:
    touched = set(project.touched)
    return [path for change in project.changes for path in change.paths if change.tracked or path in touched]


def _parts(project: Project) -> Iterator[_Part]:
    for path in [path for path in _changed_paths(project) if not is_test(path)][:MAX_FILES]:
        if not (new := project.readable(path)):
            continue
        old = project.base_source(path) or Source(path, None)
        for hunk in diffs.hunks(old.lines, new.lines):
            whole = _Part(old, new, hunk)
            # Neighbouring lines that were each rewritten may each hold a fault.
            size = hunk.new_end - hunk.new_start
            steps = range(size) if 1 < size == hunk.old_end - hunk.old_start <= MAX_LINES_SHOWN else ()
            for step in steps:
                was, now = hunk.old_start + step, hunk.new_start + step
                yield _Part(old, new, diffs.Hunk(was, was + 1, now, now + 1))
            yield whole
