"""The edits that carry the move of modules and packages through to everything that names them."""

import ast
from collections.abc import Iterator, Sequence

from heal_action.analysis.changes.records import ModuleMoved
from heal_action.analysis.codebase import Codebase
from heal_action.analysis.guarded import is_compared
from heal_action.analysis.inference import Module
from heal_action.analysis.module_paths import child, leaf, parent, relative_name
from heal_action.analysis.references import (
    DOTTED,
    Form,
    ModuleReference,
    module_references,
    prefixes,
    qualified_uses,
    references_to,
)
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import dotted_name, identifier, last_name
from heal_action.core.records import Edit
from heal_action.edits import rebinding
from heal_action.edits.rebinding import in_entry_points
from heal_action.project.source import Source


def move_modules(codebase: Codebase, moves: Sequence[ModuleMoved]) -> Iterator[Edit]:
    """The relative imports of the moved files themselves are corrected too."""
    project, new_stems = codebase.project, {move.old: move.new for move in moves}
    moved = (project.readable(new) for old, new in codebase.moves.items() if new and new != old)
    sources = {*codebase.mentioning(set(map(leaf, new_stems))), *filter(None, moved)}
    for source in sorted(sources, key=lambda source: source.path):
        if project.must_follow_changes(source.path):
            yield from _FileUpdate(codebase, source, new_stems).edits()
    for move in moves:
        if (was := codebase.before.layout.name("", move.old)) and (now := codebase.now.layout.name("", move.new)):
            yield from in_entry_points(project, f"{was}:", f"{now}:")


class _FileUpdate:
    def __init__(self, codebase: Codebase, source: Source, new_stems: dict[str, str]) -> None:
        self._codebase, self._source = codebase, source
        self._now, self._new_stems, self._scopes = codebase.now, new_stems, scopes_of(source)
        self._old_path = codebase.old_path(source.path) or source.path

    def edits(self) -> Iterator[Edit]:
        for use in module_references(self._source):
            if not use.alias:
                yield from self._from(use)
            elif renamed := self._new_name(use.module):
                yield Edit(self._source.path, *use.span, renamed)
        yield from self._attributes()
        yield from self._strings()

    def _old_stem(self, module: str) -> str | None:
        """The stem that an import meant before anything moved."""
        return self._codebase.before.locate(self._old_path, module)

    def _new_name(self, dotted: str) -> str | None:
        new_stem = self._new_stems.get(self._old_stem(dotted) or "")
        name = self._now.layout.name(self._source.path, new_stem) if new_stem else None
        return name if name != dotted else None

    def _module_name(self, use: ModuleReference, stem: str) -> str | None:
        """Relative, if the import was."""
        layout, path = self._now.layout, self._source.path
        if use.module.startswith(".") and layout.top_package(path) == layout.top_package(f"{stem}/") is not None:
            return relative_name(path, stem)
        return layout.name(path, stem)

    def _from(self, use: ModuleReference) -> Iterator[Edit]:
        source, now = self._source, self._now
        current, old = now.locate(source.path, use.module), self._old_stem(use.module)
        if old is None or (current is not None and now.provides(current, use.names)):
            return
        new_stem = self._new_stems.get(old, old)
        moved = {
            alias: stem
            for alias in use.statement.names
            if (stem := self._new_stems.get(child(old, alias.name))) and not now.has(new_stem, alias.name)
        }
        stays = len(moved) < len(use.statement.names) or any(parent(stem) == new_stem for stem in moved.values())
        has_moved = stays and new_stem != current and now.layout.exists(new_stem)
        if has_moved and (module := self._module_name(use, new_stem)):
            yield Edit(source.path, *use.span, module)
        for alias, stem in moved.items():
            if parent(stem) == new_stem:
                yield from rebinding.rebind(self._codebase, source, alias, leaf(stem))
            elif package := self._module_name(use, parent(stem)):
                yield from rebinding.rebind(self._codebase, source, alias, leaf(stem), package)

    def _attributes(self) -> Iterator[Edit]:
        """`import a.b` is used by its whole name. Any other use takes the module from its package."""
        source, scopes = self._source, self._scopes
        plain = {imported.local for imported in scopes.imports if not imported.is_from and not imported.alias.asname}
        done: set[ast.AST] = set()
        for use in qualified_uses(source):
            if use.binding and identifier(use.root) in plain:
                chain = [node for _, node in reversed(use.links)]
                done.update(chain)
                renames = ((node, self._new_name(dotted_name(node))) for node in chain)
                yield from [source.replace(node, new) for node, new in renames if new][:1]
        for reference in references_to(self._now, source, *map(leaf, self._new_stems)):
            owner, name = reference.owner, reference.name
            is_pending = reference.form in (Form.ATTRIBUTE, Form.EXPORT) and reference.node not in done
            if is_pending and isinstance(owner, Module):
                new_stem = self._new_stems.get(child(owner.stem, name))
                if new_stem and parent(new_stem) == owner.stem and not self._binds_otherwise(owner, name):
                    yield reference.renamed(leaf(new_stem))

    def _binds_otherwise(self, package: Module, name: str) -> bool:
        """Whether the package binds the name other than by importing the module that moved."""
        chain = self._now.import_chain(package.stem, name)
        return bool(chain) and (self._now.member(package, name) is not None or chain[-1].stem != package.stem)

    def _strings(self) -> Iterator[Edit]:
        source, scopes = self._source, self._scopes
        for node in scopes.all(ast.Constant):
            text = node.value if isinstance(node.value, str) else ""
            is_imported = last_name(scopes.parents[node]) in ("import_module", "__import__") and text.isidentifier()
            if not (DOTTED.fullmatch(text) or is_imported) or (at := source.segment(node).rfind(text)) < 0:
                continue
            dotted, start = text.replace(":", "."), source.start(node) + at
            for module in () if is_compared(source, node) else prefixes(dotted):
                new_stem = self._new_stems.get(self._old_stem(module) or "")
                member = dotted[len(module) :].split(".")[1:2]
                # "config.json" is not a member of the module `config`.
                if new_stem and self._now.provides(new_stem, member) and (renamed := self._new_name(module)):
                    yield Edit(source.path, start, start + len(module), renamed)
                    break
