"""Finds the reference or keyword argument that a finding is about, and the changes that would explain it."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from heal_action.analysis.changes.lost_uses import MemberUses
from heal_action.analysis.changes.records import LostName, NameChange
from heal_action.analysis.inference import Class, Module, class_of
from heal_action.analysis.references import Form, Reference, module_references, references
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import last_name, statement_lines
from heal_action.core.kinds import NAME_KINDS
from heal_action.core.memo import memoize
from heal_action.core.records import Failure, Frame, Value
from heal_action.project.source import Source
from heal_action.repair import Context, Finding, Kind
from heal_action.repair.support.names.queries import (
    changes,
    codebase,
    may_repair,
    nodes_at,
    parsed,
    project_frames,
    symbols,
    vocabulary,
    with_causes,
)

_REPORTED = {
    *(Kind.STALE_REFERENCE, Kind.UNKNOWN_REFERENCE),
    *(Kind.UNDEFINED_NAME, Kind.UNDEFINED_EXPORT, Kind.MISSING_ATTRIBUTE),
}
_RAISED = NAME_KINDS - {Kind.MISSING_MODULE}


class MissingName(NamedTuple):
    reference: Reference
    live: Value | None = None
    """The object that lacked the name, if a run saw it."""
    suggested: tuple[str, ...] = ()
    """The names that a type checker offers in its place."""

    @property
    def name(self) -> str:
        return self.reference.name

    @property
    def source(self) -> Source:
        return self.reference.source


def missing_in(finding: Finding, context: Context) -> MissingName | None:
    if finding.kind is Kind.IMPORT_CYCLE or not may_repair(finding, context):
        return None
    if not finding.failure and finding.kind in _REPORTED and (source := parsed(context, finding.path)):
        found = _at(context, source, finding.line, finding.name)
        return MissingName(found, suggested=finding.facts.suggestions) if found else None
    raised = (failure for failure in with_causes(finding.failure) if failure.kind in _RAISED)
    return next((missing for failure in raised for missing in _raised(context, failure)), None)


def _raised(context: Context, failure: Failure) -> Iterator[MissingName]:
    # A `__getattr__` words its error as it likes, and Python mangles a private name.
    names = [failure.name] if failure.name else list(failure.facts.words[-12:])
    names += [name[name.index("__", 1) :] for name in names if re.fullmatch(r"_[^\W_]\w*__\w+", name)]
    for frame, source in project_frames(context, failure):
        for name in names:
            found = _at(context, source, frame.line, name)
            if found and (found.form is Form.GLOBAL) == (failure.kind is Kind.UNDEFINED_NAME):
                receiver = found.receiver if found.form is Form.ATTRIBUTE else None
                live = frame.values.get(source.segment(receiver)) if receiver else None
                if failure.name or (live and name not in live.attributes):
                    yield MissingName(found, failure.owner or live)


@memoize
def _at(context: Context, source: Source, line: int, name: str) -> Reference | None:
    first, last = statement_lines(source, line)
    found = references(symbols(context), source, name.__eq__, range(first, last + 1))
    scopes = scopes_of(source)
    unbound = (use for use in found if use.form is not Form.GLOBAL or not scopes.binder(use.node, name))
    return min(unbound, key=lambda reference: abs(reference.line - line), default=None)


def causes(context: Context, missing: MissingName) -> list[NameChange]:
    """The changes that would explain it, the original one before any import of it."""
    found = [change for change in changes(context).of_name(missing.name) if _explains(context, change, missing)]
    return sorted(found, key=lambda change: change.is_import)


def _explains(context: Context, change: NameChange, missing: MissingName) -> bool:
    owner, reference = missing.reference.owner, missing.reference
    if change.owner:
        if owner is None and not missing.live:  # The static check found that nothing else can be meant.
            return member_uses(context, change, change.owner).is_stale(reference)
        if reference.form is Form.GLOBAL:
            return scopes_of(missing.source).home(reference.node) is change.owner.node
        return is_instance_of(context, missing, change.owner)
    if not change.is_global:
        return False
    if not isinstance(owner, Module):
        return missing.live is not None and missing.live.type == "module"
    before = codebase(context).before
    homes = {owner.stem, *(place.stem for place in before.import_chain(owner.stem, missing.name))}
    re_exporters = (place.stem for place in symbols(context).import_chain(owner.stem, missing.name))
    return not {change.stem, change.old_stem}.isdisjoint({*homes, *re_exporters})


def is_instance_of(context: Context, missing: MissingName, owner: Class) -> bool:
    """Whether the object that lacked the name is that class, a subclass, or an instance of either."""
    now, live = symbols(context), missing.live
    if (known := class_of(missing.reference.owner)) and owner in now.mro(known):
        return True
    if not live:
        return False
    names = {name for text in (live.type, live.text) if (name := text.rpartition(".")[2]).isidentifier()}
    return any(owner in now.mro(candidate) for name in names for candidate in codebase(context).classes_named(name))


def known_names(context: Context, missing: MissingName) -> set[str]:
    """The names that the object does have."""
    now, owner = symbols(context), missing.reference.owner
    known = class_of(owner)
    written = now.names(owner.stem) if isinstance(owner, Module) else now.member_names(known) if known else set()
    live = missing.live.attributes if missing.live else ()
    private = {name[name.index("__", 1) :] for name in live if "__" in name[1:-2] and missing.name.startswith("__")}
    return {*written, *live, *private, *missing.suggested}


class RejectedKeyword(NamedTuple):
    name: str
    source: Source
    call: ast.Call
    keyword: ast.keyword
    frames: tuple[Frame, ...] = ()
    by: str = ""
    """The function that the error names, which the call may reach through others."""


def rejected_keyword(finding: Finding, context: Context) -> RejectedKeyword | None:
    if finding.kind is Kind.UNEXPECTED_KEYWORD and not finding.failure and (source := parsed(context, finding.path)):
        return _keyword_at(source, finding.line, finding.name)
    for failure in with_causes(finding.failure):
        if failure.kind is Kind.UNEXPECTED_KEYWORD:
            names = [failure.facts.name] if failure.facts.name else failure.facts.words
            for frame, source in project_frames(context, failure):
                if found := next(filter(None, (_keyword_at(source, frame.line, name) for name in names)), None):
                    return found._replace(frames=failure.frames, by=failure.facts.function)
    return None


def _keyword_at(source: Source, line: int, name: str) -> RejectedKeyword | None:
    given = ((call, keyword) for call in nodes_at(source, line, ast.Call) for keyword in call.keywords)
    return next((RejectedKeyword(name, source, call, keyword) for call, keyword in given if keyword.arg == name), None)


def lost_names_behind(finding: Finding, context: Context) -> Iterator[NameChange]:
    if missing := missing_in(finding, context):
        # A file that lost its own import has a missing import.
        is_bare = missing.reference.form is Form.GLOBAL
        yield from (change for change in causes(context, missing) if not (is_bare and change.is_import))
    elif rejected := rejected_keyword(finding, context):
        fields = changes(context).of_name(rejected.name)
        yield from (change for change in fields if change.owner and change.owner.node.name == last_name(rejected.call))
    elif finding.kind is Kind.STALE_REFERENCE or (finding.kind is Kind.MISSING_ATTRIBUTE and not finding.path):
        # An override, or `patch` as a decorator, which fails outside the project.
        yield from changes(context).of_name(finding.name)
    elif finding.kind is Kind.MISSING_MODULE and (source := context.project.readable(finding.path)):
        # The module was deleted, and what it held may have gone to others.
        for use in (use for use in module_references(source) if use.statement.lineno == finding.line):
            stem = symbols(context).locate(source.path, use.module)
            lost = (change for name in use.names for change in changes(context).of_name(name))
            yield from (change for change in lost if change.old_stem == stem)


def member_uses(context: Context, lost: LostName, owner: Class, new_name: str = "") -> MemberUses:
    """With the lookups that a failing run showed to be made on an instance of the class."""
    found = (missing_in(finding, context) for finding in context.diagnosis.failures if finding.name == lost.name)
    confirmed = [missing.reference for missing in found if missing and is_instance_of(context, missing, owner)]
    return MemberUses(codebase(context), vocabulary(context), lost, owner, confirmed, new_name)
