"""The edits that carry the move of modules and packages through to everything that names them."""

import ast
from collections.abc import Iterator, Sequence

from heal_action.analysis.changes.records import ModuleMoved
from heal_action.analysis.codebase import Codebase
from heal_action.analysis.guarded import is_compared
from heal_action.analysis.inference import Module
from heal_action.analysis.module_paths import child, leaf, parent, relative_name
from heal_action.analysis.references import DOTTED, Form, ModuleReference, module_references, references_to
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import last_name
from heal_action.core.records import Edit
from heal_action.edits import rebinding
from heal_action.edits.text_references import in_entry_points
from heal_action.project.source import Source


def move_modules(codebase: Codebase, moves: Sequence[ModuleMoved]) -> Iterator[Edit]:
    """The relative imports of the moved files themselves are corrected too."""
    project, new_stems = codebase.project, {move.old: move.new for move in moves}
    moved = (project.readable(new) for old, new in codebase.moves.items() if new and new != old)
    sources = {*codebase.mentioning(set(map(leaf, new_stems))), *filter(None, moved)}
    for source in sorted(sources, key=lambda source: source.path):
        if not project.excludes(source.path):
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
            yield from self._plain(use) if use.alias else self._from(use)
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
        if (
            stays
            and new_stem != current
            and now.layout.exists(new_stem)
            and (module := self._module_name(use, new_stem))
        ):
            yield Edit(source.path, *use.span, module)
        for alias, stem in moved.items():
            if parent(stem) == new_stem:
                yield from rebinding.rebind(self._codebase, source, alias, leaf(stem))
            elif package := self._module_name(use, parent(stem)):
                yield from rebinding.rebind(self._codebase, source, alias, leaf(stem), package)

    def _plain(self, use: ModuleReference) -> Iterator[Edit]:
        if renamed := self._new_name(use.module):
            yield Edit(self._source.path, *use.span, renamed)

    def _attributes(self) -> Iterator[Edit]:
        source, scopes = self._source, self._scopes
        plain = {
            alias.name.partition(".")[0]
            for statement in scopes.all(ast.Import)
            for alias in statement.names
            if not alias.asname
        }
        done: set[ast.AST] = set()
        for name in scopes.all(ast.Name):
            binder = scopes.binder(name, name.id) if name.id in plain else None
            if binder and all(isinstance(binding, ast.alias) for binding in scopes.bindings(binder)[name.id]):
                chain: list[ast.expr] = [name]
                while isinstance(outer := scopes.parents[chain[-1]], ast.Attribute):
                    chain.append(outer)
                done.update(chain)
                renames = ((node, self._new_name(ast.unparse(node))) for node in reversed(chain))
                yield from [source.replace(node, new) for node, new in renames if new][:1]
        leaves = set(map(leaf, self._new_stems))
        for reference in references_to(self._now, source, *leaves):
            if (
                reference.form in (Form.ATTRIBUTE, Form.EXPORT)
                and isinstance(reference.owner, Module)
                and reference.node not in done
            ):
                new_stem = self._new_stems.get(child(reference.owner.stem, reference.name))
                is_bound = self._now.binding_module(reference.owner.stem, reference.name) and not self._is_rebound(
                    reference.owner, reference.name
                )
                if new_stem and parent(new_stem) == reference.owner.stem and not is_bound:
                    yield reference.renamed(leaf(new_stem))

    def _is_rebound(self, package: Module, name: str) -> bool:
        """Whether the package binds the name only by importing the module that moved."""
        return (
            self._now.member(package, name) is None
            and self._now.import_chain(package.stem, name)[-1].stem == package.stem
        )

    def _strings(self) -> Iterator[Edit]:
        source, scopes = self._source, self._scopes
        for node in scopes.all(ast.Constant):
            text = node.value if isinstance(node.value, str) else ""
            is_imported = last_name(scopes.parents[node]) in ("import_module", "__import__") and text.isidentifier()
            if not (DOTTED.fullmatch(text) or is_imported) or (at := source.segment(node).rfind(text)) < 0:
                continue
            if not is_compared(source, node):
                parts = text.replace(":", ".").split(".")
                for length in range(len(parts), 0, -1):
                    dotted = ".".join(parts[:length])
                    # "config.json" is not a member of the module `config`.
                    new_stem = self._new_stems.get(self._old_stem(dotted) or "")
                    is_member = new_stem and all(self._now.has(new_stem, name) for name in parts[length : length + 1])
                    if is_member and (renamed := self._new_name(dotted)):
                        start = source.start(node) + at
                        yield Edit(source.path, start, start + len(dotted), renamed)
                        break
