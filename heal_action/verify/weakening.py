"""Reads the author's change as the guards read a repair, and finds where it makes the project's checks say less.

A person may have a reason, so these findings are advice.
"""

import ast
import re
from collections import Counter
from collections.abc import Iterator

from heal_action.analysis.syntax_tree import Function, enclosing, named_functions
from heal_action.core.records import Finding, Severity
from heal_action.execute.session import Session
from heal_action.project import diffs
from heal_action.project.project import Project, is_test
from heal_action.project.source import Source
from heal_action.verify.guards import configuration, facts, handlers, suppressions

SOURCE = "weakening"
MAX_FILES = 500

Weakening = tuple[int, str]
"""A line, and what was done there."""


def findings(session: Session) -> Iterator[Finding]:
    """Of the files as the author left them."""
    project = session.project
    pairs = [] if project.scope.everything else list(_versions(project))
    tests_now = Counter(node.name for _, new in pairs for node in _tests(new).values())
    tests_now -= Counter(node.name for old, new in pairs for name, node in _tests(old).items() if name in _tests(new))
    for old, new in pairs:
        found = [*_silenced(old, new), *_swallowed(old, new), *_of_tests(old, new, tests_now)]
        if configuration.changes_checks(old, new):
            found.append((0, "the settings of a checker or test runner were changed"))
        yield from (Finding(SOURCE, "weakened", text, Severity.LOW, "lint", new.path, line) for line, text in found)


def _versions(project: Project) -> Iterator[tuple[Source, Source]]:
    for change in project.changes[:MAX_FILES]:
        path = change.new or change.old or ""
        old, is_readable = project.base_source(path) if change.old else None, project.readable(path)
        if (is_readable or not change.new) and not project.excludes(path):
            yield old or Source(path, None), project.original(path) if change.new else Source(path, None)


def _silenced(old: Source, new: Source) -> Iterator[Weakening]:
    """What only moved is not new."""
    if not new.is_python or not (added := suppressions.silencers(old.text, new.text, in_tests=is_test(new.path))):
        return
    for hunk in diffs.hunks(old.lines, new.lines):
        before = "".join(old.lines[hunk.old_start : hunk.old_end])
        for line in range(hunk.new_start + 1, hunk.new_end + 1):
            names = suppressions.silencers(before, new.line(line), in_tests=is_test(new.path))
            if name := next((name for name in names if name in added), None):
                inside = [each.name for each in enclosing(new, line) if isinstance(each, Function | ast.ClassDef)]
                yield line, f"{name} was added" + (f" to `{inside[-1]}`" if inside else "")


def _swallowed(old: Source, new: Source) -> Iterator[Weakening]:
    if not new.is_python or not new.tree or (old.exists and not old.tree):
        return
    had = Counter(old.line(line).strip() for line in handlers.blind_lines(old.tree)) if old.tree else Counter()
    lines, changed = handlers.blind_lines(new.tree), diffs.changed_lines(old, new)
    extra = Counter(new.line(line).strip() for line in lines) - had
    for line in (line for line in lines if line in changed and new.line(line).strip() in extra):
        yield line, f"`{new.line(line).strip()[:80]}` swallows errors"


def _tests(source: Source) -> dict[str, Function]:
    tree = source.tree if source.is_python and is_test(source.path) else None
    return {name: node for name, node in named_functions(tree) if node.name.startswith("test")} if tree else {}


def _of_tests(old: Source, new: Source, arrived: Counter[str]) -> Iterator[Weakening]:
    """`arrived` are the names of the tests that the change puts in a new place."""
    if new.exists and not new.tree:
        return
    before, after = _tests(old), _tests(new)
    fresh = [_checks(node) for name, node in after.items() if name not in before]
    for name, node in before.items():
        if name in after:
            had, has = _checks(node), _checks(after[name])
            if lost := had - has:
                what = "has fewer assertions" if facts.ASSERTION in lost else "checks something else than before"
                yield after[name].lineno, f"the test `{name}` {what}"
        elif not arrived[node.name] and not any(_checks(node) <= other for other in fresh):
            yield 0, f"the test `{name}` was deleted"


def _checks(test: Function) -> Counter[str]:
    """Its assertions, with what they expect and how they compare. A name may change with the code."""
    said = facts.of(test)
    found = Counter(each.text for each in said if each.role in ("fixed", "method"))
    # An `or`, an early `return` or a tolerance lets more pass, so their absence is a check.
    loose = Counter(each.text for each in said if each.text in ("Or", "Return", "ExceptHandler"))
    loose["approx"] = len(re.findall(r"\bapprox\(", ast.unparse(test)))
    kept = {text: count for text, count in found.items() if text not in loose and text not in ("If", "For", "While")}
    return Counter(kept) + Counter(
        {f"no {text}": 1 for text in ("Or", "Return", "ExceptHandler", "approx") if not loose[text]}
    )
