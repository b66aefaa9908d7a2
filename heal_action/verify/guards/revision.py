"""One file before and after a candidate, with what several guards need to know about the difference."""

import ast
import re
from copy import copy
from dataclasses import dataclass
from functools import cached_property

from heal_action.analysis.syntax_tree import line_range
from heal_action.core.kinds import Kind
from heal_action.core.records import Trait
from heal_action.execute.session import Session
from heal_action.project import diffs
from heal_action.project.generated import generator_of, is_generated
from heal_action.project.project import is_test
from heal_action.project.source import Source
from heal_action.verify.trial import Candidate

_OTHER_TESTS = re.compile(
    r"(^|/)(__snapshots__|__tests__|snapshots|cassettes|goldens?|test[_-]?data)/(?!.*\.py$)|(^|/)snap_test_[^/]*$"
    r"|\.(snap|ambr|golden|expected|feature|bats)$|\.(approved|expected|golden|test|spec)\.\w+$|_(test\.go|spec\.rb)$"
)


@dataclass(frozen=True, eq=False)
class Revision:
    session: Session
    candidate: Candidate
    before: Source
    after: Source

    @property
    def path(self) -> str:
        return self.before.path

    @cached_property
    def real_paths(self) -> dict[str, str | None]:
        """Where a write to its old or new path would land; None outside the project."""
        project = self.session.project
        return {path: project.relative((project.root / path).resolve()) for path in (self.path, self.after.path)}

    @cached_property
    def names(self) -> list[str]:
        return list(dict.fromkeys(filter(None, [*self.real_paths, *self.real_paths.values()])))

    @cached_property
    def is_regenerated(self) -> bool:
        """A generator wrote one of its own outputs. It is a configured one, a declared one, or a hook."""
        kind, settings = self.candidate.finding.kind, self.session.settings
        is_declared = kind is Kind.STALE_OUTPUT or (kind is Kind.FAILED_HOOK and is_generated(self.before, settings))
        return Trait.GENERATOR in self.candidate.traits and (is_declared or bool(generator_of(self.path, settings)))

    @cached_property
    def in_tests(self) -> bool:
        """A test in any language, or data that tests compare with."""
        return any(is_test(name) or _OTHER_TESTS.search(name) for name in self.names)

    @cached_property
    def keeps_meaning(self) -> bool:
        """It is exactly the fix that the checker itself calls safe, so no tree need be read."""
        finding = self.candidate.finding
        return finding.fix_is_safe and self.candidate.repair.edits == finding.fix

    @cached_property
    def hunks(self) -> list[diffs.Hunk]:
        return diffs.hunks(self.before.lines, self.after.lines)

    @cached_property
    def texts(self) -> list[tuple[str, str]]:
        """The old and the new lines of each hunk."""
        old, new = self.before.lines, self.after.lines
        return [("".join(old[a:b]), "".join(new[c:d])) for a, b, c, d in self.hunks]

    @cached_property
    def removed(self) -> str:
        return "\n".join(old for old, _ in self.texts)

    @cached_property
    def added(self) -> str:
        return "\n".join(new for _, new in self.texts)

    @cached_property
    def restores(self) -> bool:
        """It only takes back part of the author's change, so what it writes is the author's own code."""
        base = None if self.in_tests else self.session.project.base_source(self.path)
        if not base:
            return False
        had, old, new = ([line.strip() for line in source.lines] for source in (base, self.before, self.after))
        found, written = diffs.hunks(old, new), _new_lines(old, new)
        removed = {index for hunk in found for index in range(hunk.old_start, hunk.old_end) if old[index]}
        return bool(removed or written) and removed <= _new_lines(had, old) and not written & _new_lines(had, new)

    @cached_property
    def trees(self) -> tuple[ast.Module, ast.Module] | None:
        """The top-level statements that differ, before and after. None unless both versions parse as Python.

        Outside tests, a class holds only the members that differ.
        """
        if not self.before.is_python or not (old := self.before.tree) or not (new := self.after.tree):
            return None
        was, now = self._differing(old.body, new.body)
        return ast.Module(was, []), ast.Module(now, [])

    def _differing(self, old: list[ast.stmt], new: list[ast.stmt]) -> tuple[list[ast.stmt], list[ast.stmt]]:
        found = diffs.hunks(_statement_texts(self.before, old), _statement_texts(self.after, new))
        was = [node for hunk in found for node in old[hunk.old_start : hunk.old_end]]
        now = [node for hunk in found for node in new[hunk.new_start : hunk.new_end]]
        match was, now:
            case [ast.ClassDef() as first], [ast.ClassDef() as second] if first.name == second.name:
                if not self.in_tests:
                    first, second = copy(first), copy(second)
                    first.body, second.body = self._differing(first.body, second.body)
                    return [first], [second]
        return was, now

    def finding_mentions(self, name: str) -> bool:
        finding = self.candidate.finding
        return name in re.findall(r"\w+", f"{finding.name} {finding.message}")


def _new_lines(old: list[str], new: list[str]) -> set[int]:
    return {index for hunk in diffs.hunks(old, new) for index in range(hunk.new_start, hunk.new_end) if new[index]}


def _statement_texts(source: Source, body: list[ast.stmt]) -> list[str]:
    return ["".join(source.lines[line_range(node).start - 1 : node.end_lineno]) for node in body]
