"""The reference that a finding says leads nowhere, and what the change has to do with it."""

import ast
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from heal_action.analysis.changes.removals import Removal
from heal_action.analysis.changes.renames import RenameDetector
from heal_action.analysis.inference import Class, Module, class_of
from heal_action.analysis.references import Form, Reference, references
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import statement_lines
from heal_action.core.records import Confidence, Failure, Finding, Value
from heal_action.diagnose.context import Context
from heal_action.diagnose.failures import SOURCE
from heal_action.diagnose.references.faults import STALE_NAME, UNKNOWN_NAME
from heal_action.project.source import Source
from heal_action.repair.support.names.evidence import (
    chain,
    is_import_error,
    may_repair,
    own_frames,
    parsed,
    remembered,
    states,
    symbols,
)

MOST_REMOVALS = 100
_STATIC = (STALE_NAME, UNKNOWN_NAME, "F821", "F822", "attr-defined", "name-defined")
_RAISED = ("AttributeError", "ImportError", "NameError")
_CYCLE = re.compile(r"partially initialized|circular import")


class Missing(NamedTuple):
    reference: Reference
    live: Value | None = None
    """The object that lacked the name, if a run saw it."""
    hinted: tuple[str, ...] = ()
    """The names that a type checker offers in its place."""

    @property
    def name(self) -> str:
        return self.reference.name

    @property
    def source(self) -> Source:
        return self.reference.source


def is_cycle(finding: Finding) -> bool:
    return bool(finding.failure and finding.failure.exception in _RAISED and _CYCLE.search(finding.failure.message))


def missing_in(finding: Finding, context: Context) -> Missing | None:
    if is_cycle(finding) or not may_repair(finding, context):
        return None
    if finding.code in _STATIC and (source := parsed(context, finding.path)):
        found = _at(context, source, finding.line, finding.name)
        hinted = tuple(re.findall(r'"(\w+)"', finding.message.partition("; maybe ")[2].partition("?")[0]))
        return Missing(found, finding.failure.owner if finding.failure else None, hinted) if found else None
    raised = (each for each in chain(finding.failure) if each.exception in _RAISED)
    return next((missing for failure in raised for missing in _raised(context, failure)), None)


def _raised(context: Context, failure: Failure) -> Iterator[Missing]:
    # A `__getattr__` words its error as it likes, and Python mangles a private name.
    names = [failure.name] if failure.name else re.findall(r"\w+", failure.message)[-12:]
    names += [name[name.index("__", 1) :] for name in names if re.fullmatch(r"_[^\W_]\w*__\w+", name)]
    for frame, source in own_frames(context, failure):
        for name in names:
            found = _at(context, source, frame.line, name)
            if found and (found.form is Form.GLOBAL) == (failure.exception == "NameError"):
                receiver = getattr(found.node, "value", None) if found.form is Form.ATTRIBUTE else None
                live = frame.values.get(source.segment(receiver)) if receiver else None
                if failure.name or (live and name not in live.attributes):
                    yield Missing(found, failure.owner or live)


@remembered
def _at(context: Context, source: Source, line: int, name: str) -> Reference | None:
    first, last = statement_lines(source, line)
    found = references(symbols(context), source, lambda word, at: word == name and first <= at <= last)
    scopes = scopes_of(source)
    asking = (each for each in found if each.form is not Form.GLOBAL or not scopes.binder(each.node, name))
    return min(asking, key=lambda each: abs(each.line - line), default=None)


@remembered
def succession(context: Context) -> RenameDetector:
    return RenameDetector(states(context))


@remembered
def removals(context: Context, name: str) -> list[Removal]:
    return list(succession(context).removals(name)) if name else []


def unseen_renames(finding: Finding, context: Context) -> list[Removal]:
    """`__getattr__`, `getattr` with a default and `**kwargs` take an old name in silence, and a test fails later."""
    is_unexplained = finding.source == SOURCE and finding.family != "syntax" and not is_import_error(finding)
    return _sure_renames(context) if is_unexplained and not finding.name else []


@remembered
def _sure_renames(context: Context) -> list[Removal]:
    found = (each for each in islice(succession(context).removals(), MOST_REMOVALS) if not each.is_import)
    return [each for each in found if (heir := succession(context).of(each)) and heir.confidence is Confidence.SURE]


def causes(context: Context, missing: Missing) -> list[Removal]:
    """The removals that would explain it, the original one before any import of it."""
    found = [each for each in removals(context, missing.name) if _explains(context, each, missing)]
    return sorted(found, key=lambda each: each.is_import)


def _explains(context: Context, removal: Removal, missing: Missing) -> bool:
    owner, reference = missing.reference.owner, missing.reference
    if removal.owner:
        if reference.form is Form.GLOBAL:
            return scopes_of(missing.source).home(reference.node) is removal.owner.node
        return is_of(context, missing, removal.owner)
    if not removal.is_global:
        return False
    if not isinstance(owner, Module):
        return missing.live is not None and missing.live.type == "module"
    before = states(context).before
    homes = {owner.stem, *(place.stem for place in before.trail(owner.stem, missing.name))}
    passed_on = (place.stem for place in symbols(context).trail(owner.stem, missing.name))
    return not {removal.stem, removal.old_stem}.isdisjoint({*homes, *passed_on})


def is_of(context: Context, missing: Missing, owner: Class) -> bool:
    """Whether the object that lacked the name is that class, a subclass, or an instance of either."""
    now, live = symbols(context), missing.live
    if (known := class_of(missing.reference.owner)) and owner in now.lineage(known):
        return True
    if not live:
        return False
    names = {name for each in (live.type, live.text) if (name := each.rpartition(".")[2]).isidentifier()}
    return any(owner in now.lineage(each) for name in names for each in classes_named(context, name))


def classes_named(context: Context, name: str) -> Iterator[Class]:
    for source in states(context).mentioning([name]):
        yield from (Class(source, node) for node in scopes_of(source).all(ast.ClassDef) if node.name == name)
