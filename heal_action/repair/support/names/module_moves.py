"""Where the change took each module and package that is no longer in its place."""

import ast
from collections import Counter
from collections.abc import Iterator

from heal_action.analysis.module_paths import leaf, parent, stem_of
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.symbols import States
from heal_action.diagnose.context import Context
from heal_action.project.source import Source
from heal_action.repair.support.names.evidence import remembered, states


@remembered
def new_homes(context: Context) -> dict[str, str]:
    """By the old stem."""
    project = states(context)
    homes = {old: new for old, new in _files(project) if not project.now.layout.file(old)}
    packages: dict[str, Counter[str]] = {}
    for old, new in homes.items():
        while leaf(old) == leaf(new) and parent(old) and parent(new) and not project.now.layout.exists(parent(old)):
            old, new = parent(old), parent(new)
            packages.setdefault(old, Counter())[new] += 1
    return homes | {old: next(iter(found)) for old, found in packages.items() if len(found) == 1}


def _files(project: States) -> Iterator[tuple[str, str]]:
    arrived = [change.new for change in project.project.changes if change.new and not change.old]
    for old, new in project.moves.items():
        earlier = project.before.read(old) if old != new else None
        # git pairs empty files at random, and misses a move that came with many edits.
        if not earlier or not earlier.text.strip():
            continue
        if new:
            yield stem_of(old), stem_of(new)
        elif len(heirs := [path for path in arrived if _holds_all(project.now.read(path), earlier)]) == 1:
            yield stem_of(old), stem_of(heirs[0])


def _holds_all(source: Source | None, earlier: Source) -> bool:
    if not source or not source.is_python:
        return False
    bindings = scopes_of(earlier).bindings().items()
    defined = {name for name, nodes in bindings if not isinstance(nodes[0], ast.alias) and name[0] != "_"}
    return bool(defined) and defined <= scopes_of(source).bindings().keys()
