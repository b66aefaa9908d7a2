"""The edits that carry a module-level name's rename, or its move, through to every user."""

import ast
from collections.abc import Iterator

from heal_action.analysis.exports import Place
from heal_action.analysis.imports import Import, origin
from heal_action.analysis.inference import Module
from heal_action.analysis.module_paths import leaf, parent, stem_of
from heal_action.analysis.references import Form, Reference, references
from heal_action.analysis.scopes import scopes_of
from heal_action.core.records import Edit
from heal_action.diagnose.context import Context
from heal_action.edits.imports import remove_import
from heal_action.project.source import Source
from heal_action.repair.support.names import importing, rebinding
from heal_action.repair.support.names.evidence import states, symbols


class GlobalRename:
    def __init__(self, context: Context, old: Place, new: Place) -> None:
        self._context, self._now, self._old, self._new = context, symbols(context), old, new

    def edits(self) -> Iterator[Edit]:
        context, old, new = self._context, self._old, self._new
        for source in states(context).mentioning([old.name]):
            if context.project.excludes(source.path):
                continue
            found = references(self._now, source, lambda word, _: word == old.name)
            stale = [each for each in found if isinstance(each.owner, Module) and self._leads_to_old(each.owner.stem)]
            stale = [each for each in stale if not rebinding.is_meant_as_written(context, each)]
            yield from self._in_file(source, stale)
            if old.name != new.name and ">>>" in source.text and self._leads_to_old(stem_of(source.path)):
                yield from rebinding.in_doctests(source, old.name, new.name)
        was, now = (self._dotted("", place.stem) for place in (old, new))
        if was and now:
            yield from rebinding.in_entry_points(context, f"{was}:{old.name}", f"{now}:{new.name}")

    def _dotted(self, importer: str, stem: str) -> str | None:
        return self._now.layout.name(importer, stem) or states(self._context).before.layout.name(importer, stem)

    def _leads_to_old(self, stem: str, depth: int = 0) -> bool:
        """Whether asking a module for the old name fails, or will once the imports are put right."""
        now, name = self._now, self._old.name
        holder = now.holder(stem, name)
        if holder is None:
            if stem == self._old.stem or self._new in now.trail(stem, self._new.name):
                return True
            return self._old in states(self._context).before.trail(stem, name) and self._has_star(stem)
        source = now.source(holder)
        if not source or self._old.name == self._new.name or depth > 10:
            return False
        scopes = scopes_of(source)
        alias = scopes.bindings()[name][0]
        statement = scopes.parents[alias]
        if not isinstance(alias, ast.alias) or not isinstance(statement, ast.ImportFrom) or alias.name != name:
            return False
        further = now.locate(source.path, origin(statement))
        is_renamed = not rebinding.keeps_its_name(self._context, source, alias, self._new.name)
        return is_renamed and further is not None and self._leads_to_old(further, depth + 1)

    def _has_star(self, stem: str) -> bool:
        source = self._now.source(stem)
        return bool(source and "*" in scopes_of(source).bindings())

    def _will_have_new(self, stem: str) -> bool:
        return self._now.has(stem, self._new.name) or self._now.holder(stem, self._old.name) is not None

    def _in_file(self, source: Source, stale: list[Reference]) -> Iterator[Edit]:
        new, homeless = self._new, []
        for each in stale:
            assert isinstance(each.owner, Module)
            if isinstance(each.node, ast.alias):
                yield from self._import(source, each.node, each.owner.stem)
            elif self._will_have_new(each.owner.stem):
                yield from [each.renamed(new.name)] * (new.name != each.name)
            elif each.form is Form.TARGET:
                yield from self._target(each)
            else:
                homeless.append(each)
        yield from self._moved_uses(source, homeless)

    def _import(self, source: Source, alias: ast.alias, stem: str) -> Iterator[Edit]:
        context, new = self._context, self._new
        statement = scopes_of(source).parents[alias]
        if stem_of(source.path) == new.stem and isinstance(statement, ast.ImportFrom) and not alias.asname:
            yield from remove_import(source, statement, alias)
        elif self._will_have_new(stem):
            yield from rebinding.rebind(context, source, alias, new.name)
        elif module := importing.module_name(context, source, new.stem):
            yield from rebinding.rebind(context, source, alias, new.name, module)

    def _target(self, reference: Reference) -> Iterator[Edit]:
        source = reference.source
        text = getattr(reference.node, "value", "")
        start = source.text.rindex(text, 0, source.end(reference.node))
        if module := self._dotted(source.path, self._new.stem):
            yield Edit(source.path, start, reference.start - 1, module)
            yield reference.renamed(self._new.name)

    def _moved_uses(self, source: Source, uses: list[Reference]) -> Iterator[Edit]:
        """Those that name the old module, or stand in it."""
        context, new, needed = self._context, self._new, []
        for use in uses:
            receiver = use.parent.args[0] if isinstance(use.parent, ast.Call) and use.form is Form.LOOKUP else None
            receiver = use.node.value if isinstance(use.node, ast.Attribute) else receiver
            if receiver is None:
                module = importing.module_name(context, source, new.stem)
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
            edits = importing.at_top(context, source, needed, min(use.line for use in uses))
            local = importing.in_functions(source, needed, [use.node for use in uses])
            yield from local if local and importing.closes_cycle(context, source, needed, edits) else edits

    def _module_import(self, source: Source) -> Import | None:
        """How a file gets the new module, or would. None if its name is taken."""
        stem, scopes, now = self._new.stem, scopes_of(source), self._now
        for alias in scopes.all(ast.alias):
            statement = scopes.parents[alias]
            if isinstance(statement, ast.Import | ast.ImportFrom) and scopes.parents[statement] is scopes.tree:
                found = Import.of(statement, alias)
                if now.locate(source.path, found.module + f".{found.name}" * bool(found.name)) == stem:
                    return found
        if any(node.id == leaf(stem) for node in scopes.all(ast.Name)):
            return None
        if not now.layout.is_package(parent(stem)):
            return Import(dotted) if (dotted := self._dotted(source.path, stem)) else None
        package = importing.module_name(self._context, source, parent(stem))
        return Import(package, leaf(stem)) if package else None
