"""The edits that carry the rename of a method or attribute through to every user."""

import ast
import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from heal_action.analysis.changes.records import Replaced
from heal_action.analysis.codebase import Codebase
from heal_action.analysis.definitions import is_delegated, providers
from heal_action.analysis.inference import Class, class_of
from heal_action.analysis.receivers import family_of
from heal_action.analysis.references import Form, Reference, references_to
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import Function
from heal_action.analysis.vocabulary import Vocabulary
from heal_action.core.records import Edit
from heal_action.edits import rebinding
from heal_action.edits.definitions import rename_nodes
from heal_action.edits.rebinding import in_doctests
from heal_action.project.source import Source


class MemberRename:
    def __init__(
        self, codebase: Codebase, vocabulary: Vocabulary, change: Replaced, owner: Class, confirmed: Iterable[Reference]
    ) -> None:
        """`confirmed` holds the references whose receiver a failing run showed to be of the class."""
        self._codebase, self._now, self._vocabulary = codebase, codebase.now, vocabulary
        self._change, self._owner, self._old, self._new = change, owner, change.name, change.new_name
        self._confirmed = set(map(_receiver, confirmed))

    def edits(self) -> tuple[list[Edit], list[Edit]]:
        """Those for the uses that are tied to the class, and those for uses that only have the name."""
        codebase, old, new = self._codebase, self._old, self._new
        resolved: list[Edit] = []
        by_name: list[Edit] = []
        for source in codebase.editable([old]):
            for reference in references_to(self._now, source, old):
                if self._is_stale(reference) and not rebinding.is_meant_as_written(codebase.project, reference):
                    (resolved if self._is_resolved(reference) else by_name).append(reference.renamed(new))
            nodes = [*self._overrides(source), *self._field_arguments(source)]
            resolved += rename_nodes(source, nodes, old, new)
            if self._is_unique:
                resolved += (edit for edit in in_doctests(source, old, new) if source.text[edit.start - 1] == ".")
        return resolved, by_name

    def _inherits_rename(self, other: Class | None) -> bool:
        """Whether a class is the owner or inherits from it, and no class in between defines both names."""
        mro = self._now.mro(other) if other else []
        if self._owner not in mro:
            return False
        below = filter(None, mro[: mro.index(self._owner)])
        return not any({self._old, self._new} <= subclass.members.keys() for subclass in below)

    def _is_stale(self, reference: Reference) -> bool:
        if reference.form is Form.GLOBAL:
            return scopes_of(reference.source).home(reference.node) is self._owner.node
        if reference.form in (Form.IMPORT, Form.EXPORT):
            return False
        known = class_of(reference.owner)
        if self._inherits_rename(known):
            return True
        # A class with `__getattr__` may pass the request on.
        if reference.owner is not None and not (known and "__getattr__" in self._now.member_names(known)):
            return False
        is_confirmed = _receiver(reference) in self._confirmed
        return is_confirmed or (self._is_unique and not family_of(self._codebase, self._owner).excludes(reference))

    def _is_resolved(self, reference: Reference) -> bool:
        """By its type, by a failing run, or because nothing else has the name and the object fits the class."""
        is_known = reference.owner is not None or _receiver(reference) in self._confirmed
        return is_known or family_of(self._codebase, self._owner).fits(reference)

    def _overrides(self, source: Source) -> Iterator[ast.AST]:
        scopes = scopes_of(source)
        for node in scopes.all(ast.ClassDef):
            if self._old in scopes.bindings(node) and self._inherits_rename(Class(source, node)):
                yield from scopes.bindings(node)[self._old]
                yield from scopes.reads(node, self._old)

    def _field_arguments(self, source: Source) -> Iterator[ast.keyword]:
        """The fields of a data class are also its parameters."""
        scopes = scopes_of(source)
        if isinstance(self._change.nodes[0], ast.Name) and "__init__" not in self._now.member_names(self._owner):
            for keyword in scopes.all(ast.keyword):
                call = scopes.parents[keyword] if keyword.arg == self._old else None
                called = self._now.resolve(source, call.func) if isinstance(call, ast.Call) else None
                if isinstance(called, Class) and self._inherits_rename(called):
                    yield keyword

    @cached_property
    def _is_unique(self) -> bool:
        """Whether nothing else, in the project or its libraries, has a member of the old name."""
        codebase, change, old = self._codebase, self._change, self._old
        is_method = isinstance(change.nodes[0], Function)
        for provider in providers(codebase, old):
            is_data = isinstance(provider.node, ast.Constant | ast.keyword)
            if isinstance(provider.node, ast.keyword) and provider.node in self._field_arguments(provider.source):
                continue
            if not self._inherits_rename(provider.owner) and not (is_method and is_data):
                return False
        return not is_delegated(change.old.source, change.nodes[0], old) and not self._vocabulary.is_external(old)


def _receiver(reference: Reference) -> tuple[object, str]:
    """The same text is the same object only within one function, or for `self.x` one class."""
    scopes, text = scopes_of(reference.source), reference.source.segment(reference.receiver or reference.node)
    method = scopes.receiver(reference.node) if text.startswith("self.") else None
    return method[1] if method else scopes.binder(reference.node, re.split(r"\W", text)[0]) or reference.node, text
