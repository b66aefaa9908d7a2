"""The edits that carry a module-level name's rename, or its move, through to every user."""

import ast
from collections.abc import Iterator

from heal_action.analysis.codebase import Codebase
from heal_action.analysis.exports import GlobalName
from heal_action.analysis.imports import Import, origin
from heal_action.analysis.inference import Module
from heal_action.analysis.module_paths import leaf, parent, stem_of
from heal_action.analysis.references import Form, Reference, references_to
from heal_action.analysis.scopes import scopes_of
from heal_action.core.records import Edit
from heal_action.edits import project_imports, rebinding
from heal_action.edits.imports import remove_import
from heal_action.edits.rebinding import in_doctests, in_entry_points
from heal_action.project.source import Source


class GlobalRename:
    def __init__(self, codebase: Codebase, old: GlobalName, new: GlobalName) -> None:
        self._codebase, self._now, self._old, self._new = codebase, codebase.now, old, new

    def edits(self) -> Iterator[Edit]:
        codebase, old, new = self._codebase, self._old, self._new
        for source in codebase.editable([old.name]):
            found = references_to(self._now, source, old.name)
            stale = [use for use in found if isinstance(use.owner, Module) and self._leads_to_old(use.owner.stem)]
            stale = [use for use in stale if not rebinding.is_meant_as_written(codebase.project, use)]
            yield from self._in_file(source, stale)
            if old.name != new.name and ">>>" in source.text and self._leads_to_old(stem_of(source.path)):
                yield from in_doctests(source, old.name, new.name)
        if (was := self._dotted("", old.stem)) and (now := self._dotted("", new.stem)):
            yield from in_entry_points(codebase.project, f"{was}:{old.name}", f"{now}:{new.name}")

    def _dotted(self, importer: str, stem: str) -> str | None:
        return self._now.layout.name(importer, stem) or self._codebase.before.layout.name(importer, stem)

    def _leads_to_old(self, stem: str, depth: int = 0) -> bool:
        """Whether asking a module for the old name fails, or will once the imports are corrected."""
        now, name = self._now, self._old.name
        module = now.binding_module(stem, name)
        if module is None:
            if stem == self._old.stem or self._new in now.import_chain(stem, self._new.name):
                return True
            return self._old in self._codebase.before.import_chain(stem, name)
        source = now.source(module)
        if not source or self._old.name == self._new.name or depth > 10:
            return False
        scopes = scopes_of(source)
        alias = scopes.bindings()[name][0]
        statement = scopes.parents[alias]
        if not isinstance(alias, ast.alias) or not isinstance(statement, ast.ImportFrom) or alias.name != name:
            return False
        further = now.locate(source.path, origin(statement))
        is_renamed = not rebinding.needs_alias(self._codebase, source, alias, self._new.name)
        return is_renamed and further is not None and self._leads_to_old(further, depth + 1)

    def _will_have_new(self, stem: str) -> bool:
        return self._now.has(stem, self._new.name) or self._now.binding_module(stem, self._old.name) is not None

    def _in_file(self, source: Source, stale: list[Reference]) -> Iterator[Edit]:
        new, elsewhere = self._new, []
        for use in stale:
            assert isinstance(use.owner, Module)
            if use.form is Form.GLOBAL and self._is_hidden(use):
                continue
            if isinstance(use.node, ast.alias):
                yield from self._import(source, use.node, use.owner.stem)
            elif self._will_have_new(use.owner.stem):
                yield from [use.renamed(new.name)] * (new.name != use.name)
            elif use.form is Form.TARGET:
                yield from self._target(use)
            else:
                elsewhere.append(use)
        yield from self._moved_uses(source, elsewhere)

    def _is_hidden(self, use: Reference) -> bool:
        """Whether the new name would mean something else there: a local variable, or the file's own definition."""
        scopes, name = scopes_of(use.source), self._new.name
        scope = scopes.binder(use.node, name)
        if scope is not scopes.tree:
            return scope is not None
        is_imported = any(isinstance(node, ast.alias) for node in scopes.bindings()[name])
        return not is_imported and stem_of(use.source.path) != self._new.stem

    def _import(self, source: Source, alias: ast.alias, stem: str) -> Iterator[Edit]:
        codebase, new = self._codebase, self._new
        statement = scopes_of(source).parents[alias]
        if stem_of(source.path) == new.stem and isinstance(statement, ast.ImportFrom) and not alias.asname:
            yield from remove_import(source, statement, alias)
        elif self._will_have_new(stem):
            yield from rebinding.rebind(codebase, source, alias, new.name)
        elif module := project_imports.module_name(codebase, source, new.stem):
            yield from rebinding.rebind(codebase, source, alias, new.name, module)

    def _target(self, reference: Reference) -> Iterator[Edit]:
        source = reference.source
        text = getattr(reference.node, "value", "")
        start = source.text.rindex(text, 0, source.end(reference.node))
        if module := self._dotted(source.path, self._new.stem):
            yield Edit(source.path, start, reference.start - 1, module)
            yield reference.renamed(self._new.name)

    def _moved_uses(self, source: Source, uses: list[Reference]) -> Iterator[Edit]:
        """The uses through the old module, and those within it."""
        codebase, new, needed = self._codebase, self._new, []
        for use in uses:
            if (receiver := use.receiver) is None:
                module = project_imports.module_name(codebase, source, new.stem)
                wanted = Import(module, new.name) if module else None
            elif stem_of(source.path) == new.stem and use.form is Form.ATTRIBUTE:
                yield source.replace(use.node, new.name)
                continue
            elif wanted := self._module_import(source):
                yield source.replace(receiver, wanted.alias or wanted.name or wanted.module)
            if wanted:
                needed.append(wanted)
                yield from [use.renamed(new.name)] * (new.name != use.name)
        if needed := list(dict.fromkeys(needed)):
            edits = project_imports.at_top(codebase, source, needed, min(use.line for use in uses))
            local = project_imports.in_functions(source, needed, [use.node for use in uses])
            yield from local if local and project_imports.closes_cycle(codebase, source, needed, edits) else edits

    def _module_import(self, source: Source) -> Import | None:
        """How a file gets the new module, or would. None if its name is taken."""
        stem, scopes, now = self._new.stem, scopes_of(source), self._now
        for statement, alias in scopes.imports:
            if scopes.parents[statement] is scopes.tree:
                found = Import.of(statement, alias)
                if now.locate(source.path, found.module + f".{found.name}" * bool(found.name)) == stem:
                    return found
        if any(node.id == leaf(stem) for node in scopes.all(ast.Name)):
            return None
        if not now.layout.is_package(parent(stem)):
            return Import(dotted) if (dotted := self._dotted(source.path, stem)) else None
        package = project_imports.module_name(self._codebase, source, parent(stem))
        return Import(package, leaf(stem)) if package else None
