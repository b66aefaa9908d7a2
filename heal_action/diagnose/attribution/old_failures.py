"""Finds the failing tests that failed before the change too, by running them in a copy of the base commit."""

import ast
import re
from collections.abc import Sequence
from typing import NamedTuple

from heal_action.analysis.import_graph import module_names
from heal_action.core.records import CommandRun, Failure
from heal_action.diagnose.attribution.reruns import Reruns, is_named
from heal_action.execute.fork_server import JobResult
from heal_action.project import diffs
from heal_action.project.git import DIFF
from heal_action.project.project import Project
from heal_action.project.source import Source

_LISTS_PACKAGES = re.compile(r"(^|/)([^/]*\.lock|pylock[^/]*\.toml|(requirements|constraints)([^/]*|/.*)\.txt)$")
_DESCRIBES_PACKAGE = re.compile(r"(^|/)(pyproject\.toml|setup\.(py|cfg)|Pipfile|environment\.ya?ml)$")
_VERSION_BOUND = re.compile(r"(==|>=|~=|<=?|\^)\s*\d")
_SUBMODULE = re.compile(r"^:(160000|\d+ 160000) ", re.MULTILINE)


class Before(NamedTuple):
    old: frozenset[str] = frozenset()
    need_others: frozenset[str] = frozenset()
    """They failed alone, but passed after other tests."""


def before_the_change(reruns: Reruns, tests: Sequence[str]) -> Before:
    project, run = reruns.session.project, reruns.run
    tests = [test for test in tests if is_named(test) and not is_changed(project, test)]
    if not tests or not (base := comparable_base(project)):
        return Before()
    reruns.session.log.doing("diagnose", "before", "Running the failing tests as they were before the change")
    with reruns.in_copy(base) as place:
        alone = place.run(tests)
        red = [test for test in tests if test in alone.failed]
        others = _with_their_files(run, red)
        need_others = frozenset(place.run(others).passed if others != red else ()).intersection(red)
    old = {test for test in red if test not in need_others}
    if different := [test for test in red if test in old and not _is_same(project, run, alone, test, in_base=True)]:
        # They may have failed only because they ran in a copy. If so, a copy with the change fails in that way too.
        with reruns.in_copy() as place:
            control = place.run(different)
        old -= {test for test in different if not _is_same(project, run, control, test, in_base=False)}
    return Before(frozenset(old), need_others)


def in_the_whole_suite(reruns: Reruns, tests: Sequence[str]) -> Before:
    """For tests whose result depends on the others."""
    project = reruns.session.project
    tests = [test for test in tests if not is_changed(project, test)]
    if not tests or not (base := comparable_base(project)):
        return Before()
    with reruns.in_copy(base) as place:
        whole = place.run(None)
    old = frozenset(test for test in tests if _is_same(project, reruns.run, whole, test, in_base=True))
    return Before(old, frozenset(whole.passed).intersection(tests))


def comparable_base(project: Project) -> str:
    """Empty if there is none, or if the change reaches what a copy shares with the original: packages, submodules."""
    if not (project.git and project.git_changes and (base := project.git_changes.base)):
        return ""
    for path in (change.new for change in project.changes if change.new and change.tracked):
        source = project.readable(path) if _DESCRIBES_PACKAGE.search(path) else None
        lines = map(source.line, project.changed_lines(path)) if source else ()
        if _LISTS_PACKAGES.search(path) or any(map(_VERSION_BOUND.search, lines)):
            return ""
    listing = project.git.query(*DIFF, "--ignore-submodules=dirty", "--raw", base, "--")
    return "" if _SUBMODULE.search(listing) else base


def is_changed(project: Project, test: str) -> bool:
    """Whether the change adds or edits the test. A comment or its layout does not count."""
    for path in filter(None, (change.new for change in project.changes)):
        if (names := _names_within(path, test)) is None:
            continue
        if project.scope.staged and path not in project.touched and not project.base_source(path):
            return False  # It is no part of the commit.
        old, new = project.base_source(path), project.readable(path)
        return not (old and new) or _definition(old, names) != _definition(new, names)
    return False


def _names_within(path: str, test: str) -> list[str] | None:
    """The class and function of a test, if it is in this file."""
    file, *names = test.partition("[")[0].split("::")
    if file == path or test.partition("::")[0] == path:
        return names
    modules = module_names(path) if path.endswith(".py") and not names else ()
    module = next((module for module in modules if test.startswith(f"{module}.")), None)
    inner = test[len(module) + 1 :].split(".") if module else []
    return inner if 0 < len(inner) <= 2 else None


def _definition(source: Source, names: Sequence[str]) -> str:
    """The innermost of `names` that the file defines, or else all of it."""
    if not source.is_python or not source.tree:
        return source.text
    node: ast.AST = source.tree
    for name in names:
        members = reversed(getattr(node, "body", ()))
        node = next((member for member in members if getattr(member, "name", "") == name), node)
    return ast.dump(node)


def _with_their_files(run: CommandRun, tests: list[str]) -> list[str]:
    def file(test: str) -> str:
        return test.partition("::")[0] if "::" in test else test.rpartition(".")[0]

    files = set(map(file, tests))
    all_tests = sorted(test for test in {*run.outcomes, *run.unaffected, *run.left} if file(test) in files)
    if len(all_tests) <= len(tests):
        return tests
    return list(dict.fromkeys(file(test) if "::" in test else test for test in all_tests))


def _is_same(project: Project, run: CommandRun, result: JobResult, test: str, *, in_base: bool) -> bool:
    failure, there = run.failures.get(test, Failure("", "")), result.tests.get(test)
    if not there or there.outcome != "failed" or there.exception not in ("", failure.exception):
        return False
    if not (place := failure.place) or not there.path:
        return True
    line = place.line
    if in_base and (old := project.base_source(place.path)) and (new := project.readable(place.path)):
        line = diffs.old_line(diffs.hunks(old.lines, new.lines), line)
    return (there.path, there.line) == (place.path, line)
