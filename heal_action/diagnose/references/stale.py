"""Finds, in any file, what still uses a module or a name that the change removed."""

import ast
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from msgspec.structs import replace

from heal_action.analysis.changes.change_set import changes_in
from heal_action.analysis.changes.records import LostName, Replaced
from heal_action.analysis.entry_points import entry_points
from heal_action.analysis.fields import field_references
from heal_action.analysis.guarded import is_guarded
from heal_action.analysis.inference import Class, Module, class_of
from heal_action.analysis.module_paths import child, folders_above, leaf, stem_of
from heal_action.analysis.references import Reference, module_references, references_to
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import Function
from heal_action.core.kinds import Facts, Kind
from heal_action.core.records import Finding, Severity
from heal_action.diagnose.references.broken import Checks, finding, reference_finding
from heal_action.diagnose.references.unknown_objects import UnknownObjects
from heal_action.project.source import Source

MAX_UNFILTERED_FILES = 20
MAX_FILES = 200
"""For one word. It is enough to find some stale uses, since the repair looks everywhere."""


class StaleUses:
    def __init__(self, checks: Checks, sources: Sequence[Source], deleted: Collection[str]) -> None:
        self._checks, self._codebase = checks, checks.codebase
        self._changes, self._unknown = changes_in(checks.codebase), UnknownObjects(checks)
        self._lost: dict[str, list[LostName]] = defaultdict(list)
        self._lost_modules: set[str] = set()
        self._patterns: dict[str, set[str]] = defaultdict(set)
        """By word: a file that really uses it matches one of these."""
        for source in sources:
            self._note_changes(source)
        for path in deleted:
            self._lost_modules.update(filter(checks.is_absent, [stem_of(path), *folders_above(path)[:-1]]))

    def _note_changes(self, source: Source) -> None:
        module = re.escape(leaf(stem_of(source.path)))
        for lost in self._changes.lost_in(source):
            if not isinstance(lost.old.scope, Function):
                self._lost[lost.name].append(lost)
                self._patterns[lost.name].update(_use_patterns(lost, module))

    def findings(self) -> Iterator[Finding]:
        modules = set(map(leaf, self._lost_modules))
        wanted = {*self._lost, *modules}
        for source in self._files_to_check(modules):
            yield from self._stale_imports(source)
            for reference in (*references_to(self._checks.now, source, *wanted), *self._fields(source)):
                if message := self._problem(reference):
                    yield reference_finding(Kind.STALE_REFERENCE, message, reference)
                elif message := self._suspicion(reference):
                    yield replace(reference_finding(Kind.STALE_REFERENCE, message, reference), severity=Severity.LOW)
            yield from self._overrides(source)
        yield from self._entry_points()

    def _fields(self, source: Source) -> Iterator[Reference]:
        for name, found in self._lost.items():
            if any(lost.owner and not isinstance(lost.nodes[0], Function) for lost in found) and name in source.text:
                yield from field_references(self._checks.now, source, name)

    def _entry_points(self) -> Iterator[Finding]:
        now = self._checks.now
        for lost in (lost for found in self._lost.values() for lost in found if lost.is_global):
            module = now.layout.name("", lost.stem)
            for source, start in entry_points(self._codebase.project, f"{module}:{lost.name}"):
                if now.lacks(lost.stem, lost.name, was_written=True):
                    message = f"the change removed `{lost.name}` from {now.layout.file(lost.stem)}"
                    yield finding(
                        Kind.STALE_REFERENCE, message, source, source.position(start)[0], Facts(name=lost.name)
                    )

    def _files_to_check(self, modules: set[str]) -> Iterator[Source]:
        project, chosen = self._codebase.project, set()
        for word, paths in self._codebase.mentions({*self._patterns, *modules}).items():
            is_import = all(lost.is_import for lost in self._lost.get(word, ()))
            name = re.escape(word)
            as_module = {rf"(?m)^[ \t]*(from|import)\b.*\b{name}\b|\.{name}\b|^\s*{name},"} if word in modules else ()
            if is_import or len(paths) > MAX_UNFILTERED_FILES:
                patterns = [re.compile(pattern.encode()) for pattern in (*self._patterns.get(word, ()), *as_module)]
                texts = ((path, self._codebase.bytes_on_disk(path)) for path in paths)
                paths = [path for path, text in texts if any(pattern.search(text) for pattern in patterns)]
            chosen.update(paths[:MAX_FILES])
        return filter(None, (project.readable(path) for path in sorted(chosen) if project.must_follow_changes(path)))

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
                change = self._changes.classify(lost)
                if not isinstance(change, Replaced) or (change.evidence.shortfall and not change.is_identical):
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
            is_stale = was_there and checks.module_lacks(reference, was_written=True)
            return f"the change removed `{name}` from {checks.now.layout.file(owner.stem)}" if is_stale else None
        for lost in self._lost.get(name, ()):
            if not lost.owner:
                continue
            if known := class_of(owner):
                is_stale = lost.owner in checks.now.mro(known) and checks.class_lacks(reference, lost=lost)
            else:
                is_stale = owner is None and self._unknown.can_only_be(reference, lost)
            if is_stale:
                return f"the change removed `{name}` from `{lost.owner.node.name}`"
        return None

    def _old_stem(self, stem: str) -> str:
        path = self._checks.now.layout.file(stem)
        return stem_of(self._codebase.old_path(path) or path) if path else stem

    def _suspicion(self, reference: Reference) -> str | None:
        for lost in self._lost.get(reference.name, ()):
            if lost.owner and self._unknown.may_be(reference, lost):
                owner = lost.owner.node.name
                return f"the change removed `{lost.name}` from `{owner}`, and heal cannot tell whether this is one"
        return None


def _use_patterns(lost: LostName, module: str) -> list[str]:
    """Each starts with a literal, which makes the search many times quicker."""
    name = re.escape(lost.name)
    if lost.owner:
        return [_whole_word(re.escape(lost.owner.node.name)), rf"\.{name}\b(?<!self\.{name})"]
    imports = rf" +import +(\*|(\([^)]*|[^\n]*)\b{name}\b)"
    through = [rf"""{module}((\.|, *["']){name}\b|{imports})""", rf"from \.+{imports}"]
    if lost.new and lost.new.source.path.endswith("__init__.py"):
        return [*through, rf"""{name}["'](?<=["']{name}.)"""]
    return through if lost.is_import else [_whole_word(module)]


def _whole_word(word: str) -> str:
    return rf"{word}\b(?<!\w{word})"
