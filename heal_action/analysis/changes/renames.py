"""Infers what took the place of a lost name. Definitions and updated uses are the evidence; spelling counts little."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

from heal_action.analysis.changes.contrasts import is_negated, names_contrast, reorders
from heal_action.analysis.changes.records import (
    LostName,
    Moved,
    Namespace,
    ParameterRenamed,
    Renamed,
    Replaced,
    module_namespace,
)
from heal_action.analysis.codebase import Codebase
from heal_action.analysis.inference import assigned
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.spelling import distance, words
from heal_action.analysis.syntax_tree import Function
from heal_action.core.evidence import Confidence
from heal_action.core.memo import memoize
from heal_action.project import diffs
from heal_action.project.source import Source

SURE, LIKELY, POSSIBLE = 3.0, 2.5, 1.5
"""In points of evidence."""
MIN_DISTINCTIVE_TOKENS = 12
MIN_LONG_TOKENS = 40
MAX_TOKENS = 1500
MAX_CANDIDATES = 200
_NEARLY_THE_SAME = "its definition is nearly the same"
_TOKEN = re.compile(r"\w+|\S")


class _Candidate(NamedTuple):
    points: float
    clues: list[str]
    name: str
    home: Namespace


class RenameDetector:
    """For one state of the tree."""

    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase

    @cached_property
    def changed_files(self) -> list[tuple[Source | None, Source | None]]:
        """The Python files that changed, before and now."""
        before, now = self._codebase.before.read, self._codebase.now.read
        changes = (change for change in self._codebase.project.changes if change.paths[0].endswith(".py"))
        return [(before(each.old) if each.old else None, now(each.new) if each.new else None) for each in changes]

    def replacement(self, lost: LostName) -> Replaced | None:
        added = list(self._new_names(lost))
        same_name = [(name, home) for name, home in added if name == lost.name]
        scored = (self._score(lost, name, home) for name, home in same_name or added[:MAX_CANDIDATES])
        candidates = sorted(scored, key=lambda candidate: -candidate.points)
        if not candidates or candidates[0].points < POSSIBLE:
            return None
        _, clues, name, home = candidates[0]
        confidence = _confidence(candidates)
        before, after = _tokens(lost.old, lost.name), _tokens(home, name)
        if reorders(lost.nodes[-1], home.declared[name][-1]):
            confidence = Confidence.GUESS
        if name != lost.name and (before != after or not before):
            if names_contrast(lost.name, name) or is_negated(before, after):
                return None
            if _NEARLY_THE_SAME not in clues and self._is_split(lost.name, [other.name for other in candidates]):
                confidence = Confidence.GUESS
        are_parameters = lost.is_parameter and isinstance(home.declared[name][0], ast.arg)
        kind = Moved if home != lost.new else ParameterRenamed if are_parameters else Renamed
        return kind(lost.name, lost.old, lost.new, name, home, confidence, ", ".join(clues), before == after)

    def _is_split(self, old: str, candidates: list[str]) -> bool:
        """`name` became `first_name` and `last_name`, and the author has not always chosen the best one."""
        similar = [name for name in candidates if _are_similar(old, name)]
        return len(similar) > 1 and candidates[0] in similar and set(self._substitutes(old)) != {candidates[0]}

    def _new_names(self, lost: LostName) -> Iterator[tuple[str, Namespace]]:
        if lost.new:
            names = [name for name in lost.new.declared if name not in lost.old.declared and name != "*"]
            for name in names:
                is_import = all(isinstance(node, ast.alias) for node in lost.new.declared[name])
                if is_import == lost.is_import or self._substitutes(lost.name)[name]:
                    yield name, lost.new
        if not lost.is_global or lost.is_import:
            return
        for old, new in self.changed_files:
            if new and not (lost.new and new.path == lost.new.source.path):
                had, home = module_namespace(old).declared if old else {}, module_namespace(new)
                for name, nodes in home.declared.items():
                    was_defined = any(not isinstance(node, ast.alias) for node in had.get(name, ()))
                    if not was_defined and not isinstance(nodes[-1], ast.alias):
                        yield name, home

    def _score(self, lost: LostName, name: str, home: Namespace) -> _Candidate:
        clues = dict(_similarities(lost, name, home))
        if name == lost.name:
            clues["it has the same name"] = 2.5
        elif self._substitutes(lost.name)[name]:
            clues["the change already uses it in place of the old name"] = 2
        elif home != lost.new and sum(clues.values()) < SURE:
            return _Candidate(0, [], name, home)
        if home == lost.new:
            was, now = _position(lost.old, lost.name, home), _position(home, name, lost.old)
            if was[0] == now[0]:
                clues["it is defined in the same place"] = 1 if was == now else 0.5
        if _are_similar(lost.name, name):
            clues["the names are similar"] = 0.5
        return _Candidate(sum(clues.values()), list(clues), name, home)

    @memoize
    def _substitutes(self, name: str) -> Counter[str]:
        """What the author put in place of a name, on lines that are otherwise as they were."""
        files = ((old, new) for old, new in self.changed_files if old and new and name in old.text)
        return Counter(word for old, new in files for word in _replacements(old, new, self._hunks(old, new), name))

    @memoize
    def _hunks(self, old: Source, new: Source) -> list[diffs.Hunk]:
        return diffs.hunks(old.lines, new.lines)


def _confidence(candidates: list[_Candidate]) -> Confidence:
    points = candidates[0].points
    lead = points - (candidates[1].points if candidates[1:] else 0)
    if points >= SURE and lead >= 1:
        return Confidence.SURE
    return Confidence.LIKELY if points >= LIKELY and lead > 0 else Confidence.GUESS


def _replacements(old: Source, new: Source, hunks: list[diffs.Hunk], name: str) -> Iterator[str]:
    defines = re.compile(rf"\s*(?:(?:async )?def |class |(?:self\.)?{re.escape(name)}\s*(?::|=[^=]))")
    for hunk in hunks:
        for line in old.lines[hunk.old_start : hunk.old_end]:
            before = _TOKEN.findall(line) if name in line and not defines.match(line) else []
            for other in new.lines[hunk.new_start : hunk.new_end] if name in before and len(before) > 1 else ():
                after = _TOKEN.findall(other)
                swaps = {pair for pair in zip(before, after, strict=False) if pair[0] != pair[1]}
                if len(before) == len(after) and len(swaps) <= (1 if len(before) < 7 else 2):
                    yield from (now for was, now in swaps if was == name)


def _similarities(lost: LostName, name: str, home: Namespace) -> Iterator[tuple[str, float]]:
    was, now = lost.nodes[0], home.declared[name][0]
    if isinstance(was, ast.arg) and isinstance(now, ast.arg):
        yield "it is a parameter too", 1
        if not scopes_of(home.source).reads(home.scope, name):
            yield "nothing reads it yet", 0.5
        return
    before, after = _tokens(lost.old, lost.name), _tokens(home, name)
    if type(was) is not type(now) or not before or not after:
        return
    if before == after:
        yield "its definition is the same", 3 if len(before) >= MIN_DISTINCTIVE_TOKENS else 2
    elif isinstance(was, ast.ClassDef | Function) and len(before) >= MIN_DISTINCTIVE_TOKENS:
        matcher = SequenceMatcher(None, before, after, autojunk=False)
        if matcher.quick_ratio() < 0.4:
            return
        kept = sum(block.size for block in matcher.get_matching_blocks())
        if matcher.ratio() >= 0.75 and len(before) >= MIN_LONG_TOKENS:
            yield _NEARLY_THE_SAME, 2
        elif kept == len(before) and matcher.ratio() >= 0.6:
            yield "its definition only adds to the old one", 1.5
        elif matcher.ratio() >= 0.7:
            yield "its definition is similar", 1


@memoize
def _tokens(namespace: Namespace, name: str) -> list[str]:
    """A definition without its name, layout, comments and docstrings."""
    node = namespace.declared[name][0]
    if isinstance(node, ast.ClassDef | Function):
        text = re.sub(r'(?s)""".*?"""', "", ast.unparse(node))
    elif isinstance(node, ast.alias):
        text = node.name if node.asname else ""
    else:
        statement = scopes_of(namespace.source).parents[node]
        otherwise = getattr(statement, "iter", None) or getattr(statement, "annotation", None)
        value = assigned(namespace.source, node) or otherwise
        text = ast.unparse(value) if value else ""
    return ["" if token == name else token for token in _TOKEN.findall(text)[:MAX_TOKENS]]


def _position(namespace: Namespace, name: str, other: Namespace) -> tuple[str, int]:
    """The nearest name above it that both versions have, and how many others come between."""
    names = list(namespace.declared)
    above = list(reversed(names[: names.index(name)]))
    anchor = next((earlier for earlier in above if earlier in other.declared), "")
    between = above[: above.index(anchor)] if anchor else above
    return anchor, sum(not isinstance(namespace.declared[earlier][0], ast.alias) for earlier in between)


def _are_similar(old: str, new: str) -> bool:
    if re.sub(r"\d", "", old) == re.sub(r"\d", "", new):
        return False
    before, after = set(words(old)), set(words(new))
    return before <= after or after <= before or bool(distance(old, new)) or old in new
