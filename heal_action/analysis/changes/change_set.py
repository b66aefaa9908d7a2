"""What the author changed since the base commit. Diagnosis and repair share one `ChangeSet`."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property
from typing import cast

from heal_action.analysis.changes.continuity import Continuity
from heal_action.analysis.changes.diff_index import DiffIndex
from heal_action.analysis.changes.functions import function_changes
from heal_action.analysis.changes.records import (
    FunctionChanged,
    LostName,
    ModuleMoved,
    ModuleRemoved,
    NameChange,
    Namespace,
    Removed,
    Replaced,
    module_namespace,
    namespace_of,
)
from heal_action.analysis.changes.renames import RenameDetector
from heal_action.analysis.codebase import Codebase, codebase_of
from heal_action.analysis.module_paths import leaf, parent, stem_of
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import Function, line_range
from heal_action.core.evidence import Confidence, weakest
from heal_action.core.memo import memoize
from heal_action.project import diffs
from heal_action.project.project import Project
from heal_action.project.source import Source, words_in

MIN_UNEDITED_SHARE = 0.75


def changes_of(project: Project) -> "ChangeSet":
    return changes_in(codebase_of(project))


def changes_in(codebase: Codebase) -> "ChangeSet":
    """The same object until a repair edits one of the changed files."""
    paths = (change.new for change in codebase.changes if change.new and change.new.endswith(".py"))
    state, latest = tuple(map(codebase.project.readable, paths)), _latest(codebase)
    if state not in latest:
        latest.clear()
        latest[state] = ChangeSet(codebase)
    return latest[state]


@memoize
def _latest(codebase: Codebase) -> dict[object, "ChangeSet"]:
    return {}


class ChangeSet:
    """Everything is worked out on demand, since the commit hook seldom needs more than a name or two."""

    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self._index = DiffIndex(codebase)
        self._detector = RenameDetector(self._index)

    def names(self, skipped: Collection[Source] = ()) -> Iterator[NameChange]:
        """Every name that a module, class or function lost, apart from the files that are now as in `skipped`."""
        for old, new in self._index.changed_files:
            yield from () if new in skipped else map(self.classify, self._lost(old, new))

    @memoize
    def of_name(self, name: str) -> list[NameChange]:
        """Those of `names` that were called `name`."""
        signs = {name.encode(), b"class", b"def"}  # A new header can move the definitions below it to another scope.
        edited = ((old, new) for old, new in self._mentioning(name) if not signs.isdisjoint(_edited_words(old, new)))
        return [self.classify(lost) for old, new in edited for lost in self._by_name(old, new)[name]]

    @memoize
    def removed_a_binding(self, name: str) -> bool:
        """Whether any scope lost a definition of the name, or a store to an attribute of that name."""
        edited = ((old, new) for old, new in self._mentioning(name) if name in _removed_words(old, new))
        return any(_bindings(old)[name] > (_bindings(new)[name] if new else 0) for old, new in edited)

    def _mentioning(self, name: str) -> Iterator[tuple[Source, Source | None]]:
        word = name.encode()
        return ((old, new) for old, new, words in self._old_words if word in words)

    @cached_property
    def _old_words(self) -> list[tuple[Source, Source | None, set[bytes]]]:
        return [(old, new, _words(old)) for old, new in self._index.changed_files if old]

    @memoize
    def _by_name(self, old: Source, new: Source | None) -> dict[str, list[LostName]]:
        found = defaultdict(list)
        for lost in self._lost(old, new):
            found[lost.name].append(lost)
        return found

    def lost_in(self, source: Source) -> list[LostName]:
        """The names that one file lost, without the cost of classifying them."""
        return self._lost(self._codebase.earlier(source), source)

    @memoize
    def classify(self, lost: LostName) -> NameChange:
        return self._detector.replacement(lost) or Removed(lost.name, lost.old, lost.new)

    @memoize
    def functions_in(self, source: Source) -> list[FunctionChanged]:
        """The functions of one file that must now be used in another way."""
        earlier = self._codebase.earlier(source) if source.tree else None
        pairs = self._namespaces(earlier, source) if earlier else ()
        return [change for old, new in pairs for change in function_changes(self._codebase, old, new)]

    @cached_property
    def functions(self) -> list[FunctionChanged]:
        return [change for _, new in self._index.changed_files if new for change in self.functions_in(new)]

    @property
    def edited_files(self) -> list[tuple[Source, Source]]:
        """Before and now."""
        return [(old, new) for old, new in self._index.changed_files if old and new and new.tree]

    @property
    def files(self) -> list[Source]:
        """Those that the change edited or added."""
        return [new for _, new in self._index.changed_files if new]

    @cached_property
    def modules(self) -> list[ModuleMoved | ModuleRemoved]:
        return list(_module_changes(self._index))

    @memoize
    def _lost(self, old: Source | None, new: Source | None) -> list[LostName]:
        """Nothing is known of a file that no longer parses."""
        if not old or (new and not new.tree):
            return []
        if not new:
            return _lost_names(module_namespace(old), None)
        return [lost for pair in self._namespaces(old, new) for lost in _lost_names(*pair)]

    @memoize
    def _namespaces(self, old: Source, new: Source) -> list[tuple[Namespace, Namespace]]:
        return [] if old.data == new.data else list(self._paired(module_namespace(old), module_namespace(new)))

    def _paired(self, old: Namespace, new: Namespace) -> Iterator[tuple[Namespace, Namespace]]:
        """Two versions of a namespace, then of each class and function in it that was edited or renamed."""
        yield old, new
        if isinstance(old.scope, Function):
            return
        inner = [
            (nodes[-1], new, new.declared[name][-1]) for name, nodes in old.declared.items() if name in new.declared
        ]
        for lost in _lost_names(old, new):
            change = self.classify(lost) if isinstance(lost.nodes[-1], ast.ClassDef | Function) else None
            if isinstance(change, Replaced) and change.confidence is not Confidence.GUESS:
                inner.append((lost.nodes[-1], change.destination, change.new_nodes[-1]))
        for before, outer, after in inner:
            is_one_kind = any(isinstance(before, kind) and isinstance(after, kind) for kind in (ast.ClassDef, Function))
            if is_one_kind and _lines(old.source, before) != _lines(outer.source, after):
                yield from self._paired(namespace_of(old.source, before), namespace_of(outer.source, after))


def _lines(source: Source, definition: ast.AST) -> list[str]:
    lines = line_range(cast(ast.stmt, definition))
    return source.lines[lines.start - 1 : lines.stop - 1]


@memoize
def _words(source: Source) -> set[bytes]:
    return set(words_in(source.text.encode()))


@memoize
def _edited_words(old: Source, new: Source | None) -> set[bytes]:
    """Those of both versions, from the first line that differs to the last."""
    before, now = diffs.edited_part(old.lines, new.lines if new else ())
    return set(words_in("\n".join([*before, *now]).encode()))


@memoize
def _removed_words(old: Source, new: Source | None) -> set[str]:
    """Those of the lines that are gone."""
    return set(re.findall(r"\w+", "".join(Counter(old.lines) - Counter(new.lines if new else ()))))


@memoize
def _bindings(source: Source) -> Counter[str | None]:
    scopes = scopes_of(source)
    stores = (node.attr for node in scopes.all(ast.Attribute) if isinstance(node.ctx, ast.Store))
    return Counter([*scopes.bound_names, *stores])


def _lost_names(old: Namespace, new: Namespace | None) -> list[LostName]:
    names = (name for name in old.declared if name != "*" and not (new and name in new.declared))
    return [LostName(name, old, new) for name in names if not name.endswith("__")]


def _module_changes(index: DiffIndex) -> Iterator[ModuleMoved | ModuleRemoved]:
    """A package has moved if it is gone, and all its modules that kept their names went to one place."""
    codebase, continuity = index.codebase, Continuity(index)
    layout = codebase.now.layout
    files = ((old, new) for old, new in _moved_files(codebase) if not layout.file(stem_of(old.path)))
    modules = [ModuleMoved(stem_of(old.path), stem_of(new.path), continuity.of_module(old, new)) for old, new in files]
    packages: dict[str, dict[str, list[ModuleMoved]]] = defaultdict(lambda: defaultdict(list))
    for move in modules:
        old, new = move.old, move.new
        while leaf(old) == leaf(new) and parent(old) and parent(new) and not layout.exists(parent(old)):
            old, new = parent(old), parent(new)
            packages[old][new].append(move)
    moved = {move.old: move for move in modules}
    for old, places in packages.items():
        if len(places) == 1:
            [(new, members)] = places.items()
            moved |= _as_one(old, new, members)
    yield from moved.values()
    yield from (ModuleRemoved(path) for path, new in codebase.moves.items() if not new and stem_of(path) not in moved)


def _as_one(old: str, new: str, members: list[ModuleMoved]) -> dict[str, ModuleMoved]:
    """A package and its modules move together, so an edit to a few of them leaves no doubt."""
    firm = [move.evidence for move in members if move.evidence.confidence is not Confidence.GUESS]
    evidence = weakest(firm if len(firm) >= MIN_UNEDITED_SHARE * len(members) else (move.evidence for move in members))
    return {move.old: replace(move, evidence=evidence) for move in (*members, ModuleMoved(old, new))}


def _moved_files(codebase: Codebase) -> Iterator[tuple[Source, Source]]:
    added = [change.new for change in codebase.changes if change.new and not change.old]
    for old, new in codebase.moves.items():
        earlier = codebase.before.read(old) if old != new else None
        # git pairs empty files at random, and misses a move that came with many edits.
        if not earlier or not earlier.text.strip():
            continue
        places = [new] if new else [path for path in added if _defines_all(codebase.now.read(path), earlier)]
        if len(places) == 1 and (source := codebase.now.read(places[0])):
            yield earlier, source


def _defines_all(source: Source | None, earlier: Source) -> bool:
    if not source or not source.is_python:
        return False
    bindings = scopes_of(earlier).bindings().items()
    defined = {name for name, nodes in bindings if not isinstance(nodes[0], ast.alias) and name[0] != "_"}
    return bool(defined) and defined <= scopes_of(source).bindings().keys()
