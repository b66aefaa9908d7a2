"""What several inferences look up in the diff. Each table is built once, so that many renames stay cheap."""

import ast
from collections import defaultdict
from functools import cached_property

from heal_action.analysis.changes import shapes
from heal_action.analysis.changes.records import LostName, Namespace, module_namespace
from heal_action.analysis.changes.updated_uses import UpdatedUse, updated_uses
from heal_action.analysis.codebase import Codebase
from heal_action.analysis.syntax_tree import Function
from heal_action.core.memo import memoize
from heal_action.project.source import Source

NewName = tuple[str, Namespace]
Position = tuple[str, int]
"""The nearest name above that both versions have, and how many others come between."""


class NewNames:
    """Names that the change added."""

    def __init__(self, added: list[NewName]) -> None:
        self.all = added
        self.by_name: dict[str, list[NewName]] = defaultdict(list)
        for entry in added:
            self.by_name[entry[0]].append(entry)

    @cached_property
    def by_shape(self) -> dict[shapes.Shape, list[NewName]]:
        found: dict[shapes.Shape, list[NewName]] = defaultdict(list)
        for name, home in self.all:
            if shape := shapes.anonymous(home, name):
                found[shape].append((name, home))
        return found


class DiffIndex:
    """For one state of the tree."""

    def __init__(self, codebase: Codebase) -> None:
        self.codebase = codebase

    @cached_property
    def changed_files(self) -> list[tuple[Source | None, Source | None]]:
        """The Python files that changed, before and now."""
        before, now = self.codebase.before.read, self.codebase.now.read
        changes = (change for change in self.codebase.changes if change.paths[0].endswith(".py"))
        return [(before(each.old) if each.old else None, now(each.new) if each.new else None) for each in changes]

    @memoize
    def added_to(self, old: Namespace, new: Namespace) -> NewNames:
        return NewNames([(name, new) for name in new.declared if name not in old.declared and name != "*"])

    @cached_property
    def added_globals(self) -> NewNames:
        """What any module now defines, and did not."""
        found = []
        for old, new in self.changed_files:
            had = module_namespace(old).declared if old else {}
            for name, nodes in module_namespace(new).declared.items() if new else ():
                was_defined = any(not isinstance(node, ast.alias) for node in had.get(name, ()))
                if new and not was_defined and not isinstance(nodes[-1], ast.alias):
                    found.append((name, module_namespace(new)))
        return NewNames(found)

    @memoize
    def positions(self, namespace: Namespace, other: Namespace) -> dict[str, Position]:
        """Of the names that the other version lacks."""
        found, anchor, between = {}, "", 0
        for name, nodes in namespace.declared.items():
            if name in other.declared:
                anchor, between = name, 0
            else:
                found[name] = anchor, between
                between += not isinstance(nodes[0], ast.alias)
        return found

    @memoize
    def by_position(self, namespace: Namespace, other: Namespace) -> dict[Position, str]:
        return {position: name for name, position in self.positions(namespace, other).items()}

    @memoize
    def substitutes(self, lost: LostName) -> set[str]:
        """The names that the author put in its place, in uses that are otherwise as they were."""
        files = ((old, new) for old, new in self.changed_files if old and new and lost.name in old.text)
        uses = (use for old, new in files for use in self._updated(old, new).get(lost.name, ()))
        return {use.new for use in uses if _is_use_of(lost, use)}

    @memoize
    def _updated(self, old: Source, new: Source) -> dict[str, list[UpdatedUse]]:
        found: dict[str, list[UpdatedUse]] = defaultdict(list)
        for use in updated_uses(old, new):
            found[use.old].append(use)
        return found


def _is_use_of(lost: LostName, use: UpdatedUse) -> bool:
    path = lost.new.qualified if lost.new else ()
    if use.is_override:
        return bool(lost.owner) and use.scope != path
    if use.callee:  # A keyword names a parameter or a field.
        return use.callee in (path[-2:] if path[-1:] == ("__init__",) else path[-1:])
    if not lost.new or not isinstance(lost.old.scope, Function):
        return True
    is_inside = use.path == lost.new.source.path and use.scope[: len(path)] == path
    # A parameter with another job is read in the same way too, so its reads only count while some are left over.
    return is_inside and (not lost.is_parameter or lost.is_still_read)
