"""The evidence that a new name or module carries on an old one, and did not merely take its place."""

import ast
import re
from itertools import islice

from heal_action.analysis.changes import contrasts, shapes
from heal_action.analysis.changes.diff_index import DiffIndex
from heal_action.analysis.changes.records import LostName, Namespace, module_namespace
from heal_action.analysis.exports import GlobalName
from heal_action.analysis.module_paths import child, leaf, stem_of
from heal_action.analysis.references import module_references
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import Function
from heal_action.core.evidence import Basis, Confidence, Evidence
from heal_action.project.source import Source

MAX_DEPTH = 2
"""How far a definition may rest on other renames."""
MAX_MERGED = 20
_EDITED = "its definition changed too"


class Continuity:
    def __init__(self, index: DiffIndex) -> None:
        self._index, self._codebase = index, index.codebase

    def of_name(self, lost: LostName, name: str, home: Namespace, depth: int = 0) -> Evidence:
        is_same = self.is_same(lost, name, home, depth)
        if conflict := "" if is_same else contrasts.conflict(lost, name, home):
            return Evidence(Basis.RESEMBLANCE, doubt=conflict)
        is_followed = self._is_followed(lost, name, home)
        if is_same and (name == lost.name or not _is_trivial(lost)):
            evidence = Evidence(Basis.SAME_DEFINITION)
        elif is_followed:
            evidence = Evidence(Basis.UPDATED_USE).with_caveat(_EDITED, when=not is_same)
        else:
            doubt = "something else could have so simple a definition too" if is_same else _EDITED
            return Evidence(Basis.RESEMBLANCE, doubt=f"{doubt}, and no use has been updated yet")
        evidence = evidence.with_doubt("Python has syntax for calling it", when=name.endswith("__"))
        evidence = evidence.with_doubt(
            "it takes the place of several names", when=not is_same and self._is_merger(lost, name)
        )
        is_opposite = not is_followed and contrasts.names_contrast(lost.name, name)
        evidence = evidence.with_doubt("the new name means something else", when=is_opposite)
        reads_others = home != lost.new and not is_followed and _reads_other_values(lost, home)
        return evidence.with_doubt("it reads other values in its new module", when=reads_others)

    def _is_merger(self, lost: LostName, name: str) -> bool:
        others = (
            other for other in lost.old.declared if other != lost.name and lost.new and other not in lost.new.declared
        )
        return any(
            name in self._index.substitutes(LostName(other, lost.old, lost.new)) for other in islice(others, MAX_MERGED)
        )

    def is_same(self, lost: LostName, name: str, home: Namespace, depth: int = 0) -> bool:
        """Whether the definitions differ only by this rename and by other sure ones. A parameter's is its function."""
        if lost.is_parameter != isinstance(home.declared[name][0], ast.arg):
            return False
        if lost.is_parameter:
            before, after = (shapes.shape_of(namespace.scope)[2:] for namespace in (lost.old, home))
            own = ("name", lost.name), ("name", name)
        else:
            before, after = shapes.definition(lost.old, lost.name), shapes.definition(home, name)
            own = shapes.own_token(lost.old, lost.name), shapes.own_token(home, name)
        if not before or len(before) != len(after):
            return False
        differing = {pair for pair in zip(before, after, strict=True) if pair[0] != pair[1]} - {own}
        return all(self._is_explained(lost, name, was, now, depth) for was, now in differing)

    def _is_explained(self, lost: LostName, name: str, was: shapes.Token, now: shapes.Token, depth: int) -> bool:
        if was[0] != now[0] or was[0] in ("node", "value"):
            return False
        if was[0] == "message":
            return re.sub(rf"\b{re.escape(lost.name)}\b", name, was[1]) == now[1]
        for old, new in _outwards(lost) if depth < MAX_DEPTH else ():
            is_replaced = was[1] in old.declared and was[1] not in new.declared
            if is_replaced and now[1] in new.declared and now[1] not in old.declared and (old, was[1]) != lost.key:
                other = LostName(was[1], old, new)
                return self.of_name(other, now[1], new, depth + 1).confidence is not Confidence.GUESS
        return False

    def _is_followed(self, lost: LostName, name: str, home: Namespace) -> bool:
        """Whether the author has pointed a use at it."""
        if name != lost.name:
            return name in self._index.substitutes(lost)
        before, now = self._codebase.before, self._codebase.now
        return any(
            GlobalName(lost.old_stem, name) in before.import_chain(stem_of(old.path), name)
            and GlobalName(stem_of(home.source.path), name) in now.import_chain(stem_of(new.path), name)[1:]
            for old, new in self._index.changed_files
            if old and new and name in new.text
        )

    def of_module(self, old: Source, new: Source) -> Evidence:
        before, after = module_namespace(old), module_namespace(new)
        differing = [name for name in before.declared if _differs(name, before, after)]
        if not differing:
            return Evidence(Basis.SAME_DEFINITION)
        if self._is_imported_instead(stem_of(old.path), stem_of(new.path)):
            return Evidence(Basis.UPDATED_USE, caveat=_EDITED)
        doubt = f"`{differing[0]}` is not the same in {new.path}, and no import has been updated yet"
        return Evidence(Basis.RESEMBLANCE, doubt=doubt)

    def _is_imported_instead(self, was: str, now: str) -> bool:
        codebase = self._codebase
        for old, new in self._index.changed_files:
            if old and new and stem_of(new.path) != now and leaf(was) in old.text and leaf(now) in new.text:
                before, after = (
                    {
                        child(stem, *name)
                        for use in module_references(source)
                        if (stem := symbols.locate(source.path, use.module)) is not None
                        for name in ((), *zip(use.names))
                    }
                    for source, symbols in ((old, codebase.before), (new, codebase.now))
                )
                if was in before - after and now in after - before:
                    return True
        return False


def _is_trivial(lost: LostName) -> bool:
    function = lost.old.scope
    if lost.is_parameter and isinstance(function, Function):
        # Only what the function does with it shows a parameter's job.
        is_read = scopes_of(lost.old.source).reads(function, lost.name)
        return not is_read or lost.is_still_read or shapes.has_trivial_body(function)
    return shapes.is_trivial(lost.old, lost.name)


def _outwards(lost: LostName) -> list[tuple[Namespace, Namespace]]:
    """Both versions of its namespace, and of each one around that."""
    if not lost.new:
        return []
    return list(zip(lost.old.outwards, lost.new.outwards, strict=False))


def _differs(name: str, before: Namespace, after: Namespace) -> bool:
    """An import may be dropped, or follow the project's own moves."""
    if isinstance(before.declared[name][0], ast.alias):
        was, now = (_import_leaf(namespace, name) for namespace in (before, after))
        return bool(was and now and was != now)
    if name.endswith("__"):
        return False
    return name not in after.declared or shapes.definition(before, name) != shapes.definition(after, name)


def _import_leaf(namespace: Namespace, name: str) -> str:
    node = namespace.declared.get(name, [None])[0]
    return node.name.rpartition(".")[2] if isinstance(node, ast.alias) else ""


def _reads_other_values(lost: LostName, home: Namespace) -> bool:
    names = {text for kind, text in shapes.definition(lost.old, lost.name) if kind == "name"} - {lost.name}
    defined = (name for name in names if not isinstance(home.declared.get(name, [ast.alias("")])[0], ast.alias))
    return any(name in lost.old.declared and _differs(name, lost.old, home) for name in defined)
