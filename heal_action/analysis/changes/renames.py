"""What became of a name that the change removed. The diff decides; spelling counts for little."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from typing import NamedTuple

from heal_action.analysis.changes.removals import Removal, Side, definitions, lost, module_side, namesakes
from heal_action.analysis.changes.replacements import is_turned_round, names_contrast, reorders
from heal_action.analysis.inference import assigned
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.spelling import distance, words
from heal_action.analysis.symbols import States
from heal_action.analysis.syntax_tree import Function
from heal_action.core.records import Confidence
from heal_action.project import diffs
from heal_action.project.source import Source

SURE, LIKELY, POSSIBLE = 3.0, 2.5, 1.5
"""In points of evidence."""
TELLING_TOKENS = 12
LONG_TOKENS = 40
MOST_TOKENS = 1500
MOST_RIVALS = 200
_NEARLY_THE_SAME = "its definition is nearly the same"
_TOKEN = re.compile(r"\w+|\S")


class Successor(NamedTuple):
    name: str
    home: Side
    confidence: Confidence
    reason: str
    is_identical: bool

    @property
    def nodes(self) -> list[ast.AST]:
        return self.home.declared[self.name]


class RenameDetector:
    """For one state of the tree."""

    def __init__(self, states: States) -> None:
        self._states = states
        self._known: dict[Removal, Successor | None] = {}
        self._votes: dict[str, Counter[str]] = {}

    @cached_property
    def _versions(self) -> list[tuple[Source | None, Source | None]]:
        """Each changed file, before and now."""
        states, found = self._states, []
        for change in states.project.changes:
            if change.paths[0].endswith(".py"):
                old = states.before.read(change.old) if change.old else None
                found.append((old, states.project.readable(change.new) if change.new else None))
        return found

    def pairs(self, old: Side, new: Side) -> Iterator[tuple[Side, Side]]:
        """Two versions of a scope, then of each class and function in it, renamed or not."""
        yield old, new
        if isinstance(old.scope, Function):
            return
        inner = list(namesakes(old, new))
        for removal in lost(old, new):
            heir = self.of(removal) if isinstance(removal.nodes[-1], ast.ClassDef | Function) else None
            if heir and heir.confidence is not Confidence.GUESS:
                inner += filter(None, [definitions(old, removal.nodes[-1], heir.home, heir.nodes[-1])])
        for pair in inner:
            yield from self.pairs(*pair)

    def removals(self, name: str = "") -> Iterator[Removal]:
        """Everywhere that the change removed this name; with none, all that it removed."""
        whole = re.compile(rf"\b{re.escape(name)}\b")
        for old, new in self._versions:
            if old and name in old.text and whole.search(old.text) and (new is None or new.tree):
                sides = self.pairs(module_side(old), module_side(new)) if new else [(module_side(old), None)]
                yield from (each for pair in sides for each in lost(*pair) if name in (each.name, ""))

    def of(self, removal: Removal) -> Successor | None:
        if removal not in self._known:
            self._known[removal] = self._best(removal)
        return self._known[removal]

    def _best(self, removal: Removal) -> Successor | None:
        rivals = list(self._newcomers(removal))
        namesake = [each for each in rivals if each[0] == removal.name]
        scored = [(*self._score(removal, name, home), name, home) for name, home in namesake or rivals[:MOST_RIVALS]]
        scored.sort(key=lambda each: -each[0])
        if not scored or scored[0][0] < POSSIBLE:
            return None
        points, clues, name, home = scored[0]
        lead = points - (scored[1][0] if scored[1:] else 0)
        sure = Confidence.SURE if points >= SURE and lead >= 1 else Confidence.GUESS
        sure = Confidence.LIKELY if sure is Confidence.GUESS and points >= LIKELY and lead > 0 else sure
        before, after = _tokens(removal.old, removal.name), _tokens(home, name)
        if reorders(removal.nodes[-1], home.declared[name][-1]):
            sure = Confidence.GUESS
        if name != removal.name and (before != after or not before):
            if names_contrast(removal.name, name) or is_turned_round(before, after):
                return None
            if _NEARLY_THE_SAME not in clues and self._is_split(removal.name, [each[2] for each in scored]):
                sure = Confidence.GUESS
        return Successor(name, home, sure, ", ".join(clues), before == after)

    def _is_split(self, old: str, newcomers: list[str]) -> bool:
        """`name` became `first_name` and `last_name`, and the author has not always put the leader in its place."""
        akin = [each for each in newcomers if _are_akin(old, each)]
        return len(akin) > 1 and newcomers[0] in akin and set(self._votes_for(old)) != {newcomers[0]}

    def _newcomers(self, removal: Removal) -> Iterator[tuple[str, Side]]:
        if removal.new:
            names = [name for name in removal.new.declared if name not in removal.old.declared and name != "*"]
            for name in names:
                is_import = all(isinstance(node, ast.alias) for node in removal.new.declared[name])
                if is_import == removal.is_import or self._votes_for(removal.name)[name]:
                    yield name, removal.new
        if not removal.is_global or removal.is_import:
            return
        for old, new in self._versions:
            if new and not (removal.new and new.path == removal.new.source.path):
                had, home = module_side(old).declared if old else {}, module_side(new)
                for name, nodes in home.declared.items():
                    was_defined = any(not isinstance(node, ast.alias) for node in had.get(name, ()))
                    if not was_defined and not isinstance(nodes[-1], ast.alias):
                        yield name, home

    def _score(self, removal: Removal, name: str, home: Side) -> tuple[float, list[str]]:
        clues = dict(_likeness(removal, name, home))
        if name == removal.name:
            clues["it has the same name"] = 2.5
        elif self._votes_for(removal.name)[name]:
            clues["the change itself puts it in the old name's place"] = 2
        elif home is not removal.new and sum(clues.values()) < SURE:
            return 0, []
        if home is removal.new:
            was, now = _place(removal.old, removal.name, home), _place(home, name, removal.old)
            if was[0] == now[0]:
                clues["it stands where that stood"] = 1 if was == now else 0.5
        if _are_akin(removal.name, name):
            clues["the names are alike"] = 0.5
        return sum(clues.values()), list(clues)

    def _votes_for(self, name: str) -> Counter[str]:
        """What the author put in place of a name, on lines that are otherwise as they were."""
        if name not in self._votes:
            self._votes[name] = Counter(
                replacement
                for old, new in self._versions
                if old and new and name in old.text
                for replacement in _replacements(old, new, name)
            )
        return self._votes[name]


def _replacements(old: Source, new: Source, name: str) -> Iterator[str]:
    defines = re.compile(rf"\s*(?:(?:async )?def |class |(?:self\.)?{re.escape(name)}\s*(?::|=[^=]))")
    for hunk in _hunks(old, new):
        for line in old.lines[hunk.old_start : hunk.old_end]:
            before = _TOKEN.findall(line) if name in line and not defines.match(line) else []
            for other in new.lines[hunk.new_start : hunk.new_end] if name in before and len(before) > 1 else ():
                after = _TOKEN.findall(other)
                swaps = {pair for pair in zip(before, after, strict=False) if pair[0] != pair[1]}
                if len(before) == len(after) and len(swaps) <= (1 if len(before) < 7 else 2):
                    yield from (now for was, now in swaps if was == name)


@lru_cache(maxsize=64)
def _hunks(old: Source, new: Source) -> list[diffs.Hunk]:
    return diffs.hunks(old.lines, new.lines)


def _likeness(removal: Removal, name: str, home: Side) -> Iterator[tuple[str, float]]:
    was, now = removal.nodes[0], home.declared[name][0]
    if isinstance(was, ast.arg) and isinstance(now, ast.arg):
        yield "it is a parameter too", 1
        if not scopes_of(home.source).reads(home.scope, name):
            yield "nothing reads it yet", 0.5
        return
    before, after = _tokens(removal.old, removal.name), _tokens(home, name)
    if type(was) is not type(now) or not before or not after:
        return
    if before == after:
        yield "its definition is the same", 3 if len(before) >= TELLING_TOKENS else 2
    elif isinstance(was, ast.ClassDef | Function) and len(before) >= TELLING_TOKENS:
        matcher = SequenceMatcher(None, before, after, autojunk=False)
        if matcher.quick_ratio() < 0.4:
            return
        kept = sum(block.size for block in matcher.get_matching_blocks())
        if matcher.ratio() >= 0.75 and len(before) >= LONG_TOKENS:
            yield _NEARLY_THE_SAME, 2
        elif kept == len(before) and matcher.ratio() >= 0.6:
            yield "its definition only adds to the old one", 1.5
        elif matcher.ratio() >= 0.7:
            yield "its definition is much the same", 1


@lru_cache(maxsize=2048)
def _tokens(side: Side, name: str) -> list[str]:
    """A definition without its name, layout, comments and docstrings."""
    node = side.declared[name][0]
    if isinstance(node, ast.ClassDef | Function):
        text = re.sub(r'(?s)""".*?"""', "", ast.unparse(node))
    elif isinstance(node, ast.alias):
        text = node.name if node.asname else ""
    else:
        statement = scopes_of(side.source).parents[node]
        value = (
            assigned(side.source, node) or getattr(statement, "iter", None) or getattr(statement, "annotation", None)
        )
        text = ast.unparse(value) if value else ""
    return ["" if token == name else token for token in _TOKEN.findall(text)[:MOST_TOKENS]]


def _place(side: Side, name: str, other: Side) -> tuple[str, int]:
    """The nearest name above it that both versions have, and how many others come between."""
    names = list(side.declared)
    above = list(reversed(names[: names.index(name)]))
    anchor = next((each for each in above if each in other.declared), "")
    between = above[: above.index(anchor)] if anchor else above
    return anchor, sum(not isinstance(side.declared[each][0], ast.alias) for each in between)


def _are_akin(old: str, new: str) -> bool:
    if re.sub(r"\d", "", old) == re.sub(r"\d", "", new):
        return False
    before, after = set(words(old)), set(words(new))
    return before <= after or after <= before or bool(distance(old, new)) or old in new
