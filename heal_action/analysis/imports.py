"""Imports as values: one to be written (`Import`), and one that stands in a file (`ImportedName`)."""

import ast
from typing import NamedTuple

ImportStatement = ast.Import | ast.ImportFrom


class Import(NamedTuple):
    """`import module` or `from module import name`. A relative module keeps its dots."""

    module: str
    name: str | None = None
    alias: str | None = None

    @classmethod
    def of(cls, statement: ImportStatement, alias: ast.alias) -> "Import":
        if isinstance(statement, ast.Import):
            return cls(alias.name, None, alias.asname)
        return cls(origin(statement), alias.name, alias.asname)

    @property
    def bound(self) -> str:
        return self.alias or self.name or self.module.partition(".")[0]

    @property
    def clause(self) -> str:
        return (self.name or self.module) + (f" as {self.alias}" if self.alias else "")

    def __str__(self) -> str:
        return f"from {self.module} import {self.clause}" if self.name else f"import {self.clause}"


class ImportedName(NamedTuple):
    """One name of an import statement. `Import.of(*imported)` gives its value."""

    statement: ImportStatement
    alias: ast.alias

    @property
    def local(self) -> str:
        """The name that it binds."""
        return self.alias.asname or self.alias.name.partition(".")[0]

    @property
    def is_from(self) -> bool:
        return isinstance(self.statement, ast.ImportFrom)

    @property
    def loaded(self) -> str:
        """The dotted name that must exist for the import to work."""
        if isinstance(self.statement, ast.Import):
            return self.alias.name
        return f"{origin(self.statement)}.{self.alias.name}"

    @property
    def target(self) -> str:
        """The dotted name that `local` stands for: `a` for `import a.b`."""
        return self.loaded if self.is_from or self.alias.asname else self.local


def is_within(name: str, package: str) -> bool:
    """Whether a dotted name is `package` or lies under it."""
    return f"{name}.".startswith(f"{package}.")


def origin(statement: ast.ImportFrom) -> str:
    """The module that it imports from, with its leading dots."""
    return "." * statement.level + (statement.module or "")
