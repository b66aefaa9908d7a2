"""Writes a dotted name as a given file would, and updates the file's imports to match."""

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from heal_action.analysis.imports import Import, ImportedName, ImportStatement, is_within
from heal_action.analysis.references import is_only_meaning
from heal_action.analysis.scopes import scopes_of
from heal_action.core.records import Edit
from heal_action.edits.imports import add_imports, replace_imports
from heal_action.project.source import Source


class RequiredImport(NamedTuple):
    wanted: Import
    beside: ImportStatement | None = None
    """The import of the old name: the new one belongs in the same scope, under the same conditions."""
    fallback: Import | None = None
    """For the supported Pythons that lack `wanted`."""


@dataclass
class NameWriter:
    """Writes names for one place in a file, and collects the imports that they need."""

    source: Source
    node: ast.expr
    module_of: Callable[[str], str]
    """Gives the longest part of a dotted name that is a module."""
    old_import: ImportedName | None = None
    """The import of the name that is being replaced."""
    imports: list[RequiredImport] = field(default_factory=list)

    def write(self, name: str) -> str | None:
        """None if every way to write it means something else here."""
        scopes = scopes_of(self.source)
        if name.startswith("builtins."):
            bare = name.removeprefix("builtins.")
            return None if scopes.lookup(self.node, bare) else bare
        module = self.module_of(name)
        for imported in sorted(scopes.imports, key=lambda imported: (-len(imported.target), len(imported.loaded))):
            # Importing a package need not import its modules.
            is_loaded = is_within(imported.loaded, module) or module == "os.path"
            if is_within(name, imported.target) and is_loaded and self._is_visible(imported):
                self.imports.append(RequiredImport(Import.of(*imported), imported.statement))
                return imported.local + name.removeprefix(imported.target)
        member = name.removeprefix(module).removeprefix(".")
        options = [(Import(module), name), *([(Import(module, member.partition(".")[0]), member)] if member else [])]
        options = options[::-1] if self._prefers_from(module) else options
        alias = f"{module.rpartition('.')[2]}_{member.partition('.')[0]}"
        options += [(Import(module, member.partition(".")[0], alias), alias + member[member.find(".") :])] * (
            "." in member
        )
        for wanted, text in options:
            if self.can_import(wanted):
                self.imports.append(RequiredImport(wanted, self.old_import.statement if self.old_import else None))
                return text
        return None

    def can_import(self, wanted: Import) -> bool:
        """Whether the name that it would bind is free, or means the same thing already."""
        target = f"{wanted.module}.{wanted.name}" if wanted.name else wanted.bound
        bindings = scopes_of(self.source).lookup_imports(self.node, wanted.bound)
        # The import of a module stays for its other uses.
        goes = self.old_import and self.old_import.is_from and isinstance(self.node, ast.Name)
        replaced = self.old_import if goes else None
        return all(other and (other.target == target or other == replaced) for other in bindings)

    def _prefers_from(self, module: str) -> bool:
        modules = (other.loaded.rpartition(".")[0] for other in scopes_of(self.source).imports if other.is_from)
        return bool(self.old_import and self.old_import.is_from) or module in modules

    def _is_visible(self, imported: ImportedName) -> bool:
        scopes, statement = scopes_of(self.source), imported.statement
        parent = scopes.parents[statement]
        always_runs = parent is scopes.home(statement) and parent in scopes.ancestors(self.node)
        is_old_statement = self.old_import is not None and statement is self.old_import.statement
        return (
            (always_runs or is_old_statement)
            and statement.lineno < self.node.lineno
            and imported.alias in scopes.lookup(self.node, imported.local)
            and is_only_meaning(self.source, imported)
        )


def import_edits(
    source: Source,
    required: Sequence[RequiredImport] = (),
    removed: Collection[ImportedName] = (),
    unused: Collection[ImportedName] = (),
) -> Iterator[Edit]:
    """`removed` imports always go. `unused` ones stay if the new code or a string in the file needs them."""
    reused = {(new.wanted, new.beside) for new in required}
    unneeded = (old for old in unused if (Import.of(*old), old.statement) not in reused)
    going = {*removed, *(old for old in unneeded if not _is_named_in_string(source, old.local))}
    added = _missing_imports(source, required, going)
    if at_top := added.pop(None, []):
        yield from add_imports(source, [new.wanted for new in at_top])
    for statement in sorted({*filter(None, added), *(old.statement for old in going)}, key=source.start):
        aliases = [old.alias for old in going if old.statement is statement]
        fallbacks = {new.wanted: new.fallback for new in added[statement] if new.fallback}
        yield from replace_imports(source, statement, aliases, [new.wanted for new in added[statement]], fallbacks)


def _missing_imports(
    source: Source, required: Sequence[RequiredImport], going: Collection[ImportedName]
) -> dict[ImportStatement | None, list[RequiredImport]]:
    """By the statement beside which they belong."""
    scopes = scopes_of(source)
    present = {(Import.of(*old), scopes.parents[old.statement]) for old in scopes.imports if old not in going}
    missing: dict[ImportStatement | None, list[RequiredImport]] = defaultdict(list)
    for new in sorted(dict.fromkeys(required), key=lambda new: new.beside.lineno if new.beside else 0):
        parent = scopes.parents[new.beside] if new.beside else scopes.tree
        # An import in one branch does not serve another.
        if (new.wanted, parent) not in present or isinstance(parent, ast.If | ast.Try):
            present.add((new.wanted, parent))
            if not (new.beside and any(Import.of(new.beside, alias) == new.wanted for alias in new.beside.names)):
                missing[new.beside].append(new)
    return missing


def _is_named_in_string(source: Source, name: str) -> bool:
    """In `__all__`, a doctest or a quoted annotation."""
    mention = re.compile(rf"^{name}(\.|$)|>>>.*\b{name}\b")
    constants = scopes_of(source).all(ast.Constant)
    return any(isinstance(node.value, str) and mention.search(node.value) for node in constants)
