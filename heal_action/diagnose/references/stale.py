"""Finds, in any file, what still uses a module, name or signature that the change removed."""

from __future__ import annotations

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from heal_action.analysis.definitions import is_delegated, providers
from heal_action.analysis.guarded import is_guarded
from heal_action.analysis.inference import Class, Module, class_of
from heal_action.analysis.module_paths import child, folders_above, leaf, stem_of
from heal_action.analysis.references import Form, Reference, module_references, references_to
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.spelling import words
from heal_action.analysis.syntax_tree import Function, last_name
from heal_action.core.evidence import Confidence
from heal_action.core.kinds import Facts, Kind
from heal_action.core.records import Finding
from heal_action.diagnose.references.broken import Checks, finding, reference_finding
from heal_action.project.source import Source

if TYPE_CHECKING:  # Most commits remove nothing, and need not load these.
    from heal_action.analysis.changes.change_set import ChangeSet
    from heal_action.analysis.changes.records import LostName, Replaced

MAX_UNFILTERED_FILES = 20
MAX_FILES = 200
"""For one word. It is enough to find some stale uses, since the repair looks everywhere."""
_MAY_DEFINE = re.compile(
    r"[^\s#]|(?: {1,4}|\t)\w+ *[:=,]"  # in a module or a class
    r"|\s*(?:(?:async|def|class|from|import)\b|self\.\w+.*=|.*\bas |[*\w]+ *[:=].*[,:]$)"
)
_LONE_PARAMETER = re.compile(r"\s+[*\w]+(?:: [^=]*)?(?:,|\).*:)?$")


class StaleUses:
    def __init__(self, checks: Checks, sources: Sequence[Source]) -> None:
        self._checks, self._codebase = checks, checks.codebase
        self._lost: dict[str, list[LostName]] = defaultdict(list)
        self._changed_callees: set[str] = set()
        """The functions and classes whose signatures changed."""
        self._lost_modules: set[str] = set()
        self._patterns: dict[str, set[str]] = defaultdict(set)
        """By word: a file that really uses it matches one of these."""
        for source in sources:
            self._note_changes(source)
        for path in set(checks.codebase.project.touched) & checks.codebase.moves.keys():
            stems = [stem_of(path), *folders_above(path)[:-1]] if checks.codebase.moves[path] != path else []
            self._lost_modules.update(filter(checks.is_absent, stems))

    @cached_property
    def _changes(self) -> ChangeSet:
        from heal_action.analysis.changes.change_set import changes_of

        return changes_of(self._codebase.project)

    def _replacement(self, lost: LostName) -> Replaced | None:
        from heal_action.analysis.changes.records import Replaced

        return change if isinstance(change := self._changes.classify(lost), Replaced) else None

    def _note_changes(self, source: Source) -> None:
        earlier = self._codebase.earlier(source)
        if not earlier or earlier.data == source.data or not source.tree:
            return
        before, now = (Counter(map(str.rstrip, version.lines)) for version in (earlier, source))
        gone, added = before - now, now - before
        if not any(map(_MAY_DEFINE.match, gone)) and not any(map(_LONE_PARAMETER.match, gone + added)):
            return
        module = re.escape(leaf(stem_of(source.path)))
        for change in self._changes.signatures_in(source):
            if change.may_break_callers:
                self._changed_callees.add(change.called_name)
                self._patterns[change.called_name].add(rf"\b({module}|{re.escape(change.new.qualified[0])})\b")
        for lost in self._changes.lost_in(source):
            if not isinstance(lost.old.scope, Function):
                self._lost[lost.name].append(lost)
                self._patterns[lost.name].add(_use_pattern(lost, module))

    def findings(self) -> Iterator[Finding]:
        modules = set(map(leaf, self._lost_modules))
        wanted = {*self._lost, *modules}
        for source in self._files_to_check(modules):
            yield from self._stale_imports(source)
            for reference in references_to(self._checks.now, source, *wanted):
                if message := self._problem(reference):
                    yield reference_finding(Kind.STALE_REFERENCE, message, reference)
            yield from self._overrides(source)
            for call in scopes_of(source).all(ast.Call):
                if last_name(call.func) in self._changed_callees:
                    yield from self._checks.wrong_call(source, call)

    def _files_to_check(self, modules: set[str]) -> Iterator[Source]:
        project, chosen = self._codebase.project, set()
        for word, paths in self._codebase.mentions({*self._patterns, *modules}).items():
            is_import = word not in self._changed_callees and all(lost.is_import for lost in self._lost.get(word, ()))
            name = re.escape(word)
            as_module = {rf"(?m)^[ \t]*(from|import)\b.*\b{name}\b|\.{name}\b|^\s*{name},"} if word in modules else ()
            if is_import or len(paths) > MAX_UNFILTERED_FILES:
                patterns = [re.compile(pattern.encode()) for pattern in (*self._patterns.get(word, ()), *as_module)]
                texts = ((path, self._codebase.bytes_on_disk(path)) for path in paths)
                paths = [path for path, text in texts if any(pattern.search(text) for pattern in patterns)]
            chosen.update(paths[:MAX_FILES])
        return filter(None, (project.readable(path) for path in sorted(chosen) if not project.excludes(path)))

    def _stale_imports(self, source: Source) -> Iterator[Finding]:
        now = self._checks.now
        for use in module_references(source) if self._lost_modules else ():
            stem = now.locate(source.path, use.module)
            if stem in self._lost_modules and stem and not is_guarded(source, use.statement):
                name = self._checks.module_label(source.path, now.layout.first_missing(stem))
                if "." in name or not self._checks.session.interpreter.has_module(name):
                    message = f"the change removed the module `{name}`"
                    yield finding(Kind.MISSING_MODULE, message, source, use.statement.lineno, Facts(name=name))

    def _overrides(self, source: Source) -> Iterator[Finding]:
        """Under its old name an override is never called, and nothing raises."""
        scopes, now = scopes_of(source), self._checks.now
        for node in scopes.all(ast.ClassDef):
            own = scopes.bindings(node)
            for lost in (lost for name in own for lost in self._lost.get(name, ()) if lost.owner):
                method = own[lost.name][0]
                if not isinstance(method, Function) or lost.owner not in now.mro(Class(source, node)):
                    continue
                change = self._replacement(lost)
                if not change or (change.evidence.shortfall and not change.is_identical):
                    continue
                is_old = method.lineno not in self._codebase.project.changed_lines(source.path)
                if is_old and change.new_name not in own:
                    message = f"this overrides `{lost.name}`, which the change renamed to `{change.new_name}`"
                    yield finding(Kind.STALE_REFERENCE, message, source, method.lineno, Facts(name=lost.name))

    def _problem(self, reference: Reference) -> str | None:
        name, owner, checks = reference.name, reference.owner, self._checks
        if isinstance(owner, Module):
            was_a_module = child(owner.stem, name) in self._lost_modules
            was_there = was_a_module or self._codebase.before.has(self._old_stem(owner.stem), name)
            is_stale = was_there and checks.module_lacks(reference)
            return f"the change removed `{name}` from {checks.now.layout.file(owner.stem)}" if is_stale else None
        for lost in self._lost.get(name, ()):
            if not lost.owner:
                continue
            if known := class_of(owner):
                is_stale = lost.owner in checks.now.mro(known) and checks.class_lacks(reference)
            else:
                is_stale = owner is None and self._can_only_mean(reference, lost)
            if is_stale:
                return f"the change removed `{name}` from `{lost.owner.node.name}`"
        return None

    def _old_stem(self, stem: str) -> str:
        path = self._checks.now.layout.file(stem)
        return stem_of(self._codebase.old_path(path) or path) if path else stem

    def _can_only_mean(self, reference: Reference, lost: LostName) -> bool:
        """A call on an object of unknown class, by a distinctive name that only a renamed method had."""
        name, method = reference.name, lost.nodes[0]
        if reference.form is not Form.ATTRIBUTE or not reference.is_called:
            return False
        if not isinstance(method, Function) or len(words(name)) < 2 or is_delegated(lost.old.source, method, name):
            return False
        change = self._replacement(lost)
        if not change or not reference.is_needed or not lost.owner:
            return False
        from heal_action.analysis.receivers import family_of

        family = family_of(self._codebase, lost.owner)
        if not family.fits(reference) and (change.confidence is Confidence.GUESS or family.excludes(reference)):
            return False
        return not any(providers(self._codebase, name)) and not self._checks.is_external(name)


def _use_pattern(lost: LostName, module: str) -> str:
    name = re.escape(lost.name)
    if lost.owner:
        return rf"\b{re.escape(lost.owner.node.name)}\b"
    through = rf"""{module}(\.|, *["']){name}\b|({module}|from \.+) +import +(\*|(\([^)]*|[^\n]*)\b{name}\b)"""
    is_exported = lost.new and lost.new.source.path.endswith("__init__.py")
    return rf"""{through}|["']{name}["']""" if is_exported else through if lost.is_import else rf"\b{module}\b"
