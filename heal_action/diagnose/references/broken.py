"""Tells whether one reference, import or call is broken. Where there is any doubt, it is not."""

import ast
import glob
from collections.abc import Iterator
from typing import TYPE_CHECKING

from heal_action.analysis.call_binding import BoundCall
from heal_action.analysis.callees import bind_to, routine_of
from heal_action.analysis.codebase import Codebase
from heal_action.analysis.definitions import Provider, providers
from heal_action.analysis.guarded import is_guarded
from heal_action.analysis.inference import Class, Module, Symbols, class_of
from heal_action.analysis.module_paths import child, leaf, parent
from heal_action.analysis.references import Form, Reference
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import Function, last_name
from heal_action.analysis.vocabulary import vocabulary_of
from heal_action.core.kinds import CALL_KINDS, IMPORT_KINDS, Facts, Kind
from heal_action.core.records import Finding, Severity
from heal_action.execute.session import Session
from heal_action.project.project import is_test
from heal_action.project.source import Source

if TYPE_CHECKING:
    from heal_action.analysis.changes.records import LostName

SOURCE = "references"
_CODES = {
    Kind.STALE_REFERENCE: "stale-name",
    Kind.STALE_USE: "stale-use",
    Kind.STALE_MENTION: "stale-mention",
    Kind.UNKNOWN_REFERENCE: "unknown-name",
    Kind.MISSING_MODULE: "unknown-module",
    Kind.IMPORT_CYCLE: "import-cycle",
    **dict.fromkeys(CALL_KINDS, "wrong-call"),
}


def finding(kind: Kind, message: str, source: Source, line: int, facts: Facts, *, is_import: bool = False) -> Finding:
    severity = Severity.CRITICAL if is_import or kind in IMPORT_KINDS else Severity.HIGH
    code, path = _CODES[kind], source.path
    return Finding(SOURCE, code, message, severity, "names", path, line, name=facts.name, kind=kind, facts=facts)


def reference_finding(kind: Kind, message: str, reference: Reference) -> Finding:
    facts, is_import = Facts(name=reference.name), reference.form is Form.IMPORT
    return finding(kind, message, reference.source, reference.line, facts, is_import=is_import)


def call_findings(label: str, bound: BoundCall, source: Source, call: ast.Call) -> Iterator[Finding]:
    for name in bound.unknown:
        message, facts = f"`{label}` has no parameter `{name}`", Facts(name=name, function=label)
        yield finding(Kind.UNEXPECTED_KEYWORD, message, source, call.lineno, facts)
    if bound.missing and not bound.unknown:
        message = f"`{label}` needs an argument for `{bound.missing[0]}`"
        facts = Facts(function=label, parameters=bound.missing)
        yield finding(Kind.MISSING_ARGUMENT, message, source, call.lineno, facts)
    elif bound.surplus and not bound.unknown:
        message = f"`{label}` is given too many arguments"
        yield finding(Kind.TOO_MANY_ARGUMENTS, message, source, call.lineno, Facts(function=label))
    elif bound.repeated and not bound.unknown:
        message, facts = f"`{label}` is given `{bound.repeated[0]}` twice", Facts(function=label)
        yield finding(Kind.DUPLICATE_ARGUMENT, message, source, call.lineno, facts)


class Checks:
    def __init__(self, session: Session, codebase: Codebase) -> None:
        self.session, self.codebase = session, codebase
        self.now = self.codebase.now

    def is_absent(self, stem: str) -> bool:
        """git does not list what is generated or compiled, so the disk is asked too."""
        if self.now.layout.exists(stem):
            return False
        path = self.codebase.project.root / stem
        files = (*path.parent.glob(f"{glob.escape(path.name)}.*"), *path.glob("*.*"))
        return all(file.suffix in (".orig", ".bak", ".rej") for file in files)

    def module_lacks(self, reference: Reference, *, was_written: bool = False) -> bool:
        owner, name = reference.owner, reference.name
        if (
            not isinstance(owner, Module)
            or name.endswith("__")
            or not self.now.lacks(owner.stem, name, was_written=was_written)
        ):
            return False
        # ruff reports these, except where it cannot see.
        if reference.form is Form.GLOBAL and "*" not in scopes_of(reference.source).bindings():
            return False
        if reference.form is Form.EXPORT and not reference.source.path.endswith("__init__.py"):
            return False
        is_needed = reference.is_needed or (was_written and _is_setting(reference))
        if not is_needed or not self.is_absent(child(owner.stem, name)):
            return False
        found = providers(self.codebase, name)
        return not any(provider.may_set_anywhere or _is_set_by_name(*provider[:2]) for provider in found)

    def class_lacks(self, reference: Reference, *, lost: "LostName | None" = None) -> bool:
        """If the change `lost` the name, neither an old string of that name nor a base like `Enum` supplies it."""
        owner, name, now = class_of(reference.owner), reference.name, self.now
        if not owner or name.startswith("__") or name in now.member_names(owner) or hasattr(type, name):
            return False
        if (self.may_make(owner, lost) if lost else not now.is_plain(owner)) or not reference.is_needed:
            return False
        if None in now.mro(owner) and not (lost and _has_fields(now, owner)) and self.is_external(name):
            return False
        # `self` may be any subclass, with any other base.
        is_self = last_name(getattr(reference.node, "value", None)) in ("self", "cls")
        is_data = lost is not None and not isinstance(lost.nodes[0], Function)
        for provider in providers(self.codebase, name):
            is_below = provider.owner and (is_self or owner in now.mro(provider.owner))
            is_string = isinstance(provider.node, ast.Constant) and provider.node.value == name
            is_string = is_string and provider.node is not reference.node and not (lost and self._is_old(provider))
            may_name_it = isinstance(provider.node, ast.Constant | ast.keyword) and not now.is_plain(owner)
            if provider.may_set_anywhere or is_below or is_string or (may_name_it and is_data):
                return False
        return True

    def may_make(self, owner: Class, lost: "LostName") -> bool:
        """Whether a class may now get by other means a member that used to be written out."""
        signs, old = self.now.dynamic_signs(owner), lost.old
        if not signs or not lost.owner or not isinstance(old.scope, ast.ClassDef):
            return False
        is_as_before = self.now.dynamic_signs(lost.owner) == self.codebase.before.dynamic_signs(
            Class(old.source, old.scope)
        )
        return not is_as_before or any("__getattr" in sign for sign in signs)

    def _is_old(self, provider: Provider) -> bool:
        line = getattr(provider.node, "lineno", 0)
        earlier = self.codebase.earlier(provider.source)
        return earlier is not None and provider.source.line(line).strip() in earlier.text

    def is_external(self, name: str) -> bool:
        """Libraries that are not installed may have any name."""
        interpreter, words = self.session.interpreter, vocabulary_of(self.session)
        return (bool(words.libraries) and not interpreter.found) or words.is_external(name)

    def wrong_call(self, source: Source, call: ast.Call) -> Iterator[Finding]:
        called = self.now.resolve(source, call.func)
        routine = routine_of(self.now, called)
        if not routine or (bound := bind_to(routine, call)).fits or is_guarded(source, call):
            return
        if self._may_be_replaced(source, call) or self.now.layout.has_stub(routine.source.path):
            return
        label = called.node.name if isinstance(called, Class) else routine.node.name
        yield from call_findings(label, bound, source, call)

    def _may_be_replaced(self, source: Source, call: ast.Call) -> bool:
        """A subclass may override what is called, and a test may replace it."""
        if last_name(call) == "cls":
            return True
        name, receiver = last_name(call), getattr(call.func, "value", None)
        owner = class_of(self.now.resolve(source, receiver))
        for provider in providers(self.codebase, name):
            other = provider.owner if owner and provider.owner not in self.now.mro(owner) else None
            if provider.may_set_anywhere or (other and (last_name(receiver) == "self" or owner in self.now.mro(other))):
                return True
        return False

    def module_label(self, importer: str, stem: str) -> str:
        """As Python would name it in an error."""
        above = self.now.layout.name(importer, parent(stem)) if self.now.layout.exists(parent(stem)) else None
        return f"{above}.{leaf(stem)}" if above and self.now.layout.is_package(parent(stem)) else leaf(stem)


def _is_setting(reference: Reference) -> bool:
    """A dotted path in a module of settings is there to be imported."""
    is_path = (
        reference.form is Form.TARGET and "settings" in reference.source.path and not is_test(reference.source.path)
    )
    return is_path and not scopes_of(reference.source).functions_around(reference.node)


def _is_set_by_name(source: Source, node: ast.AST | None) -> bool:
    call = scopes_of(source).parents[node] if isinstance(node, ast.Constant) else None
    return isinstance(call, ast.Call) and isinstance(call.func, ast.Name) and call.func.id == "setattr"


def _has_fields(now: Symbols, owner: Class) -> bool:
    from heal_action.analysis.fields import has_fields

    return has_fields(now, owner)
