"""Tells whether one reference, import or call is broken. Where there is any doubt, it is not."""

import ast
import glob
from collections.abc import Iterator

from heal_action.analysis.callees import mismatch, routine_of
from heal_action.analysis.definitions import providers
from heal_action.analysis.inference import Class, Module, class_of
from heal_action.analysis.module_paths import child, leaf, parent
from heal_action.analysis.references import Form, Reference, is_guarded
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.symbols import States
from heal_action.analysis.syntax_tree import last_name
from heal_action.analysis.vocabulary import vocabulary_of
from heal_action.core.records import Finding, Severity
from heal_action.execute.session import Session
from heal_action.project.source import Source

SOURCE = "references"
STALE_NAME, UNKNOWN_NAME, UNKNOWN_MODULE, WRONG_CALL = "stale-name", "unknown-name", "unknown-module", "wrong-call"
IMPORT_CYCLE = "import-cycle"


def finding(code: str, message: str, source: Source, line: int, name: str, *, is_import: bool = False) -> Finding:
    severity = Severity.CRITICAL if is_import else Severity.HIGH
    return Finding(SOURCE, code, message, severity, "names", source.path, line, name=name)


def about(code: str, message: str, reference: Reference) -> Finding:
    is_import = reference.form is Form.IMPORT
    return finding(code, message, reference.source, reference.line, reference.name, is_import=is_import)


class Faults:
    def __init__(self, session: Session, states: States) -> None:
        self.session, self.states, self.now = session, states, states.now

    def is_absent(self, stem: str) -> bool:
        """git does not list what is generated or compiled, so the disk is asked too."""
        if self.now.layout.exists(stem):
            return False
        path = self.states.project.root / stem
        files = (*path.parent.glob(f"{glob.escape(path.name)}.*"), *path.glob("*.*"))
        return all(file.suffix in (".orig", ".bak", ".rej") for file in files)

    def module_lacks(self, reference: Reference) -> bool:
        owner, name = reference.owner, reference.name
        if not isinstance(owner, Module) or name.endswith("__") or not self.now.lacks(owner.stem, name):
            return False
        # ruff reports these, except where it cannot see.
        if reference.form is Form.GLOBAL and "*" not in scopes_of(reference.source).bindings():
            return False
        if reference.form is Form.EXPORT and not reference.source.path.endswith("__init__.py"):
            return False
        if not reference.is_needed or not self.is_absent(child(owner.stem, name)):
            return False
        return not any(
            each.node is None or (isinstance(each.node, ast.Attribute) and not each.owner) or _is_set_by_name(*each[:2])
            for each in providers(self.states, name)
        )

    def class_lacks(self, reference: Reference) -> bool:
        owner, name, now = class_of(reference.owner), reference.name, self.now
        if not owner or name.startswith("__") or name in now.member_names(owner) or hasattr(type, name):
            return False
        if not now.is_plain(owner) or not reference.is_needed:
            return False
        if None in now.lineage(owner) and self.is_foreign(name):
            return False
        # `self` may be any subclass, with any other base.
        is_self = last_name(getattr(reference.node, "value", None)) in ("self", "cls")
        for each in providers(self.states, name):
            if each.owner and (is_self or owner in now.lineage(each.owner)):
                return False
            if not each.owner and (each.node is None or isinstance(each.node, ast.Attribute)):
                return False
            if isinstance(each.node, ast.Constant) and each.node is not reference.node and each.node.value == name:
                return False
        return True

    def is_foreign(self, name: str) -> bool:
        """Libraries that are not installed may have any name."""
        interpreter, words = self.session.interpreter, vocabulary_of(self.states)
        return (bool(words.libraries) and not interpreter.found) or words.is_foreign(name, interpreter.import_path)

    def wrong_call(self, source: Source, call: ast.Call) -> Iterator[Finding]:
        called = self.now.meaning(source, call.func)
        routine = routine_of(self.now, called)
        if not routine or not (wrong := mismatch(routine, call)) or is_guarded(source, call):
            return
        if self._may_be_another(source, call) or self.now.layout.has_stub(routine.source.path):
            return
        label = called.node.name if isinstance(called, Class) else routine.node.name
        if wrong.unknown:
            for name in wrong.unknown:
                yield finding(WRONG_CALL, f"`{label}` has no parameter `{name}`", source, call.lineno, name)
        elif wrong.missing:
            yield finding(WRONG_CALL, f"`{label}` needs an argument for `{wrong.missing[0]}`", source, call.lineno, "")
        else:
            yield finding(WRONG_CALL, f"`{label}` is given too many arguments", source, call.lineno, "")

    def _may_be_another(self, source: Source, call: ast.Call) -> bool:
        """A subclass may override what is called, and a test may replace it."""
        if last_name(call) == "cls":
            return True
        name, receiver = last_name(call), getattr(call.func, "value", None)
        owner = class_of(self.now.meaning(source, receiver))
        for each in providers(self.states, name):
            if each.node is None or (isinstance(each.node, ast.Attribute) and not each.owner):
                return True
            is_below = owner and each.owner and each.owner not in self.now.lineage(owner)
            if is_below and each.owner and (last_name(receiver) == "self" or owner in self.now.lineage(each.owner)):
                return True
        return False

    def module_label(self, importer: str, stem: str) -> str:
        """As Python would name it in an error."""
        above = self.now.layout.name(importer, parent(stem)) if self.now.layout.exists(parent(stem)) else None
        return f"{above}.{leaf(stem)}" if above and self.now.layout.is_package(parent(stem)) else leaf(stem)


def _is_set_by_name(source: Source, node: ast.AST | None) -> bool:
    call = scopes_of(source).parents[node] if isinstance(node, ast.Constant) else None
    return isinstance(call, ast.Call) and isinstance(call.func, ast.Name) and call.func.id == "setattr"
