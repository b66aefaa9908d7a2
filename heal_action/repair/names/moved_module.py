"""Finishes the move or rename of a module or a package, in everything that names it."""

import ast
from collections.abc import Iterator

from heal_action.analysis.inference import Module
from heal_action.analysis.module_paths import child, leaf, parent, relative_name
from heal_action.analysis.module_uses import ModuleUse, module_uses, provides
from heal_action.analysis.references import DOTTED, Form, references
from heal_action.analysis.scopes import scopes_of
from heal_action.analysis.syntax_tree import last_name
from heal_action.core.records import Confidence, Edit, Finding, Repair
from heal_action.diagnose.context import Context
from heal_action.diagnose.references.faults import STALE_NAME, UNKNOWN_MODULE, UNKNOWN_NAME
from heal_action.project.source import Source
from heal_action.repair import Tier, repairer
from heal_action.repair.support.names import rebinding
from heal_action.repair.support.names.evidence import may_repair, parsed, remembered, states, symbols
from heal_action.repair.support.names.module_moves import new_homes

_SIGNS = (UNKNOWN_MODULE, STALE_NAME, UNKNOWN_NAME, "ModuleNotFoundError", "ImportError", "AttributeError")


@repairer("names.moved-module", tier=Tier.CHANGE, mechanical=True)
def propose(finding: Finding, context: Context) -> Iterator[Repair]:
    if finding.code not in _SIGNS or not may_repair(finding, context) or not (homes := new_homes(context)):
        return
    has_moved = states(context).old_path(finding.path) not in (None, finding.path)
    if has_moved or finding.name.rpartition(".")[2] in map(leaf, homes):
        edits, places = _everything(context)
        if edits and (not finding.path or finding.path in places):
            tops = [f"{old} to {new}" for old, new in sorted(homes.items()) if parent(old) not in homes]
            summary = f"Finish moving {tops[0]}" + f", and {len(tops) - 1} more" * (len(tops) > 1)
            yield Repair(summary, "The change moved it, and these still look in the old place.", Confidence.SURE, edits)


@remembered
def _everything(context: Context) -> tuple[tuple[Edit, ...], set[str]]:
    project, homes = states(context), new_homes(context)
    moved = (parsed(context, new) for old, new in project.moves.items() if new and new != old)
    sources = {each.path: each for each in (*project.mentioning(set(map(leaf, homes))), *filter(None, moved))}
    edits = [
        edit
        for path, source in sorted(sources.items())
        if not context.project.excludes(path)
        for edit in _Mover(context, source).edits()
    ]
    for old, new in homes.items():
        if (was := project.before.layout.name("", old)) and (now := project.now.layout.name("", new)):
            edits += rebinding.in_entry_points(context, f"{was}:", f"{now}:")
    return tuple(dict.fromkeys(edits)), {edit.path for edit in edits}


class _Mover:
    def __init__(self, context: Context, source: Source) -> None:
        self._context, self._source = context, source
        self._now, self._homes, self._scopes = symbols(context), new_homes(context), scopes_of(source)
        self._old_path = states(context).old_path(source.path) or source.path

    def edits(self) -> Iterator[Edit]:
        for use in module_uses(self._source):
            yield from self._plain(use) if use.alias else self._from(use)
        yield from self._attributes()
        yield from self._strings()

    def _meant(self, module: str) -> str | None:
        """The stem that an import meant before anything moved."""
        return states(self._context).before.locate(self._old_path, module)

    def _renamed(self, dotted: str) -> str | None:
        home = self._homes.get(self._meant(dotted) or "")
        name = self._now.layout.name(self._source.path, home) if home else None
        return name if name != dotted else None

    def _spelt(self, use: ModuleUse, stem: str) -> str | None:
        """With dots if it had them."""
        layout, path = self._now.layout, self._source.path
        if use.module.startswith(".") and layout.top_package(path) == layout.top_package(f"{stem}/") is not None:
            return relative_name(path, stem)
        return layout.name(path, stem)

    def _from(self, use: ModuleUse) -> Iterator[Edit]:
        source, now = self._source, self._now
        current, old = now.locate(source.path, use.module), self._meant(use.module)
        if old is None or (current is not None and provides(now, current, use)):
            return
        home = self._homes.get(old, old)
        leavers = {
            alias: stem
            for alias in use.statement.names
            if (stem := self._homes.get(child(old, alias.name))) and not now.has(home, alias.name)
        }
        stays = len(leavers) < len(use.statement.names) or any(parent(stem) == home for stem in leavers.values())
        if stays and home != current and now.layout.exists(home) and (module := self._spelt(use, home)):
            yield Edit(source.path, *use.span, module)
        for alias, stem in leavers.items():
            if parent(stem) == home:
                yield from rebinding.rebind(self._context, source, alias, leaf(stem))
            elif package := self._spelt(use, parent(stem)):
                yield from rebinding.rebind(self._context, source, alias, leaf(stem), package)

    def _plain(self, use: ModuleUse) -> Iterator[Edit]:
        if renamed := self._renamed(use.module):
            yield Edit(self._source.path, *use.span, renamed)

    def _attributes(self) -> Iterator[Edit]:
        source, scopes = self._source, self._scopes
        plain = {each.name.partition(".")[0] for one in scopes.all(ast.Import) for each in one.names if not each.asname}
        done: set[ast.AST] = set()
        for name in scopes.all(ast.Name):
            binder = scopes.binder(name, name.id) if name.id in plain else None
            if binder and all(isinstance(each, ast.alias) for each in scopes.bindings(binder)[name.id]):
                chain: list[ast.expr] = [name]
                while isinstance(outer := scopes.parents[chain[-1]], ast.Attribute):
                    chain.append(outer)
                done.update(chain)
                renames = ((node, self._renamed(ast.unparse(node))) for node in reversed(chain))
                yield from [source.replace(node, new) for node, new in renames if new][:1]
        leaves = set(map(leaf, self._homes))
        for each in references(self._now, source, lambda word, _: word in leaves):
            if each.form in (Form.ATTRIBUTE, Form.EXPORT) and isinstance(each.owner, Module) and each.node not in done:
                home = self._homes.get(child(each.owner.stem, each.name))
                is_bound = self._now.holder(each.owner.stem, each.name) and not self._is_rebound(each.owner, each.name)
                if home and parent(home) == each.owner.stem and not is_bound:
                    yield each.renamed(leaf(home))

    def _is_rebound(self, package: Module, name: str) -> bool:
        """Whether the package binds the name only by importing the module that moved."""
        return self._now.member(package, name) is None and self._now.trail(package.stem, name)[-1].stem == package.stem

    def _strings(self) -> Iterator[Edit]:
        source, scopes = self._source, self._scopes
        for node in scopes.all(ast.Constant):
            text = node.value if isinstance(node.value, str) else ""
            is_imported = last_name(scopes.parents[node]) in ("import_module", "__import__") and text.isidentifier()
            if not (DOTTED.fullmatch(text) or is_imported) or (at := source.segment(node).rfind(text)) < 0:
                continue
            if not rebinding.is_compared(source, node):
                parts = text.replace(":", ".").split(".")
                for length in range(len(parts), 0, -1):
                    dotted = ".".join(parts[:length])
                    # "config.json" is no member of the module `config`.
                    home = self._homes.get(self._meant(dotted) or "")
                    is_member = home and all(self._now.has(home, name) for name in parts[length : length + 1])
                    if is_member and (renamed := self._renamed(dotted)):
                        start = source.start(node) + at
                        yield Edit(source.path, start, start + len(dotted), renamed)
                        break
