"""Finds the uses of a name that a module or a class lost."""

import ast
import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from heal_action.analysis.changes.function_uses import Certainty, Use
from heal_action.analysis.changes.records import LostName
from heal_action.analysis.codebase import Codebase
from heal_action.analysis.definitions import is_delegated, providers
from heal_action.analysis.exports import GlobalName
from heal_action.analysis.fields import field_references
from heal_action.analysis.inference import Class, Module, Symbols, class_of
from heal_action.analysis.receivers import family_of
from heal_action.analysis.references import Form, Reference, references_to, uses_of_import
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import Function
from heal_action.analysis.vocabulary import Vocabulary
from heal_action.project.source import Source


def global_references(codebase: Codebase, symbols: Symbols, source: Source, lost: LostName) -> Iterator[Reference]:
    """In either version of a file: the imports of a lost global, the reads of those, and every other reference."""
    scopes, name = scopes_of(source), GlobalName(lost.old_stem, lost.name)
    is_current = symbols is codebase.now
    symbols = symbols if lost.new else codebase.before  # Nothing leads to a deleted module any more.
    for reference in references_to(symbols, source, lost.name):
        if not isinstance(owner := reference.owner, Module):
            continue
        if owner.stem != lost.stem and name not in codebase.before.import_chain(owner.stem, lost.name):
            continue
        if is_current and _is_defined(codebase.now, owner.stem, lost.name):
            continue
        if isinstance(reference.node, ast.alias):
            yield from (reference, *uses_of_import(symbols, source, reference.node))
        elif reference.form is not Form.GLOBAL or not any(scopes.lookup_imports(reference.node, lost.name)):
            yield reference


def _is_defined(now: Symbols, stem: str, name: str) -> bool:
    """Not just imported from a module of the project that lacks it."""
    chain = now.import_chain(stem, name)
    source = now.source(chain[-1].stem) if chain else None
    imported = source and scopes_of(source).imported(scopes_of(source).bindings()[chain[-1].name][-1])
    if not source or not imported or not imported.is_from:
        return bool(chain)
    return now.locate(source.path, imported.loaded.rpartition(".")[0] or ".") is None


def former_uses(codebase: Codebase, old: Source, lost: LostName) -> Iterator[ast.expr]:
    """The reads in the old version of a file."""
    if not isinstance(lost.old.scope, ast.ClassDef):
        nodes = (reference.node for reference in global_references(codebase, codebase.before, old, lost))
        yield from (node for node in nodes if isinstance(node, ast.Name | ast.Attribute))
        return
    for reference in references_to(codebase.before, old, lost.name):
        known = class_of(reference.owner)
        is_of_it = (
            Class(lost.old.source, lost.old.scope) in codebase.before.mro(known) if known else not reference.owner
        )
        if is_of_it and isinstance(reference.node, ast.Attribute):
            yield reference.node


class MemberUses:
    def __init__(
        self,
        codebase: Codebase,
        vocabulary: Vocabulary,
        lost: LostName,
        owner: Class,
        confirmed: Iterable[Reference] = (),
        new_name: str = "",
    ) -> None:
        """`confirmed` holds the references whose receiver a failing run showed to be of the class."""
        self._codebase, self._now, self._vocabulary = codebase, codebase.now, vocabulary
        self._lost, self._owner, self._name, self._new_name = lost, owner, lost.name, new_name or lost.name
        self._confirmed = set(map(_receiver, confirmed))

    def references_in(self, source: Source) -> Iterator[Reference]:
        fields = () if isinstance(self._lost.nodes[0], Function) else field_references(self._now, source, self._name)
        return filter(self.is_stale, (*references_to(self._now, source, self._name), *fields))

    def uses_in(self, source: Source) -> Iterator[Use]:
        for reference in self.references_in(source):
            if isinstance(reference.node, ast.Attribute):
                yield Use(
                    source, reference.node, Certainty.RESOLVED if self.is_resolved(reference) else Certainty.BY_NAME
                )

    def is_affected(self, other: Class | None) -> bool:
        """Whether a class is the owner or inherits from it, and no class in between has its own use for the name."""
        mro = self._now.mro(other) if other else []
        if self._owner not in mro:
            return False
        below = filter(None, mro[: mro.index(self._owner)])
        return not any({self._name, self._new_name} <= subclass.members.keys() for subclass in below)

    def is_stale(self, reference: Reference) -> bool:
        if reference.form is Form.GLOBAL:
            return scopes_of(reference.source).home(reference.node) is self._owner.node
        if reference.form in (Form.IMPORT, Form.EXPORT):
            return False
        known = class_of(reference.owner)
        if self.is_affected(known):
            return True
        # A class with `__getattr__` may pass the request on.
        if reference.owner is not None and not (known and "__getattr__" in self._now.member_names(known)):
            return False
        if _receiver(reference) in self._confirmed:
            return True
        family = family_of(self._codebase, self._owner)
        return (
            self.is_only_definition
            and not family.excludes(reference)
            and (self.is_unique or family.is_named_in(reference))
        )

    def is_resolved(self, reference: Reference) -> bool:
        """By its type, by a failing run, or because nothing else has the name and the object fits the class."""
        is_known = reference.owner is not None or _receiver(reference) in self._confirmed
        return is_known or (self.is_unique and family_of(self._codebase, self._owner).fits(reference))

    @cached_property
    def is_only_definition(self) -> bool:
        """Whether nothing else in the project has a member of the name."""
        is_method = isinstance(self._lost.nodes[0], Function)
        for source, node, owner in providers(self._codebase, self._name):
            is_data = isinstance(node, ast.Constant | ast.keyword)
            if is_data and (
                is_method or node in {each.node for each in field_references(self._now, source, self._name)}
            ):
                continue
            is_global = owner is None and node in scopes_of(source).bindings().get(self._name, ())
            if not self.is_affected(owner) and not (is_global and isinstance(node, Function)):
                return False
        return not is_delegated(self._lost.old.source, self._lost.nodes[0], self._name)

    @cached_property
    def is_unique(self) -> bool:
        """Nor does anything in its libraries."""
        return self.is_only_definition and not self._vocabulary.is_external(self._name)


def _receiver(reference: Reference) -> tuple[object, str]:
    """The same text is the same object only within one function, or for `self.x` one class."""
    scopes, text = scopes_of(reference.source), reference.source.segment(reference.receiver or reference.node)
    method = scopes.receiver(reference.node) if text.startswith("self.") else None
    return method[1] if method else scopes.binder(reference.node, re.split(r"\W", text)[0]) or reference.node, text
