"""Finds what took the place of a lost name. Likeness ranks the candidates; `continuity` says how sure the best is."""

import ast
import re
from difflib import SequenceMatcher
from typing import NamedTuple

from heal_action.analysis.changes import shapes
from heal_action.analysis.changes.continuity import Continuity
from heal_action.analysis.changes.contrasts import is_negated, names_contrast
from heal_action.analysis.changes.diff_index import DiffIndex, NewName
from heal_action.analysis.changes.records import LostName, Moved, Namespace, ParameterRenamed, Renamed, Replaced
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.spelling import distance, words
from heal_action.analysis.syntax_tree import Function
from heal_action.core.evidence import Basis, Confidence, Evidence

POSSIBLE, DISTINCTIVE = 1.5, 3.0
"""In points of likeness."""
MIN_DISTINCTIVE_TOKENS = 14
MIN_LONG_TOKENS = 50
MAX_TOKENS = 1500
MAX_CANDIDATES = 20
"""Of more new names than this, only those that a table points to are compared."""
_NEARLY = "its definition is nearly the same"


class _Candidate(NamedTuple):
    points: float
    clues: list[str]
    name: str
    home: Namespace
    evidence: Evidence
    is_identical: bool

    @property
    def is_firm(self) -> bool:
        return self.evidence.confidence is not Confidence.GUESS


class RenameDetector:
    def __init__(self, index: DiffIndex) -> None:
        self._index, self._continuity = index, Continuity(index)

    def replacement(self, lost: LostName) -> Replaced | None:
        scored = (self._score(lost, name, home) for name, home in self._new_names(lost))
        possible = (candidate for candidate in scored if candidate.is_firm or candidate.points >= POSSIBLE)
        candidates = sorted(possible, key=lambda candidate: (not candidate.is_firm, -candidate.points))
        if not candidates:
            return None
        best, *others = candidates
        name, home = best.name, best.home
        before, after = shapes.anonymous(lost.old, lost.name), shapes.anonymous(home, name)
        if not best.is_firm and (names_contrast(lost.name, name) or is_negated(before, after)):
            return None
        rival = next((other.name for other in others if self._competes(lost, best, other)), None)
        evidence = best.evidence.with_doubt(f"`{rival}` may be meant instead", when=rival)
        are_parameters = lost.is_parameter and isinstance(home.declared[name][0], ast.arg)
        kind = Moved if home != lost.new else ParameterRenamed if are_parameters else Renamed
        return kind(lost.name, lost.old, lost.new, name, home, evidence, ", ".join(best.clues), before == after)

    def _competes(self, lost: LostName, best: _Candidate, other: _Candidate) -> bool:
        if other.is_firm:
            substitutes = self._index.substitutes(lost)
            return other.name in substitutes or best.name not in substitutes
        # `name` became `first_name` and `last_name`, and each use needs its own choice.
        is_split = _are_similar(lost.name, best.name) and _are_similar(lost.name, other.name)
        return is_split and not best.is_identical

    def _new_names(self, lost: LostName) -> list[NewName]:
        index = self._index
        tables = [index.added_to(lost.old, lost.new)] if lost.new else []
        tables += [index.added_globals] if lost.is_global and not lost.is_import else []
        if same_name := [entry for table in tables for entry in table.by_name.get(lost.name, ())]:
            return same_name[:MAX_CANDIDATES]
        if not any(table.all for table in tables):
            return []
        substitutes, found = index.substitutes(lost), []
        for table in tables:
            found += [entry for name in sorted(substitutes) for entry in table.by_name.get(name, ())]
            found += table.by_shape.get(shapes.anonymous(lost.old, lost.name), [])[:MAX_CANDIDATES]
        if lost.is_global and not lost.is_import and len(index.added_globals.all) <= MAX_CANDIDATES:
            found += index.added_globals.all
        if lost.new:
            position = index.positions(lost.old, lost.new)[lost.name]
            in_its_place = tables[0].by_name.get(index.by_position(lost.new, lost.old).get(position, ""), [])
            found += tables[0].all if len(tables[0].all) <= MAX_CANDIDATES else in_its_place
        return [
            (name, home)
            for name, home in dict.fromkeys(found)
            if name in substitutes or all(isinstance(node, ast.alias) for node in home.declared[name]) == lost.is_import
        ]

    def _score(self, lost: LostName, name: str, home: Namespace) -> _Candidate:
        is_same = self._continuity.is_same(lost, name, home)
        evidence, clues = self._continuity.of_name(lost, name, home), _similarities(lost, name, home, is_same=is_same)
        if name == lost.name:
            clues["it has the same name"] = 2.5
        elif name in self._index.substitutes(lost):
            clues["the change already uses it in place of the old name"] = 2
        elif home != lost.new and evidence.basis is Basis.RESEMBLANCE and _NEARLY not in clues:
            return _Candidate(0, [], name, home, evidence, is_same)
        if home == lost.new:
            was = self._index.positions(lost.old, home)[lost.name]
            now = self._index.positions(home, lost.old).get(name, ("", -1))
            if was[0] == now[0]:
                clues["it is defined in the same place"] = 1 if was == now else 0.5
        if _are_similar(lost.name, name):
            clues["the names are similar"] = 0.5
        return _Candidate(sum(clues.values()), list(clues), name, home, evidence, is_same)


def _similarities(lost: LostName, name: str, home: Namespace, *, is_same: bool) -> dict[str, float]:
    was, now = lost.nodes[0], home.declared[name][0]
    if isinstance(was, ast.arg) and isinstance(now, ast.arg):
        clues = {"its function is otherwise the same" if is_same else "it is a parameter too": 1.0}
        return clues if scopes_of(home.source).reads(home.scope, name) else clues | {"nothing reads it yet": 0.5}
    before, after = shapes.anonymous(lost.old, lost.name)[:MAX_TOKENS], shapes.anonymous(home, name)[:MAX_TOKENS]
    if is_same:
        return {"its definition is the same": DISTINCTIVE if len(before) >= MIN_DISTINCTIVE_TOKENS else 2}
    if type(was) is not type(now) or not isinstance(was, ast.ClassDef | Function) or shapes.is_trivial(*lost.key):
        return {}
    matcher = SequenceMatcher(None, _content(before), _content(after), autojunk=False)
    if matcher.quick_ratio() < 0.4:
        return {}
    if matcher.ratio() >= 0.75 and len(before) >= MIN_LONG_TOKENS:
        return {_NEARLY: 2}
    if sum(block.size for block in matcher.get_matching_blocks()) == len(_content(before)) and matcher.ratio() >= 0.6:
        return {"its definition only adds to the old one": 1.5}
    return {"its definition is similar": 1} if matcher.ratio() >= 0.7 else {}


def _content(shape: shapes.Shape) -> list[shapes.Token]:
    return [token for token in shape if token[0] != "end"]


def _are_similar(old: str, new: str) -> bool:
    if re.sub(r"\d", "", old) == re.sub(r"\d", "", new):
        return False
    before, after = set(words(old)), set(words(new))
    return before <= after or after <= before or bool(distance(old, new)) or old in new
