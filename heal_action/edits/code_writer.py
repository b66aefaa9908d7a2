"""Writes code from one place in the project at another, with the imports that its names need there."""

import ast
import re
from collections.abc import Collection, Iterable, Iterator, Mapping

from heal_action.analysis.codebase import Codebase
from heal_action.analysis.imports import Import, ImportedName
from heal_action.analysis.inference import Module
from heal_action.analysis.module_paths import child, stem_of
from heal_action.analysis.references import is_used_by_others, uses_of_import
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import has_side_effects, is_type_checking
from heal_action.core.records import Edit
from heal_action.edits import project_imports
from heal_action.edits.imports import remove_import
from heal_action.edits.project_imports import Target, as_written_in, target_of
from heal_action.edits.templates import needs_brackets
from heal_action.project.diffs import edits_between
from heal_action.project.source import Source


class CannotWriteError(Exception):
    """A name would mean something else there, or the code would be evaluated differently."""


class CodeWriter:
    def __init__(self, codebase: Codebase, source: Source, place: ast.AST) -> None:
        self._codebase, self._source, self._place, self._scopes = codebase, source, place, scopes_of(source)
        self.imports: list[Import] = []
        self.borrowed: set[str] = set()
        """Local variables of the copied code, for which this place has its own of the same name."""

    def copy(self, origin: Source, node: ast.expr, parts: Mapping[ast.AST, ast.expr | str]) -> str:
        """`parts` gives what replaces some of its nodes: nodes of this place, or code."""
        pieces, done, used = [], origin.start(node), []
        for inner, text in sorted(self._rewritten(origin, node, node, parts), key=lambda pair: origin.start(pair[0])):
            pieces += [self._own_text(origin.text[done : origin.start(inner)]), text]
            done = origin.end(inner)
            used.append(parts.get(inner))
        if any(isinstance(part, ast.expr) and used.count(part) > 1 and has_side_effects(part) for part in used):
            raise CannotWriteError
        return "".join([*pieces, self._own_text(origin.text[done : origin.end(node)])])

    def in_place_of(self, old: ast.expr, new: ast.expr, text: str) -> Edit:
        """`text` is code of the form of `new`."""
        is_bare_tuple = isinstance(new, ast.Tuple) and not text.startswith("(")
        is_loose = is_bare_tuple or needs_brackets(new, old, self._scopes.parents[old])
        return self._source.replace(old, f"({text})" if is_loose else text)

    def _own_text(self, text: str) -> str:
        """On one line, and with the quotes that an f-string around it leaves."""
        if "\n" in text and re.search(r"#|'''|\"\"\"", text):
            raise CannotWriteError
        text = re.sub(r",?\s*\n\s*([)\]}])", r"\1", re.sub(r"([(\[{])\s*\n\s*", r"\1", text))
        around = next((node for node in self._scopes.ancestors(self._place) if isinstance(node, ast.JoinedStr)), None)
        quote = self._source.segment(around)[-1] if around else ""
        return re.sub(r"\s*\n\s*", " ", text.replace(quote, "\"'".replace(quote, "")) if quote else text)

    def _rewritten(
        self, origin: Source, top: ast.expr, node: ast.AST, parts: Mapping[ast.AST, ast.expr | str]
    ) -> Iterator[tuple[ast.expr, str]]:
        scopes = scopes_of(origin)
        if isinstance(node, ast.expr) and node in parts:
            part = parts[node]
            is_loose = (
                node is not top and isinstance(part, ast.expr) and needs_brackets(part, node, scopes.parents[node])
            )
            text = self._source.segment(part) if isinstance(part, ast.expr) else part
            yield node, f"({text})" if is_loose or ("\n" in text and node is top) else text
        elif isinstance(node, ast.Attribute) and node.value not in parts and (stem := self._module(origin, node.value)):
            yield node, self.global_name(stem, node.attr, self._import_behind(origin, node.value))
        elif isinstance(node, ast.Name):
            binder = scopes.binder(node, node.id)
            if binder is not top and top not in scopes.ancestors(binder or scopes.tree):
                yield node, self._name(origin, node)
        else:
            for inner in ast.iter_child_nodes(node):
                yield from self._rewritten(origin, top, inner, parts)

    def _module(self, origin: Source, node: ast.expr) -> str | None:
        meant = self._codebase.now.resolve(origin, node) if isinstance(node, ast.Name) else None
        return meant.stem if isinstance(meant, Module) else None

    def _import_behind(self, origin: Source, node: ast.expr) -> Target | None:
        found = scopes_of(origin).lookup_imports(node, getattr(node, "id", ""))
        return target_of(self._codebase.now, origin.path, Import.of(*found[0])) if found and found[0] else None

    def _name(self, origin: Source, node: ast.Name) -> str:
        scopes, name = scopes_of(origin), node.id
        binder, target = scopes.binder(node, name), self._import_behind(origin, node)
        if target and target.stem is not None and target.imported.name and not self._module(origin, node):
            return self.global_name(target.stem, target.imported.name)
        if target:
            return self._imported(target)
        if binder is scopes.tree:
            return self.global_name(stem_of(origin.path), name)
        if binder:
            return self.local(name)
        if self._scopes.binder(self._place, name) or "*" in scopes.bindings():
            raise CannotWriteError
        return name

    def local(self, name: str) -> str:
        scopes, line = self._scopes, getattr(self._place, "lineno", 0)
        is_set = any(
            getattr(node, "lineno", line) < line or isinstance(node, ast.arg)
            for node in scopes.lookup(self._place, name)
        )
        if name not in scopes.local_names(self._place) or not is_set:
            raise CannotWriteError
        self.borrowed.add(name)
        return name

    def global_name(self, stem: str, name: str, through: Target | None = None) -> str:
        """In the file's own way of reaching that module. Failing that, `through` the module's import, or by itself."""
        now, scopes, here = self._codebase.now, self._scopes, stem_of(self._source.path)
        if not now.has(stem, name):
            raise CannotWriteError
        definition = now.import_chain(stem, name)[-1:]
        if scopes.binder(self._place, name) is scopes.tree and now.import_chain(here, name)[-1:] == definition:
            return self._available(name)
        visible = [each for each in scopes.imports if each.alias in scopes.lookup(self._place, each.local)]
        for each in visible:
            found = Import.of(*each)
            module = now.locate(self._source.path, found.module)
            module = child(module, found.name) if module is not None and found.name else module
            is_package = module is not None and bool(definition) and now.layout.is_package(module)
            if module == stem or (is_package and now.import_chain(module or "", name)[-1:] == definition):
                self._available(each.local)
                return f"{found.alias or found.name or found.module}.{name}"
        takes_names = any(
            each.is_from and target_of(now, self._source.path, Import.of(*each)).stem == stem for each in visible
        )
        if through and not takes_names:
            return f"{self._imported(through)}.{name}"
        return self._imported(Target(Import("", name), stem))

    def _imported(self, target: Target) -> str:
        now, name = self._codebase.now, target.imported.bound
        if bindings := self._scopes.lookup_imports(self._place, name):
            if not all(each and target_of(now, self._source.path, Import.of(*each)) == target for each in bindings):
                raise CannotWriteError
            return self._available(name)
        if not (wanted := as_written_in(self._codebase, self._source, target)):
            raise CannotWriteError
        self.imports.append(wanted)
        return name

    def _available(self, name: str) -> str:
        scopes = self._scopes
        around = (outer for node in scopes.lookup(self._place, name) for outer in scopes.ancestors(node))
        if any(map(is_type_checking, around)) and not scopes.is_in_annotation(self._place):
            raise CannotWriteError
        return name


def with_imports(
    codebase: Codebase, source: Source, edits: Iterable[Edit], needed: Iterable[Import], stale: Collection[str] = ()
) -> tuple[Edit, ...]:
    """The edits, without the imports that they leave unused, and with those that are needed.

    `stale` holds the names of imports that no longer work, which go even if nothing used them.
    """
    now, result = codebase.now, source.edited(edits)
    unused = {_place(source, each) for each in scopes_of(source).imports if not uses_of_import(now, source, each.alias)}

    def is_needless(each: ImportedName) -> bool:
        if (_place(result, each) in unused and each.alias.name not in stale) or uses_of_import(now, result, each.alias):
            return False
        if "noqa" in result.line(each.alias.lineno) and each.alias.name not in stale:
            return False
        is_offered = source.path.endswith("__init__.py") and each.is_from and "__all__" not in source.text
        return each.alias.name in stale or not (is_offered or is_used_by_others(codebase, source, each.local))

    for wanted in dict.fromkeys(needed):
        added = project_imports.at_top(codebase, result, [wanted], None)
        if project_imports.closes_cycle(codebase, result, [wanted], added):
            added = project_imports.in_functions(result, [wanted], scopes_of(result).reads(None, wanted.bound)) or added
        result = result.edited(added)
    while needless := next(filter(is_needless, scopes_of(result).imports), None):
        result = result.edited(remove_import(result, needless.statement, needless.alias))
    return edits_between(source, result.text)


def _place(source: Source, imported: ImportedName) -> tuple[str, ...]:
    """The same for an import in two versions of a file."""
    return *scopes_of(source).qualified(imported.statement), imported.loaded, imported.local
