"""The modules and packages that the change moved or deleted."""

import ast
from collections import defaultdict
from collections.abc import Iterator

from heal_action.analysis.changes.records import ModuleMoved, ModuleRemoved
from heal_action.analysis.codebase import Codebase
from heal_action.analysis.module_paths import leaf, parent, stem_of
from heal_action.analysis.scopes import scopes_of
from heal_action.project.source import Source


def module_changes(codebase: Codebase) -> Iterator[ModuleMoved | ModuleRemoved]:
    """A package has moved if it is gone, and all its modules that kept their names went to one place."""
    layout = codebase.now.layout
    packages: dict[str, set[str]] = defaultdict(set)
    moved = {old: new for old, new in _moved_files(codebase) if not layout.file(old)}
    for old, new in moved.items():
        while leaf(old) == leaf(new) and parent(old) and parent(new) and not layout.exists(parent(old)):
            old, new = parent(old), parent(new)
            packages[old].add(new)
    moved |= {old: places.pop() for old, places in packages.items() if len(places) == 1}
    yield from (ModuleMoved(old, new) for old, new in moved.items())
    yield from (ModuleRemoved(path) for path, new in codebase.moves.items() if not new and stem_of(path) not in moved)


def _moved_files(codebase: Codebase) -> Iterator[tuple[str, str]]:
    added = [change.new for change in codebase.project.changes if change.new and not change.old]
    for old, new in codebase.moves.items():
        earlier = codebase.before.read(old) if old != new else None
        # git pairs empty files at random, and misses a move that came with many edits.
        if not earlier or not earlier.text.strip():
            continue
        places = [new] if new else [path for path in added if _defines_all(codebase.now.read(path), earlier)]
        if len(places) == 1:
            yield stem_of(old), stem_of(places[0])


def _defines_all(source: Source | None, earlier: Source) -> bool:
    if not source or not source.is_python:
        return False
    bindings = scopes_of(earlier).bindings().items()
    defined = {name for name, nodes in bindings if not isinstance(nodes[0], ast.alias) and name[0] != "_"}
    return bool(defined) and defined <= scopes_of(source).bindings().keys()
