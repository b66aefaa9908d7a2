"""Of two imports that bind one name the last wins, so sorting them changes what the code means."""

import ast
from collections.abc import Iterator
from itertools import combinations

from heal_action.analysis.codebase import codebase_of
from heal_action.analysis.imports import Import
from heal_action.verify.guards.revision import Revision


def objections(revision: Revision) -> Iterator[str]:
    if "import" not in revision.removed or not (revision.before.tree and revision.after.tree):
        return
    old, new = _last_positions(revision.before.tree), _last_positions(revision.after.tree)
    for first, second in combinations(sorted(old.keys() & new.keys(), key=old.__getitem__), 2):
        if new[first] > new[second] and _may_collide(revision, first, second):
            yield f"it puts `{first}` after `{second}`, which may change what a name means"


def _last_positions(tree: ast.Module) -> dict[Import, int]:
    statements = (node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom))
    return {each: at for at, each in enumerate(Import.of(node, alias) for node in statements for alias in node.names)}


def _may_collide(revision: Revision, first: Import, second: Import) -> bool:
    if "*" not in (first.name, second.name):
        return first.bound == second.bound and any(each.name or each.alias for each in (first, second))
    ours, theirs = _definitions(revision, first), _definitions(revision, second)
    if ours is None or theirs is None:
        return first.name == "*" and bool(second.name)  # It may have been put second to override the first.
    return any(ours[name] != theirs[name] for name in ours.keys() & theirs.keys())


def _definitions(revision: Revision, imported: Import) -> dict[str, object] | None:
    """Where each name that it binds is defined. None for a star import from outside the project."""
    symbols = codebase_of(revision.session.project).now
    stem = symbols.locate(revision.path, imported.module)
    if stem is None or not imported.name:
        return None if imported.name == "*" else {imported.bound: imported}
    public = [name for name in symbols.names(stem) if not name.startswith("_")]
    names = dict(zip(public, public, strict=True)) if imported.name == "*" else {imported.bound: imported.name}
    return {bound: symbols.import_chain(stem, name)[-1:] for bound, name in names.items()}
