"""The places where a file names one of the project's modules."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from heal_action.analysis.imports import ImportStatement, origin
from heal_action.analysis.inference import Symbols
from heal_action.analysis.module_paths import child, folders_above
from heal_action.analysis.scopes import scopes_of
from heal_action.project.source import Source


class ModuleUse(NamedTuple):
    source: Source
    statement: ImportStatement
    alias: ast.alias | None
    """For a plain `import`, which may name several."""

    @property
    def module(self) -> str:
        return origin(self.statement) if isinstance(self.statement, ast.ImportFrom) else getattr(self.alias, "name", "")

    @property
    def names(self) -> list[str]:
        """Those that it takes from the module."""
        return [] if self.alias else [each.name for each in self.statement.names if each.name != "*"]

    @property
    def span(self) -> tuple[int, int]:
        """Of the module's name."""
        start = self.source.start(self.alias or self.statement)
        found = (_PLAIN if self.alias else _FROM).match(self.source.text, start)
        return found.span(1) if found else (start, start)


_PLAIN = re.compile(r"([\w.]+)")
_FROM = re.compile(r"from[\s\\]*(.+?)[\s\\]*\bimport\b", re.DOTALL)


def module_uses(source: Source) -> Iterator[ModuleUse]:
    scopes = scopes_of(source)
    yield from (ModuleUse(source, statement, None) for statement in scopes.all(ast.ImportFrom))
    yield from (ModuleUse(source, plain, alias) for plain in scopes.all(ast.Import) for alias in plain.names)


def first_missing(symbols: Symbols, stem: str) -> str:
    """The outermost part of a module's path that does not exist."""
    return next((each for each in reversed(folders_above(stem)[:-1]) if not symbols.layout.exists(each)), stem)


def provides(symbols: Symbols, stem: str, use: ModuleUse) -> bool:
    return symbols.layout.exists(stem) and all(symbols.has(stem, name) for name in use.names)


def elsewhere(symbols: Symbols, use: ModuleUse) -> list[str]:
    """The modules in the importer's own package that an import would mean if it had other dots before it."""
    parts, layout = use.module.lstrip(".").split("."), symbols.layout
    packages = [folder for folder in folders_above(use.source.path) if layout.is_package(folder)]
    stems = (child(folder, *parts) for folder in packages)
    return [stem for stem in stems if provides(symbols, stem, use) and layout.file(stem) not in (None, use.source.path)]
