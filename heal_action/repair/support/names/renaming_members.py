"""The edits that carry the rename of a method or attribute through to every user."""

import ast
from collections.abc import Iterator
from functools import cached_property

from heal_action.analysis.changes.removals import Removal
from heal_action.analysis.definitions import is_delegated, providers
from heal_action.analysis.inference import Class, class_of
from heal_action.analysis.references import Form, Reference, references
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import Function
from heal_action.core.records import Edit
from heal_action.diagnose.context import Context
from heal_action.project.source import Source
from heal_action.repair.support.names import rebinding
from heal_action.repair.support.names.evidence import is_foreign, states, symbols
from heal_action.repair.support.names.missing import is_of, missing_in
from heal_action.repair.support.names.typos import name_edit


class MemberRename:
    def __init__(self, context: Context, removal: Removal, owner: Class, new: str) -> None:
        self._context, self._now = context, symbols(context)
        self._removal, self._owner, self._old, self._new = removal, owner, removal.name, new

    def edits(self) -> Iterator[Edit]:
        context, old, new = self._context, self._old, self._new
        for source in states(context).mentioning([old]):
            if context.project.excludes(source.path):
                continue
            for reference in references(self._now, source, lambda word, _: word == old):
                if self._is_stale(reference) and not rebinding.is_meant_as_written(context, reference):
                    yield reference.renamed(new)
            nodes = [*self._overrides(source), *self._field_arguments(source)]
            yield from filter(None, (name_edit(source, node, old, new) for node in nodes))
            if self._is_unique:
                yield from (e for e in rebinding.in_doctests(source, old, new) if source.text[e.start - 1] == ".")

    def _descends(self, other: Class | None) -> bool:
        """A subclass that has both names means something by each."""
        lineage = self._now.lineage(other) if other else []
        below = lineage[: lineage.index(self._owner)] if self._owner in lineage else None
        return below is not None and not any({self._old, self._new} <= self._now.members(c).keys() for c in below if c)

    def _is_stale(self, reference: Reference) -> bool:
        if reference.form is Form.GLOBAL:
            return scopes_of(reference.source).home(reference.node) is self._owner.node
        if reference.form in (Form.IMPORT, Form.EXPORT):
            return False
        known = class_of(reference.owner)
        if self._descends(known):
            return True
        # A class with `__getattr__` may pass the request on.
        if reference.owner is not None and not (known and "__getattr__" in self._now.member_names(known)):
            return False
        return self._is_unique or _receiver(reference) in self._seen_receivers

    def _overrides(self, source: Source) -> Iterator[ast.AST]:
        scopes = scopes_of(source)
        for node in scopes.all(ast.ClassDef):
            if self._old in scopes.bindings(node) and self._descends(Class(source, node)):
                yield from scopes.bindings(node)[self._old]
                yield from scopes.reads(node, self._old)

    def _field_arguments(self, source: Source) -> Iterator[ast.keyword]:
        """The fields of a data class are also its parameters."""
        scopes = scopes_of(source)
        if isinstance(self._removal.nodes[0], ast.Name) and "__init__" not in self._now.member_names(self._owner):
            for keyword in scopes.all(ast.keyword):
                call = scopes.parents[keyword] if keyword.arg == self._old else None
                called = self._now.meaning(source, call.func) if isinstance(call, ast.Call) else None
                if isinstance(called, Class) and self._descends(called):
                    yield keyword

    @cached_property
    def _is_unique(self) -> bool:
        """Whether nothing else, in the project or around it, has a member of the old name."""
        context, removal, old = self._context, self._removal, self._old
        is_method = isinstance(removal.nodes[0], Function)
        for each in providers(states(context), old):
            is_data = isinstance(each.node, ast.Constant | ast.keyword)
            if isinstance(each.node, ast.keyword) and each.node in self._field_arguments(each.source):
                continue
            if not self._descends(each.owner) and not (is_method and is_data):
                return False
        return not is_delegated(removal.old.source, removal.nodes[0], old) and not is_foreign(context, old)

    @cached_property
    def _seen_receivers(self) -> set[tuple[str, str]]:
        """The expressions that a failing run showed to be of this class."""
        context = self._context
        found = (missing_in(each, context) for each in context.diagnosis.failures if each.name == self._old)
        return {_receiver(each.reference) for each in found if each and is_of(context, each, self._owner)}


def _receiver(reference: Reference) -> tuple[str, str]:
    node, parent = reference.node, reference.parent
    receiver = (
        node.value if isinstance(node, ast.Attribute) else parent.args[0] if isinstance(parent, ast.Call) else node
    )
    return reference.source.path, reference.source.segment(receiver)
