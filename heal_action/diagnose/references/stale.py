"""Finds, in any file, what still uses a module, name or signature that the change took away."""

import ast
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from heal_action.analysis.changes.removals import Removal, lost, may_break_callers, module_side
from heal_action.analysis.changes.renames import RenameDetector
from heal_action.analysis.definitions import is_delegated, providers
from heal_action.analysis.inference import Class, Module, class_of
from heal_action.analysis.module_paths import child, folders_above, leaf, stem_of
from heal_action.analysis.module_uses import first_missing, module_uses
from heal_action.analysis.references import Form, Reference, is_guarded, references
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.spelling import words
from heal_action.analysis.syntax_tree import Function, last_name
from heal_action.core.records import Confidence, Finding
from heal_action.diagnose.references.faults import STALE_NAME, UNKNOWN_MODULE, Faults, about, finding
from heal_action.project.source import Source

FEW_FILES = 20
MOST_FILES = 200
"""For one word. A check that has found a stale user has done its job, since the repair looks everywhere."""
_MAY_DEFINE = re.compile(
    r"[^\s#]|(?: {1,4}|\t)\w+ *[:=,]"  # in a module or a class
    r"|\s*(?:(?:async|def|class|from|import)\b|self\.\w+.*=|.*\bas |[*\w]+ *[:=].*[,:]$)"
)
_LONE_PARAMETER = re.compile(r"\s+[*\w]+(?:: [^=]*)?(?:,|\).*:)?$")


class StaleUsers:
    def __init__(self, faults: Faults, sources: Sequence[Source]) -> None:
        self._faults, self._states = faults, faults.states
        self._succession = RenameDetector(faults.states)
        self._removed: dict[str, list[Removal]] = defaultdict(list)
        self._resigned: set[str] = set()
        """What is called to reach a signature that changed."""
        self._gone: set[str] = set()
        self._anchors: dict[str, set[str]] = defaultdict(set)
        """By word: patterns of which a file that really uses it would match one."""
        for source in sources:
            self._compare(source)
        for path in set(faults.states.project.touched) & faults.states.moves.keys():
            stems = [stem_of(path), *folders_above(path)[:-1]] if faults.states.moves[path] != path else []
            self._gone.update(filter(faults.is_absent, stems))

    def _compare(self, source: Source) -> None:
        earlier = self._states.earlier(source)
        if not earlier or earlier.data == source.data or not source.tree:
            return
        before, now = (Counter(map(str.rstrip, each.lines)) for each in (earlier, source))
        may_differ = any(map(_MAY_DEFINE.match, before - now)) or any(
            map(_LONE_PARAMETER.match, (before - now) + (now - before))
        )
        if not may_differ:
            return
        module = re.escape(leaf(stem_of(source.path)))
        for old, new in self._succession.pairs(module_side(earlier), module_side(source)):
            if isinstance(old.scope, Function) and isinstance(new.scope, Function):
                if may_break_callers(old.scope, new.scope):
                    path = scopes_of(new.source).qualified(new.scope)
                    called = path[-2] if path[-1] == "__init__" and path[1:] else path[-1]
                    self._resigned.add(called)
                    self._anchors[called].add(rf"\b({module}|{re.escape(path[0])})\b")
                continue
            for removal in lost(old, new):
                self._removed[removal.name].append(removal)
                self._anchors[removal.name].add(_anchor(removal, module))

    def findings(self) -> Iterator[Finding]:
        modules = set(map(leaf, self._gone))
        wanted = {*self._removed, *modules}
        for source in self._suspects(modules):
            yield from self._imports_of_the_gone(source)
            for reference in references(self._faults.now, source, lambda word, _: word in wanted):
                if message := self._complaint(reference):
                    yield about(STALE_NAME, message, reference)
            yield from self._overrides(source)
            for call in scopes_of(source).all(ast.Call):
                if last_name(call.func) in self._resigned:
                    yield from self._faults.wrong_call(source, call)

    def _suspects(self, modules: set[str]) -> Iterator[Source]:
        project, chosen = self._states.project, set()
        for word, paths in self._states.mentions({*self._anchors, *modules}).items():
            is_import = word not in self._resigned and all(each.is_import for each in self._removed.get(word, ()))
            name = re.escape(word)
            as_module = {rf"(?m)^[ \t]*(from|import)\b.*\b{name}\b|\.{name}\b|^\s*{name},"} if word in modules else ()
            if is_import or len(paths) > FEW_FILES:
                patterns = [re.compile(each.encode()) for each in (*self._anchors.get(word, ()), *as_module)]
                texts = ((path, self._states.bytes_on_disk(path)) for path in paths)
                paths = [path for path, text in texts if any(pattern.search(text) for pattern in patterns)]
            chosen.update(paths[:MOST_FILES])
        return filter(None, (project.readable(path) for path in sorted(chosen) if not project.excludes(path)))

    def _imports_of_the_gone(self, source: Source) -> Iterator[Finding]:
        now = self._faults.now
        for use in module_uses(source) if self._gone else ():
            stem = now.locate(source.path, use.module)
            if stem in self._gone and stem and not is_guarded(source, use.statement):
                name = self._faults.module_label(source.path, first_missing(now, stem))
                if "." in name or not self._faults.session.interpreter.has_module(name):
                    message = f"the change took away the module `{name}`"
                    yield finding(UNKNOWN_MODULE, message, source, use.statement.lineno, name, is_import=True)

    def _overrides(self, source: Source) -> Iterator[Finding]:
        """Under its old name an override is never called, and nothing raises."""
        scopes, now = scopes_of(source), self._faults.now
        for node in scopes.all(ast.ClassDef):
            own = scopes.bindings(node)
            for removal in (each for name in own for each in self._removed.get(name, ()) if each.owner):
                method = own[removal.name][0]
                if not isinstance(method, Function) or removal.owner not in now.lineage(Class(source, node)):
                    continue
                heir = self._succession.of(removal)
                is_renamed = heir and heir.confidence is Confidence.SURE and heir.name not in own
                if heir and is_renamed and method.lineno not in self._states.project.changed_lines(source.path):
                    message = f"this overrides `{removal.name}`, which the change renamed to `{heir.name}`"
                    yield finding(STALE_NAME, message, source, method.lineno, removal.name)

    def _complaint(self, reference: Reference) -> str | None:
        name, owner, faults = reference.name, reference.owner, self._faults
        if isinstance(owner, Module):
            was_there = child(owner.stem, name) in self._gone or self._states.before.has(self._old(owner.stem), name)
            is_stale = was_there and faults.module_lacks(reference)
            return f"the change took `{name}` out of {faults.now.layout.file(owner.stem)}" if is_stale else None
        for removal in self._removed.get(name, ()):
            if not removal.owner:
                continue
            if known := class_of(owner):
                is_stale = removal.owner in faults.now.lineage(known) and faults.class_lacks(reference)
            else:
                is_stale = owner is None and self._can_only_mean(reference, removal)
            if is_stale:
                return f"the change took `{name}` out of `{removal.owner.node.name}`"
        return None

    def _old(self, stem: str) -> str:
        path = self._faults.now.layout.file(stem)
        return stem_of(self._states.old_path(path) or path) if path else stem

    def _can_only_mean(self, reference: Reference, removal: Removal) -> bool:
        """A call on an object of unknown class, by a telling name that a renamed method had and nothing else has."""
        name, call, method = reference.name, reference.parent, removal.nodes[0]
        if reference.form is not Form.ATTRIBUTE or getattr(call, "func", None) is not reference.node:
            return False
        if not isinstance(method, Function) or len(words(name)) < 2 or is_delegated(removal.old.source, method, name):
            return False
        heir = self._succession.of(removal)
        if not heir or heir.confidence is Confidence.GUESS or not reference.is_needed:
            return False
        return not any(providers(self._states, name)) and not self._faults.is_foreign(name)


def _anchor(removal: Removal, module: str) -> str:
    name = re.escape(removal.name)
    if removal.owner:
        return rf"\b{re.escape(removal.owner.node.name)}\b"
    through = rf"""{module}(\.|, *["']){name}\b|({module}|from \.+) +import +(\*|(\([^)]*|[^\n]*)\b{name}\b)"""
    is_exported = removal.new and removal.new.source.path.endswith("__init__.py")
    return rf"""{through}|["']{name}["']""" if is_exported else through if removal.is_import else rf"\b{module}\b"
